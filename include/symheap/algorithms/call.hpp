// One call into the library: who makes it, over which fabric, and how it numbers PEs.
//
// A fabric reaches symmetric memory for one PE. It offers:
//
//   my_pe(), world()                    this PE, and the set of all
//   locate(extent, pe) -> Remote        checks an Extent or a Word and translates it
//   control(address, pe) -> Remote      translates an address of the library's own state
//   put, get (group, ..., bytes)        each member issues its share
//   settle()                            the caller's buffers are free again
//   load, store, atomic                 relaxed, on one word
//   require_atomics(pe)                 fails unless atomics reach that PE
//   release()                           earlier puts and gets take effect before later stores
//   acquire()                           later accesses follow earlier loads
//   quiet()                             a release that also holds back later loads
//   wait(predicate)                     the polling loop; it orders nothing
//   fail(fault)                         does not return
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/base/fault.hpp>
#include <symheap/port/group.hpp>
#include <type_traits>

namespace symheap::core {

// The PEs of a team or a context, as a progression of world numbers.
struct PeSet {
  int start;
  int stride;
  int size;

  [[nodiscard]] SYMHEAP_INLINE int world_pe(int pe) const { return start + pe * stride; }
};

SYMHEAP_INLINE std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

// An array that the caller claims to be symmetric.
struct Extent {
  const char* argument;
  const void* address;
  std::size_t count;
  std::uint32_t element;

  [[nodiscard]] SYMHEAP_INLINE bool within(const void* base, std::size_t bytes) const {
    const std::size_t offset = address_of(address) - address_of(base);
    return offset < bytes && count <= (bytes - offset) / element;
  }

  [[nodiscard]] SYMHEAP_INLINE Fault fault() const {
    return {FaultKind::kOutsideSegment, argument, static_cast<std::int64_t>(address_of(address)),
            count, element};
  }
};

// One aligned element. Segments end on a multiple of its size, so one comparison bounds it.
struct Word {
  const char* argument;
  const void* address;
  std::uint32_t element;

  [[nodiscard]] SYMHEAP_INLINE bool aligned() const { return address_of(address) % element == 0; }

  [[nodiscard]] SYMHEAP_INLINE bool within(const void* base, std::size_t bytes) const {
    return address_of(address) - address_of(base) < bytes && aligned();
  }

  [[nodiscard]] SYMHEAP_INLINE Fault fault() const {
    return {aligned() ? FaultKind::kOutsideSegment : FaultKind::kMisaligned, argument,
            static_cast<std::int64_t>(address_of(address)), 1, element};
  }
};

template <class Group, class Fabric>
struct Call {
  Group group;
  Fabric fabric;
  PeSet pes;

  [[nodiscard]] SYMHEAP_INLINE int checked_pe(int pe, const char* argument = "pe") const {
    if (SYMHEAP_UNLIKELY(static_cast<unsigned>(pe) >= static_cast<unsigned>(pes.size))) {
      fabric.fail({FaultKind::kPe, argument, pe, static_cast<std::uint64_t>(pes.size)});
    }
    return pes.world_pe(pe);
  }

  SYMHEAP_INLINE void check_buffer(const char* argument, const void* buffer,
                                   std::size_t count) const {
    if (SYMHEAP_UNLIKELY(buffer == nullptr)) {
      fabric.fail({FaultKind::kNullBuffer, argument, 0, count});
    }
  }

  template <class T>
  SYMHEAP_INLINE auto word(const char* argument, const T* address, int world_pe) const {
    return fabric.locate(Word{argument, address, sizeof(T)}, world_pe);
  }

  // Runs `action` once for the group, after every member's earlier accesses and before their
  // later ones. Every member gets the result.
  template <class Action>
  SYMHEAP_INLINE auto once(const Action& action) const {
    using Result = decltype(action());
    if constexpr (std::is_same_v<Group, Thread>) {
      return action();
    } else if constexpr (std::is_void_v<Result>) {
      group.sync();
      if (group.rank() == 0) action();
      group.sync();
    } else {
      using Raw = Bits<sizeof(Result)>;
      group.sync();
      const Raw raw = group.rank() == 0 ? bit_cast<Raw>(action()) : Raw{};
      return bit_cast<Result>(static_cast<Raw>(group.broadcast(raw)));
    }
  }
};

}  // namespace symheap::core

// One call into the library: who makes it, over which fabric, and how it numbers PEs.
//
// A fabric reaches symmetric memory for one PE. It offers:
//
//   my_pe(), world()                    this PE, and the set of all
//   locate(extent, pe) -> Remote        checks an Extent or a Word and translates it
//   in_heap(extent), heap(address, pe)  the same in two steps, for the common case
//   peers_of(extent) -> Peers           checks an array once, to translate for many PEs
//   control(address, pe) -> Remote      translates an address of the library's own state
//   put, get (group, ..., size)         each member issues its share; size is bytes or Strides
//   put_ahead(group, ..., bytes)        a put that its signal follows at once
//   post(remote, note)                  writes a note into control memory, ahead of later stores
//   find_team(handle, team)             false unless the handle is a live team
//   new_context(), bury(ctx)            a fresh serial number; records that a context is destroyed
//   is_buried(ctx)                      whether it is among the last that were
//   offset_of(address)                  its place in its segment, the same on all PEs
//   audit(extent)                       may check a local buffer against the live blocks
//   arbitrary()                         a number that differs from call to call
//   settle()                            the caller's buffers are free again
//   load, store, atomic, update         relaxed, on one word; an update returns nothing
//   load_words(to, remote, first, n)    loads up to n <= kWordsAtOnce, and returns how many
//   load_into, atomic_into (local, ...) the same, with a result that may come as late as a get's
//   require_atomics(remote, pe)         fails unless atomics reach it
//   release()                           earlier puts take effect on a PE before later stores do
//   fence()                             the same, for PEs that another fabric serves too
//   acquire()                           later accesses follow earlier loads
//   quiet()                             completes everything, and holds back later loads
//   wait(predicate, goal)               the polling loop; it orders nothing, and `goal()` says why
//   polled(has_failed = true)           a test has failed, and will probably be repeated
//   fail(fault)                         does not return
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/base/fault.hpp>
#include <symheap/base/strides.hpp>
#include <symheap/port/group.hpp>
#include <type_traits>

namespace symheap::core {

// The PEs of a team or a context, as a progression of world numbers.
struct PeSet {
  int start;
  int stride;
  int size;

  [[nodiscard]] SYMHEAP_INLINE int world_pe(int pe) const { return start + pe * stride; }

  // The members with those ranks.
  [[nodiscard]] SYMHEAP_INLINE PeSet part(const PeSet& ranks) const {
    return {world_pe(ranks.start), stride * ranks.stride, ranks.size};
  }

  // Or -1, if that PE is no member.
  [[nodiscard]] SYMHEAP_INLINE int rank_of(int world) const {
    const int rank = stride == 0 ? 0 : (world - start) / stride;
    return rank >= 0 && rank < size && world_pe(rank) == world ? rank : -1;
  }
};

SYMHEAP_INLINE std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

// Without &&'s branch, which costs a GPU more than the second test.
SYMHEAP_INLINE bool both(bool a, bool b) {
  return (static_cast<int>(a) & static_cast<int>(b)) != 0;
}

// An array that the caller claims to be symmetric.
struct Extent {
  const char* argument;
  const void* address;
  std::size_t count;
  std::uint32_t element;

  [[nodiscard]] SYMHEAP_INLINE bool within(const void* base, std::size_t bytes) const {
    const std::size_t offset = address_of(address) - address_of(base);
    return both(offset < bytes, count <= (bytes - offset) / element);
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
    return both(address_of(address) - address_of(base) < bytes, aligned());
  }

  [[nodiscard]] SYMHEAP_INLINE Fault fault() const {
    return {aligned() ? FaultKind::kOutsideSegment : FaultKind::kMisaligned, argument,
            static_cast<std::int64_t>(address_of(address)), 1, element};
  }
};

// What a wait is for, in case it stalls.
struct Goal {
  enum Kind : std::uint8_t { kWord, kAnyWord, kLock, kTeam };
  enum Reading : std::uint8_t { kUnsigned, kSigned, kReal };

  Kind kind;
  std::uint8_t bytes;
  std::uint8_t cmp;
  Reading reading;
  std::uint32_t step;   // A team's, before this call.
  const void* address;  // A team's is that of its header.
  std::uint64_t value;  // The one compared with, the lock's ticket, or the call's digest.

  template <class T>
  SYMHEAP_INLINE static Goal of(Kind kind, const T* address, int cmp, T value) {
    const Reading reading = std::is_floating_point_v<T> ? kReal
                            : std::is_signed_v<T>       ? kSigned
                                                        : kUnsigned;
    return {kind, sizeof(T), static_cast<std::uint8_t>(cmp),  reading,
            0,    address,   bit_cast<Bits<sizeof(T)>>(value)};
  }
};

template <class Group, class Fabric>
struct Call {
  Group group;
  Fabric fabric;
  PeSet pes;

  [[nodiscard]] SYMHEAP_INLINE int checked_pe(int pe, const char* argument = "pe") const {
    if (SYMHEAP_UNLIKELY(!has_pe(pe))) {
      fabric.fail({FaultKind::kPe, argument, pe, static_cast<std::uint64_t>(pes.size)});
    }
    return pes.world_pe(pe);
  }

  [[nodiscard]] SYMHEAP_INLINE bool has_pe(int pe) const {
    return static_cast<unsigned>(pe) < static_cast<unsigned>(pes.size);
  }

  [[nodiscard]] SYMHEAP_INLINE bool is_plain(const Extent& remote, int pe,
                                             const void* local) const {
    return both(both(has_pe(pe), local != nullptr), fabric.in_heap(remote));
  }

  // Checks and translates the remote end of a transfer. A right call on the heap takes one branch.
  SYMHEAP_INLINE auto array(const Extent& remote, int pe, const char* argument,
                            const void* local) const {
    return array(remote, pe, {argument, local, remote.count, remote.element});
  }

  SYMHEAP_INLINE auto array(const Extent& remote, int pe, const Extent& local) const {
    if (SYMHEAP_UNLIKELY(!is_plain(remote, pe, local.address))) {
      const int world_pe = checked_pe(pe);
      if (remote.count != 0) {
        const auto found = fabric.locate(remote, world_pe);
        if (local.address == nullptr)
          fabric.fail({FaultKind::kNullBuffer, local.argument, 0, remote.count});
        fabric.audit(local);
        return found;
      }
    }
    return fabric.heap(remote.address, pes.world_pe(pe));
  }

  template <class T>
  SYMHEAP_INLINE auto word(const char* argument, const T* address, int pe) const {
    const Word remote{argument, address, sizeof(T)};
    // A GPU's fabric does best with the whole job, as it can then translate while it checks.
    if (std::is_pointer_v<decltype(fabric.heap(address, pe))> ||
        SYMHEAP_UNLIKELY(!both(has_pe(pe), fabric.in_heap(remote)))) {
      return fabric.locate(remote, checked_pe(pe));
    }
    return fabric.heap(address, pes.world_pe(pe));
  }

  template <class T>
  SYMHEAP_INLINE auto own_word(const char* argument, const T* address) const {
    const Word word{argument, address, sizeof(T)};
    // A GPU needs no translation.
    if constexpr (std::is_pointer_v<decltype(fabric.heap(address, 0))>) {
      if (SYMHEAP_UNLIKELY(!fabric.in_heap(word)))
        static_cast<void>(fabric.locate(word, fabric.my_pe()));
      return reinterpret_cast<char*>(const_cast<T*>(address));
    } else {
      return fabric.locate(word, fabric.my_pe());
    }
  }

  template <class Remote>
  SYMHEAP_INLINE void require_atomics(const Remote& word, int pe) const {
    fabric.require_atomics(word, pes.world_pe(pe));
  }

  // Has `share(members)` run by those members that it takes to move so many bytes.
  template <class Share>
  SYMHEAP_INLINE void share_out(std::size_t /*bytes*/, const Share& share) const {
    share(group);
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

// The fabric of host threads: loads and stores on host memory, and GpuAccess on a GPU heap.
#pragma once

#include <sched.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <string>
#include <symheap/algorithms/team.hpp>

#include "transport/gpu_access.hpp"

namespace symheap::core {

// Symmetric memory, as this PE sees it.
struct Segment {
  char* base = nullptr;
  std::size_t bytes = 0;  // Grows while other threads read it.
  const std::ptrdiff_t* to_peer = nullptr;
  GpuAccess* gpu = nullptr;  // Null for host memory.
  int heap_number = 0;

  template <class Range>
  [[nodiscard]] SYMHEAP_INLINE bool holds(const Range& range) const {
    const std::size_t limit = load_relaxed(&bytes);
    return range.within(base, limit);
  }
};

inline constexpr int kMaxTeamHeaps = 64;

// Other threads may make and destroy heaps during a search. A free slot has no bytes.
struct SegmentTable {
  int count = 0;
  std::array<Segment, kMaxTeamHeaps> segments{};

  template <class Range>
  [[nodiscard]] SYMHEAP_OUT_OF_LINE const Segment* find(Range range) const {
    const auto holds = [&](const Segment& segment) {
      const std::size_t bytes = load_relaxed(&segment.bytes);
      return range.within(load_relaxed(&segment.base), bytes);
    };
    // The second look rules out a slot's old size under its new base.
    for (int slot = load_relaxed(&count); slot-- > 0;) {
      if (holds(segments[slot]) && holds(segments[slot])) return &segments[slot];
    }
    return nullptr;
  }
};

struct TeamEntry {
  std::uint32_t handle;  // Zero if the slot is free.
  Team team;
};

// All zero outside a job, so that every check fails.
struct HostView {
  int my_pe = 0;
  int n_pes = 0;
  Segment heap;
  Segment globals;
  Segment constants;  // Equal on all PEs, so a read of any is a read of this PE's.
  const SegmentTable* team_heaps = nullptr;
  GpuAccess* gpu = nullptr;  // Null unless a GPU is bound.
  Segment host_heap;         // The default heap, where it is out of reach.
  bool gpu_only = false;     // For the checks of kernels and streams.
  const TeamEntry* teams = nullptr;
  const std::ptrdiff_t* control_to_peer = nullptr;
  std::uint64_t pes_without_atomics = 0;
  int eager_polls = 0;  // Zero when PEs outnumber cores.
};

// What kernels and streams can reach.
inline HostView gpu_only(HostView view) {
  view.gpu_only = true;
  if (view.heap.gpu == nullptr) {
    view.host_heap = view.heap;
    view.heap.bytes = 0;
  }
  view.globals = view.constants = {};
  return view;
}

inline constexpr const char* kNotInitialized =
    "the library is not initialized. Call it after shmem_init and before shmem_finalize";

// Names the argument, its value and the valid range.
std::string describe(const Fault& fault, const HostView& view);

[[noreturn]] void throw_fault(const Fault& fault, const HostView& view);

struct HostFabric {
  struct Remote {
    char* address;
    GpuAccess* gpu;
  };

  const HostView& view;

  [[noreturn]] SYMHEAP_INLINE void fail(const Fault& fault) const { throw_fault(fault, view); }
  [[nodiscard]] int my_pe() const { return view.my_pe; }
  [[nodiscard]] PeSet world() const { return {0, 1, view.n_pes}; }

  template <class Range>
  [[nodiscard]] SYMHEAP_INLINE bool in_heap(const Range& range) const {
    return view.heap.holds(range);
  }

  [[nodiscard]] Remote heap(const void* address, int pe) const {
    return {moved(address, view.heap.to_peer[pe]), view.heap.gpu};
  }

  template <class Range>
  [[nodiscard]] SYMHEAP_INLINE const Segment* find(const Range& range) const {
    if (view.heap.holds(range)) return &view.heap;
    if (view.globals.holds(range)) return &view.globals;
    if (view.constants.holds(range))
      return is_only_read(range.argument) ? &view.constants : nullptr;
    const Segment* other = view.team_heaps == nullptr ? nullptr : view.team_heaps->find(range);
    return other != nullptr && view.gpu_only && other->gpu == nullptr ? nullptr : other;
  }

  template <class Range>
  [[nodiscard]] SYMHEAP_INLINE Remote locate(const Range& range, int pe) const {
    const Segment* segment = find(range);
    if (SYMHEAP_UNLIKELY(segment == nullptr)) fail(range.fault());
    const std::ptrdiff_t distance = segment->to_peer[pe];
    if (SYMHEAP_UNLIKELY(distance == kNoPeer)) fail({FaultKind::kNotMember, range.argument, pe});
    return {moved(range.address, distance), segment->gpu};
  }

  struct Peers {
    const Segment& segment;

    [[nodiscard]] bool include(int pe) const { return segment.to_peer[pe] != kNoPeer; }
    Remote operator()(const void* address, int pe) const {
      return {moved(address, segment.to_peer[pe]), segment.gpu};
    }
  };

  [[nodiscard]] Peers peers_of(const Extent& array) const {
    const Segment* segment = array.count == 0 ? &view.heap : find(array);
    if (segment == nullptr) fail(array.fault());
    return {*segment};
  }

  [[nodiscard]] Remote control(const void* address, int pe) const {
    return {moved(address, view.control_to_peer[pe]), nullptr};
  }

  bool find_team(std::uint32_t handle, Team& team) const {
    if (view.teams == nullptr || handle == 0) return false;
    const TeamEntry& entry = view.teams[slot_of(handle)];
    if (load_relaxed(&entry.handle) != handle) return false;
    team = entry.team;
    return true;
  }

  static std::uint32_t arbitrary();

  // With a GPU bound, even a global variable's other end may be in GPU memory.
  SYMHEAP_INLINE void put(Thread /*group*/, Remote to, const void* from, std::size_t bytes) const {
    if (view.gpu != nullptr) return put({}, to, from, Strides{bytes});
    copy_bytes(to.address, from, bytes);
  }

  SYMHEAP_INLINE void get(Thread /*group*/, void* to, Remote from, std::size_t bytes) const {
    if (view.gpu != nullptr) return get({}, to, from, Strides{bytes});
    copy_bytes(to, from.address, bytes);
  }

  void put(Thread /*group*/, Remote to, const void* from, const Strides& strides) const {
    transfer(view.gpu, to.address, from, strides, from, to.gpu != nullptr);
  }

  void get(Thread /*group*/, void* to, Remote from, const Strides& strides) const {
    transfer(view.gpu, to, from.address, strides, to, from.gpu != nullptr);
  }

  template <class Note>
  static void post(Remote to, const Note& note) {
    std::memcpy(to.address, &note, sizeof note);
  }

  template <class T>
  SYMHEAP_INLINE void deliver(T* local, T value) const {
    GpuAccess* gpu = view.gpu;
    if (gpu != nullptr && gpu->gpu().holds(local))
      return gpu->store(reinterpret_cast<char*>(local), bit_cast<Bits<sizeof(T)>>(value),
                        sizeof value);
    *local = value;
  }

  template <class T>
  SYMHEAP_INLINE static T load(Remote from) {
    if (from.gpu != nullptr) return static_cast<T>(from.gpu->load(from.address, sizeof(T)));
    return load_relaxed(reinterpret_cast<const T*>(from.address));
  }

  template <class T>
  SYMHEAP_INLINE static void store(Remote to, T value) {
    if (to.gpu != nullptr) return to.gpu->store(to.address, value, sizeof(T));
    store_relaxed(reinterpret_cast<T*>(to.address), value);
  }

  SYMHEAP_INLINE void require_atomics(Remote word, int pe) const {
    if (word.gpu != nullptr && (view.pes_without_atomics >> pe & 1) != 0) {
      fail({FaultKind::kNoRemoteAtomics, "pe", pe});
    }
  }

  template <class T>
  SYMHEAP_INLINE static T atomic(AtomicOp op, Remote to, T operand, T expected = 0) {
    if (to.gpu != nullptr) {
      return static_cast<T>(to.gpu->atomic(op, to.address, operand, expected, sizeof(T)));
    }
    return apply_atomic(op, reinterpret_cast<T*>(to.address), operand, expected);
  }

  void settle() const {
    if (view.gpu != nullptr) view.gpu->finish();
  }

  void release() const {
    settle();
    release_fence();
  }

  static void acquire() { acquire_fence(); }

  void quiet() const {
    settle();
    full_fence();
  }

  // The caller may be polling in a loop of its own, and keeping its peer off the core.
  void polled() const {
    if (view.eager_polls == 0) sched_yield();
  }

  // The one polling loop of the host. If the job ends meanwhile, JobWatch ends the process.
  template <class Done>
  void wait(const Done& done) const {
    for (int polls = view.eager_polls; !done();) {
      if (polls > 0) {
        --polls;
        pause();
      } else {
        sched_yield();
      }
    }
  }

 private:
  static bool is_only_read(const char* argument);
  static void transfer(GpuAccess* gpu, void* to, const void* from, const Strides& strides,
                       const void* local, bool remote_on_gpu);

  static char* moved(const void* address, std::ptrdiff_t distance) {
    return reinterpret_cast<char*>(address_of(address) + static_cast<std::uintptr_t>(distance));
  }

  // The C library stores a lone word twice, which would undo a waiter's reset between the two.
  SYMHEAP_INLINE static void copy_bytes(void* to, const void* from, std::size_t bytes) {
    switch (bytes) {
      case 0: break;
      case 8: std::memmove(to, from, 8); break;
      case 4: std::memmove(to, from, 4); break;
      case 2: std::memmove(to, from, 2); break;
      default: std::memmove(to, from, bytes);
    }
  }
};

using HostCall = Call<Thread, HostFabric>;

}  // namespace symheap::core

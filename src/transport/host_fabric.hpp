// The fabric of host threads: loads and stores on mapped host memory, GpuAccess on a mapped GPU
// heap, and the network for the rest.
#pragma once

#include <sched.h>

#include <cstddef>
#include <cstring>
#include <string>
#include <symheap/algorithms/team.hpp>

#include "base/copy_bytes.hpp"
#include "base/waits.hpp"
#include "network/operations.hpp"
#include "transport/host_view.hpp"

namespace symheap::core {

inline constexpr const char* kNotInitialized =
    "the library is not initialized. Call it after shmem_init and before shmem_finalize";

// Names the argument, its value and the valid range.
std::string describe(const Fault& fault, const HostView& view);

[[noreturn]] void throw_fault(const Fault& fault, const HostView& view);

// Names a routine and its caller, whose place is as place_in_grid gives it.
std::string in_kernel(const RoutineName& routine, std::uint64_t place);

// Says what a wait is for. `seen` is the word at the goal's address.
void describe_goal(const Goal& goal, std::uint64_t seen, Wait& wait);

inline Party party_of(const PeSet& pes, std::uint64_t id) {
  return {pes.start, pes.stride, pes.size, id};
}

struct HostFabric {
  struct Remote {
    char* address;
    const Segment* indirect;  // Null if the CPU can touch the address.
    int pe;

    [[nodiscard]] bool is_far() const {
      return indirect != nullptr && indirect->to_peer[pe] == kFarPeer;
    }
    [[nodiscard]] bool on_gpu() const { return indirect != nullptr && indirect->gpu != nullptr; }
  };

  const HostView& view;
  const char* routine = nullptr;  // Unless it has been noted already. Only slow ways do that.
  const Party* party = nullptr;   // That its waits are for.
  bool more_follows = false;      // A signal or a letter, which its puts then leave with.

  [[noreturn]] SYMHEAP_INLINE void fail(const Fault& fault) const { throw_fault(fault, view); }
  [[nodiscard]] int my_pe() const { return view.my_pe; }
  [[nodiscard]] PeSet world() const { return {0, 1, view.n_pes}; }

  template <class Range>
  [[nodiscard]] SYMHEAP_INLINE bool in_heap(const Range& range) const {
    const std::size_t limit = load_relaxed(&view.plain_bytes);
    return range.within(view.heap.base, limit);
  }

  [[nodiscard]] SYMHEAP_INLINE Remote heap(const void* address, int pe) const {
    return Peers{view.heap}(address, pe);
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
    if (SYMHEAP_UNLIKELY(segment == nullptr)) return own_memory(view, range.fault(), pe);
    if (SYMHEAP_UNLIKELY(segment->live != nullptr)) check_live(*segment, range);
    const Peers peers{*segment};
    if (SYMHEAP_UNLIKELY(!peers.include(pe))) fail({FaultKind::kNotMember, range.argument, pe});
    return peers(range.address, pe);
  }

  struct Peers {
    const Segment& segment;

    [[nodiscard]] bool include(int pe) const { return segment.to_peer[pe] != kNoPeer; }
    SYMHEAP_INLINE Remote operator()(const void* address, int pe) const {
      const std::ptrdiff_t distance = segment.to_peer[pe];
      const bool is_indirect = segment.gpu != nullptr || distance == kFarPeer;
      return {moved(address, distance), SYMHEAP_UNLIKELY(is_indirect) ? &segment : nullptr, pe};
    }
  };

  [[nodiscard]] Peers peers_of(const Extent& array) const {
    const Segment* segment = array.count == 0 ? &view.heap : find(array);
    if (segment == nullptr) fail(array.fault());
    if (segment->live != nullptr && array.count != 0) check_live(*segment, array);
    return {*segment};
  }

  [[nodiscard]] Remote control(const void* address, int pe) const {
    return {moved(address, view.control_to_peer[pe]), nullptr, pe};
  }

  bool find_team(std::uint32_t handle, Team& team) const {
    if (view.teams == nullptr || handle == 0) return false;
    const TeamEntry& entry = view.teams[slot_of(handle)];
    if (load_relaxed(&entry.handle) != handle) return false;
    team = entry.team;
    return true;
  }

  static std::uint32_t arbitrary();
  static std::uintptr_t new_context();
  void bury(shmem_ctx_t ctx) const;
  static void forget_kernels_contexts();  // Their numbers start again with each binding.
  static bool is_buried(shmem_ctx_t ctx) {
    return load_relaxed(tombstones_ + tombstone_of(ctx)) == address_of(ctx);
  }

  [[nodiscard]] std::size_t offset_of(const void* address) const {
    const Segment* segment = find(Word{"source", address, 1});
    return segment == nullptr ? 0 : address_of(address) - address_of(segment->base);
  }

  SYMHEAP_INLINE void audit(const Extent& local) const {
    if (SYMHEAP_UNLIKELY(view.heap.live != nullptr)) audit_local(view, local);
  }

  [[nodiscard]] LocalBuffer buffer_at(const void* local) const;

  // With a GPU bound, even a global variable's other end may be in GPU memory.
  [[nodiscard]] SYMHEAP_INLINE bool is_direct(const Remote& remote) const {
    return view.gpu == nullptr && remote.indirect == nullptr;
  }

  SYMHEAP_INLINE void put(Thread /*group*/, Remote to, const void* from, std::size_t bytes) const {
    if (!is_direct(to)) return put_indirectly(view, routine, to, from, {bytes}, more_follows);
    copy_bytes(to.address, from, bytes);
  }

  SYMHEAP_INLINE void put_ahead(Thread group, Remote to, const void* from,
                                std::size_t bytes) const {
    HostFabric{view, routine, party, true}.put(group, to, from, bytes);
  }

  SYMHEAP_INLINE void get(Thread /*group*/, void* to, Remote from, std::size_t bytes) const {
    if (!is_direct(from)) return get_indirectly(view, routine, to, from, {bytes});
    copy_bytes(to, from.address, bytes);
  }

  void put(Thread /*group*/, Remote to, const void* from, const Strides& strides) const {
    if (!is_direct(to)) return put_indirectly(view, routine, to, from, strides, more_follows);
    copy_blocks(to.address, static_cast<const char*>(from), strides);
  }

  void get(Thread /*group*/, void* to, Remote from, const Strides& strides) const {
    if (!is_direct(from)) return get_indirectly(view, routine, to, from, strides);
    copy_blocks(static_cast<char*>(to), from.address, strides);
  }

  template <class Note>
  static void post(Remote to, const Note& note) {
    std::memcpy(to.address, &note, sizeof note);
    release_fence();  // Pairs with the acquire that follows the barrier's wait.
  }

  template <class T>
  [[nodiscard]] SYMHEAP_INLINE T load(Remote from) const {
    if (from.indirect != nullptr)
      return static_cast<T>(load_indirectly(view, routine, from, sizeof(T)));
    return load_relaxed(reinterpret_cast<const T*>(from.address));
  }

  static constexpr unsigned kWordsAtOnce = 512;

  template <class T>
  SYMHEAP_INLINE unsigned load_words(T* to, Remote from, std::size_t first, unsigned count) const {
    from.address += first * sizeof(T);
    if (from.indirect != nullptr) {
      get_indirectly(view, routine, to, from, {count * sizeof(T)});
      settle();
      return count;
    }
    // More at once would disturb their writers.
    *to = load_relaxed(reinterpret_cast<const T*>(from.address));
    return 1;
  }

  template <class T>
  SYMHEAP_INLINE void load_into(T* local, Remote from) const {
    if (!is_direct(from)) return get_indirectly(view, routine, local, from, {sizeof(T)});
    polled();
    *local = bit_cast<T>(load<Bits<sizeof(T)>>(from));
  }

  template <class T>
  SYMHEAP_INLINE void store(Remote to, T value) const {
    if (to.indirect != nullptr) return store_indirectly(view, routine, to, value, sizeof(T));
    store_relaxed(reinterpret_cast<T*>(to.address), value);
  }

  SYMHEAP_INLINE void require_atomics(Remote word, int pe) const {
    if (word.on_gpu() && !word.is_far() &&
        (view.pes_without_atomics >> view.near_gpus.index_of(pe) & 1) != 0) {
      fail({FaultKind::kNoRemoteAtomics, "pe", pe});
    }
  }

  template <class T>
  SYMHEAP_INLINE T atomic(AtomicOp op, Remote to, T operand, T expected = 0) const {
    if (to.indirect != nullptr)
      return static_cast<T>(
          fetch_indirectly(view, routine, to, {op, sizeof(T), operand, expected}));
    return apply_atomic(op, reinterpret_cast<T*>(to.address), operand, expected);
  }

  template <class T>
  SYMHEAP_INLINE void update(AtomicOp op, Remote to, T operand) const {
    if (to.indirect != nullptr)
      return update_indirectly(view, routine, to, {op, sizeof(T), operand});
    apply_atomic(op, reinterpret_cast<T*>(to.address), operand);
  }

  template <class T, class Raw>
  SYMHEAP_INLINE void atomic_into(T* local, AtomicOp op, Remote to, Raw operand,
                                  Raw expected) const {
    if (!is_direct(to))
      return fetch_later(view, routine, local, to, {op, sizeof(T), operand, expected});
    const Raw seen = apply_atomic(op, reinterpret_cast<Raw*>(to.address), operand, expected);
    *local = bit_cast<T>(seen);
    if (op == AtomicOp::kCompareSwap) polled(seen != expected);
  }

  [[nodiscard]] bool has_queues() const { return view.gpu != nullptr || view.network != nullptr; }

  void settle() const {
    if (has_queues()) settle_queues(view, routine);
  }

  void release() const {
    if (has_queues()) fence_queues(view, routine);
    release_fence();
  }

  void fence() const { release(); }
  static void acquire() { acquire_fence(); }

  void quiet() const {
    if (has_queues()) quiet_queues(view, routine);
    full_fence();
  }

  // The caller may be polling in a loop of its own, and keeping its peer off the core.
  void polled(bool has_failed = true) const {
    if (!has_failed) return;
    if (view.network != nullptr) poll_network(view);
    if (view.eager_polls == 0) sched_yield();
  }

  // The one polling loop of the host. If the job ends meanwhile, JobWatch ends the process.
  template <class Done, class Why>
  void wait(const Done& done, const Why& goal) const {
    for (int polls = view.eager_polls; polls > 0; --polls) {
      if (done()) return;
      if (view.network != nullptr) poll_network(view);
      pause();
    }
    for (Waiting waiting; !done(); sched_yield()) {
      if (view.network != nullptr) poll_network(view);
      if (waiting.is_due()) tell_of(waiting, goal());
    }
  }

 private:
  static bool is_only_read(const char* argument);
  static void put_indirectly(const HostView& view, const char* routine, const Remote& to,
                             const void* source, const Strides& strides, bool more_follows);
  static void get_indirectly(const HostView& view, const char* routine, void* dest,
                             const Remote& from, const Strides& strides);
  static std::uint64_t load_indirectly(const HostView& view, const char* routine, Remote from,
                                       std::size_t bytes);
  static void store_indirectly(const HostView& view, const char* routine, Remote to,
                               std::uint64_t value, std::size_t bytes);
  static std::uint64_t fetch_indirectly(const HostView& view, const char* routine, Remote word,
                                        const AtomicRequest& a);
  static void update_indirectly(const HostView& view, const char* routine, Remote word,
                                const AtomicRequest& a);
  static void fetch_later(const HostView& view, const char* routine, void* local, Remote word,
                          const AtomicRequest& a);
  static void settle_queues(const HostView& view, const char* routine);
  static void fence_queues(const HostView& view, const char* routine);
  static void quiet_queues(const HostView& view, const char* routine);
  static Remote own_memory(const HostView& view, Fault fault, int pe);  // Or else it fails.
  static void check_live(const Segment& segment, Extent array);
  static void check_live(const Segment& segment, Word word);
  static void audit_local(const HostView& view, Extent local);
  void tell_of(Waiting& waiting, const Goal& goal) const;
  static void poll_network(const HostView& view);

  static char* moved(const void* address, std::ptrdiff_t distance) {
    return reinterpret_cast<char*>(address_of(address) + static_cast<std::uintptr_t>(distance));
  }

  static inline std::uintptr_t tombstones_[kTombstones];
};

Place place_of(const HostFabric::Remote& far);

using HostCall = Call<Thread, HostFabric>;

}  // namespace symheap::core

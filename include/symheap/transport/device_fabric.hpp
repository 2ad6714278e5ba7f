// The fabric of kernels for near PEs, whose heaps are mapped: each operation is a load or a store.
// It translates for a PE's index among the near ones, which on one node is its number.
#pragma once

#include <cstddef>
#include <symheap/algorithms/copy.hpp>
#include <symheap/algorithms/strided_copy.hpp>
#include <symheap/transport/device_requests.hpp>
#include <symheap/transport/device_stalls.hpp>

namespace symheap::core {

struct DeviceFabric {
  const DeviceState& state;
  const char* routine;

  [[noreturn]] SYMHEAP_DEVICE_INLINE void fail(const Fault& fault) const {
    announce_fault(state, routine, fault.kind, fault.argument, fault.value, fault.count,
                   fault.element);
    if constexpr (kTrapsInCallee) __builtin_unreachable();
    trap();
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE int my_pe() const { return state.near_index; }
  [[nodiscard]] SYMHEAP_DEVICE_INLINE PeSet world() const { return {0, 1, state.n_pes}; }

  SYMHEAP_DEVICE_INLINE void require_job() const {
    if (SYMHEAP_UNLIKELY(state.n_pes == 0)) fail({FaultKind::kPe, ""});
  }

  SYMHEAP_DEVICE_INLINE bool find_team(std::uint32_t handle, Team& team) const {
    if (SYMHEAP_UNLIKELY(state.control == nullptr)) fail({FaultKind::kPe, ""});
    team = {world(), state.my_pe, nullptr};
    if (handle == kWorldHandle) return true;
    const auto packed = bit_cast<PackedTeam>(load_relaxed(state.control->teams + slot_of(handle)));
    team = {{packed.start, packed.stride, packed.size}, packed.rank, nullptr};
    return packed.handle == handle && handle != 0;
  }

  // The same by indices, and with its control memory. False too if the team needs the network.
  SYMHEAP_DEVICE_INLINE bool find_near_team(std::uint32_t handle, Team& team) const {
    team = state.control->team_at(0, world(), state.my_pe);
    if (handle == kWorldHandle) return state.maps_all;
    if (SYMHEAP_UNLIKELY(state.control == nullptr)) return false;
    const auto near = bit_cast<NearTeam>(load_relaxed(state.control->near_teams + slot_of(handle)));
    team = state.control->team_at(slot_of(handle), {near.start, near.stride, near.size}, near.rank);
    return near.handle == handle && handle != 0;
  }

  SYMHEAP_DEVICE_INLINE static std::uint32_t arbitrary() { return gpu_cycles() * 0x9e3779b1U >> 8; }

  // A kernel's serial numbers are odd, and the host's even.
  [[nodiscard]] SYMHEAP_DEVICE_INLINE std::uintptr_t new_context() const {
    return apply_atomic(AtomicOp::kAdd, &state.control->contexts, 2) + 1;
  }

  SYMHEAP_DEVICE_INLINE void bury(shmem_ctx_t ctx) const {
    store_relaxed(state.control->tombstones + tombstone_of(ctx), address_of(ctx));
  }

  // A cached load will do: an old value can only hide a mistake, never invent one.
  [[nodiscard]] SYMHEAP_DEVICE_INLINE bool is_buried(shmem_ctx_t ctx) const {
    return state.control == nullptr ||
           as_global(state.control->tombstones)[tombstone_of(ctx)] == address_of(ctx);
  }

  SYMHEAP_DEVICE_INLINE static void audit(const Extent& /*local*/) {}

  [[nodiscard]] SYMHEAP_DEVICE_INLINE std::size_t offset_of(const void* address) const {
    return address_of(address) - address_of(state.heaps[heap_at(address)].base);
  }

  // The team heap whose addresses these are, from one up. Zero is the default heap, or none.
  [[nodiscard]] SYMHEAP_DEVICE_INLINE int heap_at(const void* address) const {
    int heap = state.last_heap;
    SYMHEAP_NO_UNROLL
    while (heap != 0 &&
           address_of(address) - address_of(state.heaps[heap].base) >= state.heaps[heap].capacity)
      --heap;
    return heap;
  }

  // The heap may have grown since this kernel started.
  template <class Range>
  [[nodiscard]] SYMHEAP_DEVICE_INLINE bool holds(int heap, const Range& range) const {
    return state.control != nullptr &&
           range.within(state.heaps[heap].base, load_relaxed(state.control->heap_bytes + heap));
  }

  // It passes for part of the default heap, whose distance to this PE is zero.
  template <class Range>
  [[nodiscard]] SYMHEAP_DEVICE_INLINE bool is_own_memory(const Range& range, int pe) const {
    return state.reaches_own_memory && pe == my_pe() && range.address != nullptr &&
           range.within(range.address, std::size_t{1} << 45) &&
           address_of(range.address) - address_of(state.heaps[0].base) >= state.heaps[0].capacity;
  }

  template <bool kMayBeOwn, class Range>
  SYMHEAP_DEVICE_COLD static void check_again(const DeviceState& state, const char* routine,
                                              Range range, int pe) {
    const DeviceFabric fabric{state, routine};
    const int heap = fabric.heap_at(range.address);
    if (kMayBeOwn && heap == 0 && fabric.is_own_memory(range, pe)) return;
    if (!fabric.holds(heap, range)) fabric.fail(range.fault());
    if (!fabric.peers_in(heap).include(pe))
      fabric.fail({FaultKind::kNotMember, range.argument, pe});
  }

  template <class Range>
  [[nodiscard]] SYMHEAP_DEVICE_INLINE bool in_heap(const Range& range) const {
    return range.within(state.plain_base, state.plain_bytes);
  }

  template <class Range>
  [[nodiscard]] SYMHEAP_DEVICE_INLINE bool in_heap(const Range& range, int heap) const {
    return range.within(state.heaps[heap].base, state.heaps[heap].bytes);
  }

  SYMHEAP_DEVICE_INLINE static char* moved(const void* address, std::ptrdiff_t distance) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): null only in a copy of no bytes.
    return as_global(const_cast<char*>(static_cast<const char*>(address)) + distance);
  }

  // Translates for one heap.
  struct Peers {
    const DeviceState& state;
    int row;

    [[nodiscard]] SYMHEAP_DEVICE_INLINE std::ptrdiff_t distance(int pe) const {
      return state.to_peer[row + pe];
    }
    [[nodiscard]] SYMHEAP_DEVICE_INLINE bool include(int pe) const {
      return distance(pe) != kNoPeer;
    }
    SYMHEAP_DEVICE_INLINE char* operator()(const void* address, int pe) const {
      return moved(address, distance(pe));
    }
  };

  [[nodiscard]] SYMHEAP_DEVICE_INLINE Peers peers_in(int heap) const {
    return {state, heap * static_cast<int>(state.near.count)};
  }

  // The heap of a range outside the default one, as this kernel knows that.
  template <bool kMayBeOwn = true, class Range>
  [[nodiscard]] SYMHEAP_DEVICE_INLINE Peers look_further(Range range, int pe) const {
    range.address = reinterpret_cast<const void*>(unhoisted(address_of(range.address)));
    const int heap = heap_at(range.address);
    if (!both(in_heap(range, heap), peers_in(heap).include(pe)))
      check_again<kMayBeOwn>(state, routine, range, pe);
    return peers_in(heap);
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE Peers peers_of(const Extent& array) const {
    return SYMHEAP_UNLIKELY(!in_heap(array)) && array.count != 0
               ? look_further<false>(array, my_pe())
               : peers_in(0);
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE char* control(const void* address, int pe) const {
    return peers_in(0)(address, pe);
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE char* heap(const void* address, int pe) const {
    return control(address, pe);
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE char* locate(const Extent& array, int pe) const {
    return SYMHEAP_UNLIKELY(!in_heap(array)) ? look_further(array, pe)(array.address, pe)
                                             : heap(array.address, pe);
  }

  // In bounds for any index, so that it can be read before the checks, and outside a loop.
  [[nodiscard]] SYMHEAP_DEVICE_INLINE std::ptrdiff_t early_distance(int pe) const {
    return static_cast<std::ptrdiff_t>(
        unhoisted(state.to_peer[static_cast<unsigned>(pe) % kMaxNearPes]));
  }

  // Around a copy a call would cost registers. For one word, the search inline would cost time.
  SYMHEAP_DEVICE_COLD static std::ptrdiff_t distance_elsewhere(const DeviceState& state,
                                                               const char* routine, Word word,
                                                               int pe) {
    return DeviceFabric{state, routine}.look_further(word, pe).distance(pe);
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE char* locate(const Word& word, int pe) const {
    auto distance = early_distance(pe);
    if (SYMHEAP_UNLIKELY(!in_heap(word))) distance = distance_elsewhere(state, routine, word, pe);
    return moved(word.address, distance);
  }

  template <class Group, class Size>
  SYMHEAP_DEVICE_INLINE static void put(const Group& group, char* to, const void* from,
                                        const Size& size) {
    copy<LocalReader>(group, to, from, size);
  }

  template <class Group>
  SYMHEAP_DEVICE_INLINE static void put_ahead(const Group& group, char* to, const void* from,
                                              std::size_t bytes) {
    copy<ReaderBeforeSignal>(group, to, from, bytes);
  }

  template <class Group, class Size>
  SYMHEAP_DEVICE_INLINE static void get(const Group& group, void* to, const char* from,
                                        const Size& size) {
    copy<RemoteReader>(group, to, from, size);
  }

  template <class T>
  SYMHEAP_DEVICE_INLINE static T load(const char* from) {
    return load_relaxed(reinterpret_cast<const T*>(from));
  }

  static constexpr unsigned kWordsAtOnce = 8;

  template <class T>
  SYMHEAP_DEVICE_INLINE static unsigned load_words(T (&to)[kWordsAtOnce], const char* from,
                                                   std::size_t first, unsigned count) {
    SYMHEAP_UNROLL
    for (unsigned k = 0; k < kWordsAtOnce; ++k)
      to[k] = load_relaxed_if(k < count, reinterpret_cast<const T*>(from) + first + k);
    return count;
  }

  template <class T>
  SYMHEAP_DEVICE_INLINE static void store(char* to, T value) {
    store_relaxed(reinterpret_cast<T*>(to), value);
  }

  SYMHEAP_DEVICE_INLINE void require_atomics(const char* /*word*/, int pe) const {
    if (SYMHEAP_UNLIKELY((state.pes_without_atomics >> pe & 1) != 0)) {
      fail({FaultKind::kNoRemoteAtomics, "pe", pe});
    }
  }

  template <class T>
  SYMHEAP_DEVICE_INLINE static T atomic(AtomicOp op, char* to, T operand, T expected = 0) {
    return apply_remote_atomic(op, reinterpret_cast<T*>(to), operand, expected);
  }

  template <class T>
  SYMHEAP_DEVICE_INLINE static void update(AtomicOp op, char* to, T operand) {
    apply_remote_update(op, reinterpret_cast<T*>(to), operand);
  }

  template <class T>
  SYMHEAP_DEVICE_INLINE void load_into(T* local, const char* from) const {
    polled();
    *local = bit_cast<T>(load<Bits<sizeof(T)>>(from));
  }

  template <class T, class Raw>
  SYMHEAP_DEVICE_INLINE void atomic_into(T* local, AtomicOp op, char* to, Raw operand,
                                         Raw expected) const {
    *local = bit_cast<T>(atomic(op, to, operand, expected));
    if (op == AtomicOp::kCompareSwap) polled();
  }

  SYMHEAP_DEVICE_INLINE static void settle() {}
  SYMHEAP_DEVICE_INLINE static void release() { release_fence(); }
  SYMHEAP_DEVICE_INLINE static void acquire() { acquire_fence(); }

  SYMHEAP_DEVICE_INLINE void fence() const {
    release_fence();
    if (SYMHEAP_UNLIKELY(state.ring != nullptr)) submit_unless_quiet(state, RequestKind::kFence);
  }

  SYMHEAP_DEVICE_INLINE void quiet() const {
    full_fence();
    if (SYMHEAP_UNLIKELY(state.ring != nullptr)) submit_unless_quiet(state, RequestKind::kQuiet);
  }

  // The caller may be polling in a loop of its own, on a GPU too full for a kernel of ours.
  SYMHEAP_DEVICE_INLINE void polled(bool has_failed = true) const {
    if (SYMHEAP_UNLIKELY(is_rare_moment())) {
      Thread::sync();  // So that the first branch need not wait for the result.
      if (has_failed) idle_in_wait(state);
    }
  }

  // The polling loop of kernels. Short waits only poll; long ones back off and deal with the host.
  template <class Done, class Why>
  SYMHEAP_DEVICE_INLINE void wait(const Done& done, const Why& goal) const {
    SYMHEAP_NO_UNROLL
    for (std::uint32_t polls = kEagerPolls; !done();) {
      if (SYMHEAP_UNLIKELY(--polls % kCountdown == 0)) {
        idle_in_wait(state);
        require_sole_caller(*this, !is_overtaken(goal()));
        if (polls == 0) polls = tick_now();
        // In steps, since a call's arguments cost every kernel their registers.
        if (WaitRecord* record = open_record(state, polls, goal().kind == Goal::kTeam)) {
          record->goal = goal();
          close_record(state, record, routine);
        }
        polls += kPollsPerIdle;
      }
    }
  }
};

}  // namespace symheap::core

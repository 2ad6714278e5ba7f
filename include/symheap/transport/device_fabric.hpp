// The fabric of kernels: every peer's heap is mapped, so each operation is a load or a store.
#pragma once

#include <cstddef>
#include <symheap/algorithms/copy.hpp>
#include <symheap/algorithms/strided_copy.hpp>
#include <symheap/transport/device_service.hpp>

namespace symheap::core {

struct DeviceFabric {
  const DeviceState& state;
  const char* routine;

  [[noreturn]] SYMHEAP_DEVICE_INLINE void fail(const Fault& fault) const {
    stop_kernel(state, routine, fault.kind, fault.argument, fault.value, fault.count,
                fault.element);
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE int my_pe() const { return state.my_pe; }
  [[nodiscard]] SYMHEAP_DEVICE_INLINE PeSet world() const { return {0, 1, state.n_pes}; }

  SYMHEAP_DEVICE_INLINE void require_job() const {
    if (SYMHEAP_UNLIKELY(state.n_pes == 0)) fail({FaultKind::kPe, ""});
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE Team world_team() const {
    if (SYMHEAP_UNLIKELY(state.control == nullptr)) fail({FaultKind::kPe, ""});
    return state.control->team_at(0, world(), state.my_pe);
  }

  SYMHEAP_DEVICE_INLINE bool find_team(std::uint32_t handle, Team& team) const {
    team = world_team();
    if (handle == kWorldHandle) return true;
    const auto packed = bit_cast<PackedTeam>(load_relaxed(&state.control->teams[slot_of(handle)]));
    team = state.control->team_at(slot_of(handle), {packed.start, packed.stride, packed.size},
                                  packed.rank);
    return packed.handle == handle && handle != 0;
  }

  SYMHEAP_DEVICE_INLINE static std::uint32_t arbitrary() { return gpu_cycles() * 0x9e3779b1U >> 8; }

  template <class T>
  SYMHEAP_DEVICE_INLINE static void deliver(T* local, T value) {
    *local = value;
  }

  // The heap may have grown since this kernel started.
  template <class Range>
  [[nodiscard]] SYMHEAP_DEVICE_INLINE bool holds(const Range& range) const {
    return state.control != nullptr &&
           range.within(state.heap, load_relaxed(&state.control->heap_bytes));
  }

  template <class Range>
  SYMHEAP_DEVICE_COLD static void check_again(const DeviceState& state, const char* routine,
                                              Range range) {
    const DeviceFabric fabric{state, routine};
    if (!fabric.holds(range)) fabric.fail(range.fault());
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE char* control(const void* address, int pe) const {
    return as_global(const_cast<char*>(static_cast<const char*>(address)) + state.to_peer[pe]);
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE char* heap(const void* address, int pe) const {
    return control(address, pe);
  }

  template <class Range>
  [[nodiscard]] SYMHEAP_DEVICE_INLINE bool in_heap(const Range& range) const {
    return range.within(state.heap, state.heap_bytes);
  }

  template <class Range>
  [[nodiscard]] SYMHEAP_DEVICE_INLINE char* locate(const Range& range, int pe) const {
    if (SYMHEAP_UNLIKELY(!in_heap(range))) check_again(state, routine, range);
    return control(range.address, pe);
  }

  template <class Group, class Size>
  SYMHEAP_DEVICE_INLINE static void put(const Group& group, char* to, const void* from,
                                        const Size& size) {
    copy<LocalReader>(group, to, from, size);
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
    return apply_atomic(op, reinterpret_cast<T*>(to), operand, expected);
  }

  SYMHEAP_DEVICE_INLINE static void settle() {}
  SYMHEAP_DEVICE_INLINE static void release() { release_fence(); }
  SYMHEAP_DEVICE_INLINE static void acquire() { acquire_fence(); }
  SYMHEAP_DEVICE_INLINE static void quiet() { full_fence(); }

  // The caller may be polling in a loop of its own, on a GPU too full for a kernel of ours.
  SYMHEAP_DEVICE_INLINE void polled() const {
    constexpr std::uint32_t kRarely = 0x3fc00;  // Half a microsecond in every 130.
    if (SYMHEAP_UNLIKELY((gpu_cycles() & kRarely) == 0)) idle_in_wait(state.control, state.window);
  }

  // The one polling loop of kernels. Short waits only poll; long ones back off and serve the host.
  template <class Done>
  SYMHEAP_DEVICE_INLINE void wait(const Done& done) const {
    constexpr int kEagerPolls = 256;
    constexpr int kPollsPerIdle = 16;
    SYMHEAP_NO_UNROLL
    for (int polls = kEagerPolls; !done();) {
      if (SYMHEAP_UNLIKELY(--polls == 0)) {
        idle_in_wait(state.control, state.window);
        polls = kPollsPerIdle;
      }
    }
  }
};

}  // namespace symheap::core

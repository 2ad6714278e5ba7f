// What the generated forwards call inside kernels.
#pragma once

#include <symheap/algorithms/barrier.hpp>
#include <symheap/algorithms/rma.hpp>
#include <symheap/algorithms/wait.hpp>
#include <symheap/runtime/device_module.hpp>

namespace symheap::core {

template <class Group>
using DeviceCall = Call<Group, DeviceFabric>;

SYMHEAP_DEVICE_INLINE int my_pe(const DeviceCall<Thread>& call) {
  call.fabric.require_job();
  return call.fabric.my_pe();
}

SYMHEAP_DEVICE_INLINE int n_pes(const DeviceCall<Thread>& call) {
  call.fabric.require_job();
  return call.pes.size;
}

SYMHEAP_DEVICE_INLINE void* peer_pointer(const DeviceCall<Thread>& call, const void* dest, int pe) {
  const Word byte{"dest", dest, 1};
  const bool mapped =
      pe >= 0 && pe < n_pes(call) && (call.fabric.in_heap(byte) || call.fabric.holds(byte));
  return mapped ? call.fabric.control(dest, pe) : nullptr;
}

template <class Group>
SYMHEAP_DEVICE_INLINE void barrier_all(const DeviceCall<Group>& call) {
  barrier(call, call.fabric.world_team());
}

}  // namespace symheap::core

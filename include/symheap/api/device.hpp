// What the generated forwards call inside kernels.
#pragma once

#include <symheap/algorithms/atomics.hpp>
#include <symheap/algorithms/rma.hpp>
#include <symheap/algorithms/small_collective.hpp>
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
  if (pe < 0 || pe >= n_pes(call)) return nullptr;
  const DeviceFabric& fabric = call.fabric;
  const int heap = fabric.in_heap(byte) ? 0 : fabric.heap_at(dest);
  const DeviceFabric::Peers peers = fabric.peers_in(heap);
  pe = call.pes.world_pe(pe);
  return (fabric.in_heap(byte, heap) || fabric.holds(heap, byte)) && peers.include(pe)
             ? peers(dest, pe)
             : nullptr;
}

template <class Group>
SYMHEAP_DEVICE_INLINE int team_sync(const DeviceCall<Group>& call, shmem_team_t team) {
  if (team == SHMEM_TEAM_INVALID) return 1;
  barrier(call, live_team(call, team));
  return 0;
}

template <class Group, class R = NoReducer>
SYMHEAP_DEVICE_INLINE int collective(const DeviceCall<Group>& call, shmem_team_t team,
                                     const Collective& c, R reducer = {}) {
  if (team == SHMEM_TEAM_INVALID) return 1;
  group_collective(call, live_team(call, team), c, reducer);
  return 0;
}

template <class Group>
SYMHEAP_DEVICE_INLINE void barrier_all(const DeviceCall<Group>& call) {
  barrier(call, call.fabric.world_team());
}

}  // namespace symheap::core

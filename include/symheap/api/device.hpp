// What the generated forwards call inside kernels.
#pragma once

#include <symheap/algorithms/group_collective.hpp>
#include <symheap/algorithms/wait.hpp>
#include <symheap/runtime/device_module.hpp>
#include <symheap/transport/device_routes.hpp>

namespace symheap::core {

SYMHEAP_DEVICE_INLINE int my_pe(const DeviceCall<Thread>& call) {
  call.fabric.require_job();
  return call.fabric.state.my_pe;
}

SYMHEAP_DEVICE_INLINE int n_pes(const DeviceCall<Thread>& call) {
  call.fabric.require_job();
  return call.pes.size;
}

SYMHEAP_DEVICE_INLINE void* peer_pointer(const DeviceCall<Thread>& call, const void* dest, int pe) {
  const Word byte{"dest", dest, 1};
  call.fabric.require_job();
  NearCall<Thread> near(call, pe);
  if (!near.find_pe()) return nullptr;
  pe = near.index;
  const DeviceFabric& fabric = call.fabric;
  const int heap = fabric.in_heap(byte) ? 0 : fabric.heap_at(dest);
  const DeviceFabric::Peers peers = fabric.peers_in(heap);
  return (fabric.in_heap(byte, heap) || fabric.holds(heap, byte)) && peers.include(pe)
             ? peers(dest, pe)
             : nullptr;
}

SYMHEAP_DEVICE_INLINE bool is_accessible(const DeviceCall<Thread>& call, const void* addr, int pe) {
  call.fabric.require_job();
  const int heap = call.fabric.heap_at(addr);
  return call.fabric.holds(heap, Word{"addr", addr, 1}) && RingFabric{call.fabric}.shares(heap, pe);
}

template <class Group>
SYMHEAP_DEVICE_INLINE int team_sync(const DeviceCall<Group>& call, shmem_team_t handle) {
  if (handle == SHMEM_TEAM_INVALID) return 1;
  meet(call, handle);
  return 0;
}

template <class Group, class R = NoReducer>
SYMHEAP_DEVICE_INLINE int collective(const DeviceCall<Group>& call, shmem_team_t handle,
                                     const Collective& c, R reducer = {}) {
  if (handle == SHMEM_TEAM_INVALID) return 1;
  if (Team team; SYMHEAP_UNLIKELY(!call.fabric.find_near_team(team_handle(handle), team))) {
    delegate(call, handle, c, reducer);
  } else {
    group_collective(call, team, c, reducer);
  }
  return 0;
}

template <class Group>
SYMHEAP_DEVICE_INLINE void barrier_all(const DeviceCall<Group>& call) {
  team_sync(call, SHMEM_TEAM_WORLD);
}

}  // namespace symheap::core

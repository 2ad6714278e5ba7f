// The commonest calls on a host heap, in forms that need no stack frame. All else goes the general
// way.
#pragma once

#include <cstddef>
#include <symheap/algorithms/atomics.hpp>
#include <symheap/algorithms/rma.hpp>
#include <symheap/algorithms/wait.hpp>

#include "runtime/process.hpp"

namespace symheap::core {

// A transfer within one node's default heaps or globals is done at once, and all else out of line.
template <bool kPuts, Completion kCompletion>
__attribute__((noinline)) void transfer_in_general(void* dest, const void* source,
                                                   std::size_t count, std::uint32_t element, int pe,
                                                   const char* routine, int start, int stride,
                                                   int size) {
  // The usual sizes keep their range checks free of divisions.
  const auto go = [&](std::uint32_t bytes) __attribute__((always_inline)) {
    const HostCall call = among(host_call(routine), {start, stride, size});
    kPuts ? put<HostCall>(call, kCompletion, dest, source, count, bytes, pe)
          : get<HostCall>(call, kCompletion, dest, source, count, bytes, pe);
  };
  element == 1 ? go(1) : element == 8 ? go(8) : element == 4 ? go(4) : go(element);
}

template <bool kPuts>
SYMHEAP_INLINE void transfer(const HostCall& call, Completion completion, void* dest,
                             const void* source, std::size_t count, std::uint32_t element, int pe) {
  const Extent remote{"", kPuts ? dest : source, count, element};
  const auto copy = [&](const Segment& segment) {
    char* there = HostFabric::Peers{segment}(remote.address, call.pes.world_pe(pe)).address;
    copy_bytes(kPuts ? there : dest, kPuts ? source : there, count * element);
  };
  const HostView& view = call.fabric.view;
  if (!SYMHEAP_UNLIKELY(!both(both(call.has_pe(pe), (kPuts ? source : dest) != nullptr),
                              !call.fabric.has_queues()))) {
    if (!SYMHEAP_UNLIKELY(!call.fabric.in_heap(remote))) return copy(view.heap);
    if (view.globals.holds(remote) && view.heap.live == nullptr) return copy(view.globals);
  }
  (completion == Completion::kBlocking
       ? transfer_in_general<kPuts, Completion::kBlocking>
       : transfer_in_general<kPuts, Completion::kNonBlocking>)(dest, source, count, element, pe,
                                                               call.fabric.routine, call.pes.start,
                                                               call.pes.stride, call.pes.size);
}

SYMHEAP_INLINE void put(const HostCall& call, Completion completion, void* dest, const void* source,
                        std::size_t count, std::uint32_t element, int pe) {
  transfer<true>(call, completion, dest, source, count, element, pe);
}

SYMHEAP_INLINE void get(const HostCall& call, Completion completion, void* dest, const void* source,
                        std::size_t count, std::uint32_t element, int pe) {
  transfer<false>(call, completion, dest, source, count, element, pe);
}

// A locked instruction waits for every earlier store, register saves included. So an atomic on a
// host heap is applied here, in a function that needs none, and all else goes the general way.
template <class T, bool kFetches>
__attribute__((noinline)) T update_in_general(T* dest, T value, int pe, AtomicOp op, PeSet pes,
                                              const char* routine) {
  if constexpr (kFetches)
    return fetch_and_update<HostCall>(among(host_call(routine), pes), op, dest, value, pe);
  update<HostCall>(among(host_call(routine), pes), op, dest, value, pe);
  return {};
}

template <bool kFetches, class T>
SYMHEAP_INLINE T update_on_host(const HostCall& call, AtomicOp op, T* dest, T value, int pe) {
  if (call.has_pe(pe) && call.fabric.in_heap(Word{"", dest, sizeof(T)})) {
    const HostFabric::Remote word = call.fabric.heap(dest, call.pes.world_pe(pe));
    if (!SYMHEAP_UNLIKELY(word.indirect != nullptr))
      return bit_cast<T>(call.fabric.atomic(op, word, bit_cast<Bits<sizeof(T)>>(value)));
  }
  return update_in_general<T, kFetches>(dest, value, pe, op, call.pes, call.fabric.routine);
}

template <class T>
SYMHEAP_INLINE T fetch_and_update(const HostCall& call, AtomicOp op, T* dest,
                                  std::common_type_t<T> value, int pe) {
  return update_on_host<true>(call, op, dest, value, pe);
}

template <class T>
SYMHEAP_INLINE void update(const HostCall& call, AtomicOp op, T* dest, std::common_type_t<T> value,
                           int pe) {
  update_on_host<false>(call, op, dest, value, pe);
}

// Likewise a test or a wait whose condition holds already.
template <class T>
SYMHEAP_INLINE bool holds_at_once(const HostCall& call, const T* ivar, int cmp, T target, T& seen) {
  if (!call.fabric.in_heap(Word{"", ivar, sizeof(T)}) || call.fabric.view.heap.gpu != nullptr ||
      !is_comparison(cmp))
    return false;
  seen = bit_cast<T>(load_relaxed(reinterpret_cast<const Bits<sizeof(T)>*>(ivar)));
  HostFabric::acquire();
  return satisfies(seen, cmp, target);
}

template <class T>
__attribute__((noinline)) int test_in_general(const T* ivar, int cmp, T target,
                                              const char* routine) {
  return test<HostCall>(host_call(routine), ivar, cmp, target);
}

template <class T>
__attribute__((noinline)) T wait_in_general(const T* ivar, int cmp, T target, const char* routine,
                                            const char* argument) {
  return wait_until<HostCall>(host_call(routine), argument, ivar, cmp, target);
}

// These take only the forwards' fresh calls, whose fabric holds nothing but the routine's name.
template <class T>
SYMHEAP_INLINE int test(HostCall&& call, const T* ivar, int cmp, T target) {
  T seen{};
  return holds_at_once(call, ivar, cmp, target, seen)
             ? 1
             : test_in_general(ivar, cmp, target, call.fabric.routine);
}

template <class T>
SYMHEAP_INLINE T wait_until(HostCall&& call, const char* argument, const T* ivar, int cmp,
                            T target) {
  T seen{};
  return holds_at_once(call, ivar, cmp, target, seen)
             ? seen
             : wait_in_general(ivar, cmp, target, call.fabric.routine, argument);
}

}  // namespace symheap::core

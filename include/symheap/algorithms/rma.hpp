// Puts, gets and signals. Every argument is checked before the first byte is written, and a group
// is synchronised on entry and on exit.
#pragma once

#include <symheap/base/constants.h>

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/call.hpp>

namespace symheap::core {

enum class Completion { kBlocking, kNonBlocking };

template <class C>
SYMHEAP_INLINE void put(const C& call, Completion completion, void* dest, const void* source,
                        std::size_t count, std::uint32_t element, int pe) {
  const auto to = call.array({"dest", dest, count, element}, pe, "source", source);
  call.group.sync();
  call.fabric.put(call.group, to, source, count * element);
  if (completion == Completion::kBlocking) call.fabric.settle();
  call.group.sync();
}

template <class C>
SYMHEAP_INLINE void get(const C& call, Completion completion, void* dest, const void* source,
                        std::size_t count, std::uint32_t element, int pe) {
  const auto from = call.array({"source", source, count, element}, pe, "dest", dest);
  call.group.sync();
  call.fabric.get(call.group, dest, from, count * element);
  if (completion == Completion::kBlocking) call.fabric.settle();
  call.group.sync();
}

// A long double is too wide for one access, and is copied instead.
template <class C, class T>
SYMHEAP_INLINE void put_value(const C& call, T* dest, T value, int pe) {
  if constexpr (sizeof(T) > sizeof(std::uint64_t)) {
    put(call, Completion::kBlocking, dest, &value, 1, sizeof(T), pe);
  } else {
    const auto to = call.word("dest", dest, pe);
    call.once([&] { call.fabric.store(to, bit_cast<Bits<sizeof(T)>>(value)); });
  }
}

template <class C, class T>
SYMHEAP_INLINE T get_value(const C& call, const T* source, int pe) {
  if constexpr (sizeof(T) > sizeof(std::uint64_t)) {
    T value{};
    get(call, Completion::kBlocking, &value, source, 1, sizeof(T), pe);
    return value;
  } else {
    const auto from = call.word("source", source, pe);
    return bit_cast<T>(call.once([&] { return call.fabric.template load<Bits<sizeof(T)>>(from); }));
  }
}

template <class C>
SYMHEAP_INLINE void put_signal(const C& call, void* dest, const void* source, std::size_t count,
                               std::uint32_t element, std::uint64_t* sig_addr, std::uint64_t signal,
                               int sig_op, int pe) {
  const auto to = call.array({"dest", dest, count, element}, pe, "source", source);
  const auto flag = call.word("sig_addr", sig_addr, pe);
  if (sig_op == SHMEM_SIGNAL_ADD) {
    call.fabric.require_atomics(call.pes.world_pe(pe));
  } else if (SYMHEAP_UNLIKELY(sig_op != SHMEM_SIGNAL_SET)) {
    call.fabric.fail({FaultKind::kSignalOperation, "sig_op", sig_op});
  }
  call.group.sync();
  call.fabric.put(call.group, to, source, count * element);
  call.group.sync_for_release();
  if (call.group.rank() == 0) {
    call.fabric.release();  // Orders the data before the signal; pairs with the waiter's acquire.
    if (sig_op == SHMEM_SIGNAL_SET) {
      call.fabric.store(flag, signal);
    } else {
      call.fabric.atomic(AtomicOp::kAdd, flag, signal);
    }
  }
  call.group.sync();
}

template <class C>
SYMHEAP_INLINE void fence(const C& call) {
  call.group.sync_for_release();
  if (call.group.rank() == 0) call.fabric.release();
  call.group.sync();
}

template <class C>
SYMHEAP_INLINE void quiet(const C& call) {
  call.group.sync_for_release();
  if (call.group.rank() == 0) call.fabric.quiet();
  call.group.sync();
}

}  // namespace symheap::core

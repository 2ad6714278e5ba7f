// Waits and tests on the caller's own symmetric memory. They poll with relaxed loads, and acquire
// once when the condition holds; that pairs with the writer's fence, quiet or signal.
#pragma once

#include <symheap/base/constants.h>

#include <cstdint>
#include <symheap/algorithms/call.hpp>

namespace symheap::core {

template <class C>
SYMHEAP_INLINE void check_comparison(const C& call, int cmp) {
  if (SYMHEAP_UNLIKELY(cmp < SHMEM_CMP_LT || cmp > SHMEM_CMP_GE)) {
    call.fabric.fail({FaultKind::kComparison, "cmp", cmp});
  }
}

template <class T>
SYMHEAP_INLINE bool satisfies(T value, int cmp, T target) {
  return (value < target && (cmp & SHMEM_CMP_LT) != 0) ||
         (value == target && (cmp & SHMEM_CMP_EQ) != 0) ||
         (value > target && (cmp & SHMEM_CMP_GT) != 0);
}

template <class T, class C, class Remote>
SYMHEAP_INLINE T peek(const C& call, const Remote& word) {
  return bit_cast<T>(call.fabric.template load<Bits<sizeof(T)>>(word));
}

// Returns the value that ended the wait.
template <class C, class T>
SYMHEAP_INLINE T wait_until(const C& call, const char* argument, const T* ivar, int cmp, T target) {
  const auto word = call.own_word(argument, ivar);
  check_comparison(call, cmp);
  return call.once([&] {
    T seen{};
    call.fabric.wait([&] { return satisfies(seen = peek<T>(call, word), cmp, target); });
    call.fabric.acquire();
    return seen;
  });
}

template <class C, class T>
SYMHEAP_INLINE int test(const C& call, const T* ivar, int cmp, T target) {
  const auto word = call.own_word("ivar", ivar);
  check_comparison(call, cmp);
  return call.once([&] {
    if (!satisfies(peek<T>(call, word), cmp, target)) {
      call.fabric.polled();
      return 0;
    }
    call.fabric.acquire();
    return 1;
  });
}

template <class C>
SYMHEAP_INLINE std::uint64_t signal_fetch(const C& call, const std::uint64_t* sig_addr) {
  const auto word = call.own_word("sig_addr", sig_addr);
  return call.once([&] {
    call.fabric.polled();
    const auto seen = peek<std::uint64_t>(call, word);
    call.fabric.acquire();
    return seen;
  });
}

}  // namespace symheap::core

// How the typed C++ API reaches the routines of each scope.
#pragma once

#include <shmemx.h>

#include <cstddef>
#include <symheap/algorithms/combine.hpp>

namespace symheap::core {

// Ends the job, naming the routine, the argument and the valid range.
[[noreturn]] SYMHEAP_EXPORT void fail_above_limit(const char* routine, const char* argument,
                                                  std::size_t value, std::size_t limit);

SYMHEAP_INLINE void require_within(const char* routine, const char* argument, std::size_t value,
                                   std::size_t limit) {
  if (value <= limit) return;
#if defined(SYMHEAP_GPU_PASS)
  device_call<Thread>(routine).fabric.fail(
      {FaultKind::kCount, argument, static_cast<std::int64_t>(value), limit});
#else
  fail_above_limit(routine, argument, value, limit);
#endif
}

#define SYMHEAP_DEFINE_SCOPE(Name, qualifier, prefix, suffix)                                      \
  struct Name {                                                                                    \
    qualifier static void put(void* dest, const void* source, std::size_t bytes, int pe) {         \
      prefix##putmem##suffix(dest, source, bytes, pe);                                             \
    }                                                                                              \
    qualifier static void get(void* dest, const void* source, std::size_t bytes, int pe) {         \
      prefix##getmem##suffix(dest, source, bytes, pe);                                             \
    }                                                                                              \
    qualifier static void barrier(shmem_team_t team) { prefix##team_sync##suffix(team); }          \
    template <Op kOp, class T>                                                                     \
    qualifier static void reduce(shmem_team_t team, T* dest, const T* source, std::size_t count) { \
      if constexpr (kOp == Op::kSum) prefix##sum_reduce##suffix(team, dest, source, count);        \
      if constexpr (kOp == Op::kProd) prefix##prod_reduce##suffix(team, dest, source, count);      \
      if constexpr (kOp == Op::kMax) prefix##max_reduce##suffix(team, dest, source, count);        \
      if constexpr (kOp == Op::kMin) prefix##min_reduce##suffix(team, dest, source, count);        \
      if constexpr (kOp == Op::kAnd) prefix##and_reduce##suffix(team, dest, source, count);        \
      if constexpr (kOp == Op::kOr) prefix##or_reduce##suffix(team, dest, source, count);          \
      if constexpr (kOp == Op::kXor) prefix##xor_reduce##suffix(team, dest, source, count);        \
    }                                                                                              \
  }

SYMHEAP_DEFINE_SCOPE(by_thread, SYMHEAP_INLINE, shmem_, );
#if defined(SYMHEAP_GPU_COMPILER)
SYMHEAP_DEFINE_SCOPE(by_wave, SYMHEAP_DEVICE_INLINE, shmemx_, _wave);
SYMHEAP_DEFINE_SCOPE(by_block, SYMHEAP_DEVICE_INLINE, shmemx_, _block);
#endif
#undef SYMHEAP_DEFINE_SCOPE

}  // namespace symheap::core

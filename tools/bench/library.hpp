// The library under test. The same rows are built against symheap and against its peers.
#pragma once

#if defined(BENCH_NVSHMEM)
#include <nvshmem.h>
#include <nvshmemx.h>
#define SHMEM(name) nvshmem_##name
#define SHMEM_WAVE(name) nvshmemx_##name##_warp
#define SHMEM_BLOCK(name) nvshmemx_##name##_block
#define SHMEM_STREAM(name) nvshmemx_##name##_on_stream
#define SHMEM_CONSTANT(name) NVSHMEM_##name
#define nvshmem_float_alltoalls declared_but_not_defined
#define nvshmem_signal_add(word, value, pe) nvshmemx_signal_op(word, value, NVSHMEM_SIGNAL_ADD, pe)
#define nvshmemx_signal_add_on_stream(word, value, pe, stream) \
  nvshmemx_signal_op_on_stream(word, value, NVSHMEM_SIGNAL_ADD, pe, stream)
#elif defined(BENCH_ROCSHMEM)
#include <rocshmem/rocshmem.hpp>
#define SHMEM(name) rocshmem_##name
#define SHMEM_WAVE(name) rocshmem_##name##_wave
#define SHMEM_BLOCK(name) rocshmem_##name##_wg
#define SHMEM_STREAM(name) rocshmem_##name##_on_stream
#define SHMEM_CONSTANT(name) ROCSHMEM_##name
#define rocshmem_float_sum_reduce_wg(...) \
  rocshmem_ctx_float_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, __VA_ARGS__)
#define rocshmem_signal_wait_until rocshmem_uint64_wait_until
namespace bench {
using namespace rocshmem;
}
#elif defined(BENCH_OPENMPI)
#include "openmpi.hpp"
#define SHMEM(name) shmem_##name
#define SHMEM_CONSTANT(name) SHMEM_##name
#else
#include <symheap/symheap.hpp>
#define SHMEM(name) shmem_##name
#define SHMEM_WAVE(name) shmemx_##name##_wave
#define SHMEM_BLOCK(name) shmemx_##name##_block
#define SHMEM_STREAM(name) shmemx_##name##_on_stream
#define SHMEM_CONSTANT(name) SHMEM_##name
#define shmem_float_sum_reducescatter shmemx_float_sum_reduce_scatter
#define shmemx_float_sum_reducescatter_wave shmemx_float_sum_reduce_scatter_wave
#define shmemx_float_sum_reducescatter_block shmemx_float_sum_reduce_scatter_block
#define shmemx_float_sum_reducescatter_on_stream shmemx_float_sum_reduce_scatter_on_stream
#define shmem_float_alltoallv shmemx_float_alltoallv
#define BENCH_SYMHEAP
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define BENCH_ANYWHERE __host__ __device__
#else
#define BENCH_ANYWHERE
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP__)
#define BENCH_NO_UNROLL _Pragma("unroll 1")
#else
#define BENCH_NO_UNROLL
#endif

namespace bench {

using Team = SHMEM(team_t);

inline Team copy_of_world(int pes) {
  Team team{};
  SHMEM(team_split_strided)(SHMEM_CONSTANT(TEAM_WORLD), 0, 1, pes, nullptr, 0, &team);
  return team;
}

#if defined(BENCH_SYMHEAP)
using Context = shmem_ctx_t;
inline Context new_context() {
  Context context{};
  shmem_ctx_create(0, &context);
  return context;
}

inline shmemx_heap_t heap = SHMEMX_HEAP_DEFAULT;
inline void* allocate(size_t bytes) {
  return heap == SHMEMX_HEAP_DEFAULT ? shmem_malloc(bytes) : shmemx_heap_malloc(heap, bytes);
}
inline void release(void* block) {
  heap == SHMEMX_HEAP_DEFAULT ? shmem_free(block)
                              : static_cast<void>(shmemx_heap_free(heap, block));
}
#else
using Context = void*;
inline Context new_context() { return nullptr; }

inline void* allocate(size_t bytes) { return SHMEM(malloc)(bytes); }
inline void release(void* block) { SHMEM(free)(block); }
#endif

}  // namespace bench

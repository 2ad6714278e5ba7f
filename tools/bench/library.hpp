// The library under test. The same rows are built against symheap and against its peers.
#pragma once

#if defined(BENCH_NVSHMEM)
#include <nvshmem.h>
#include <nvshmemx.h>
#define SHMEM(name) nvshmem_##name
#define SHMEM_WAVE(name) nvshmemx_##name##_warp
#define SHMEM_BLOCK(name) nvshmemx_##name##_block
#define SHMEM_CONSTANT(name) NVSHMEM_##name
#elif defined(BENCH_OPENMPI)
#include <shmem.h>
#define SHMEM(name) shmem_##name
#else
#include <shmemx.h>
#define SHMEM(name) shmem_##name
#define SHMEM_WAVE(name) shmemx_##name##_wave
#define SHMEM_BLOCK(name) shmemx_##name##_block
#define SHMEM_CONSTANT(name) SHMEM_##name
#define BENCH_SYMHEAP
#endif

namespace bench {

#if defined(BENCH_SYMHEAP)
inline shmemx_heap_t heap = SHMEMX_HEAP_DEFAULT;
inline void* allocate(size_t bytes) {
  return heap == SHMEMX_HEAP_DEFAULT ? shmem_malloc(bytes) : shmemx_heap_malloc(heap, bytes);
}
inline void release(void* block) {
  heap == SHMEMX_HEAP_DEFAULT ? shmem_free(block)
                              : static_cast<void>(shmemx_heap_free(heap, block));
}
#else
inline void* allocate(size_t bytes) { return SHMEM(malloc)(bytes); }
inline void release(void* block) { SHMEM(free)(block); }
#endif

}  // namespace bench

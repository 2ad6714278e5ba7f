// What the examples use of symheap, on NVSHMEM, so that one source can be timed on both.
#pragma once

#include <mpi.h>
#include <nvshmem.h>
#include <nvshmemx.h>

#define SHMEM_CMP_GE NVSHMEM_CMP_GE
#define SHMEM_SIGNAL_ADD NVSHMEM_SIGNAL_ADD
#define SHMEM_SIGNAL_SET NVSHMEM_SIGNAL_SET
#define SHMEM_TEAM_SHARED NVSHMEMX_TEAM_NODE
#define SHMEM_TEAM_WORLD NVSHMEM_TEAM_WORLD
#define shmem_barrier_all nvshmem_barrier_all
#define shmem_calloc nvshmem_calloc
#define shmem_get nvshmem_float_get
#define shmem_global_exit nvshmem_global_exit
#define shmem_malloc nvshmem_malloc
#define shmem_my_pe nvshmem_my_pe
#define shmem_n_pes nvshmem_n_pes
#define shmem_team_my_pe nvshmem_team_my_pe
#define shmem_ulonglong_atomic_xor nvshmem_ulonglong_atomic_xor
#define shmemx_barrier_all_on_stream nvshmemx_barrier_all_on_stream
#define shmemx_float_put_signal_block nvshmemx_float_put_signal_block
#define shmemx_quiet_on_stream nvshmemx_quiet_on_stream
#define shmemx_signal_wait_until_on_stream nvshmemx_signal_wait_until_on_stream
#define shmemx_uint16_put_signal_nbi_wave nvshmemx_uint16_put_signal_nbi_warp
#define shmemx_uint_put_signal_nbi_block nvshmemx_uint_put_signal_nbi_block

inline void shmem_init() {
  MPI_Init(nullptr, nullptr);
  MPI_Comm world = MPI_COMM_WORLD;
  nvshmemx_init_attr_t attr = NVSHMEMX_INIT_ATTR_INITIALIZER;
  attr.mpi_comm = &world;
  nvshmemx_init_attr(NVSHMEMX_INIT_WITH_MPI_COMM, &attr);
}

inline void shmem_finalize() {
  nvshmem_finalize();
  MPI_Finalize();
}

// On a static variable, in place, and outside the timed stretch.
inline void shmem_double_max_reduce(nvshmem_team_t /*world*/, double* dest,
                                    const double* /*source*/, int count) {
  MPI_Allreduce(MPI_IN_PLACE, dest, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

#if defined(__CUDACC__)
__device__ inline void shmemx_signal_wait_until_block(uint64_t* word, int cmp, uint64_t value) {
  if (threadIdx.x == 0) nvshmem_signal_wait_until(word, cmp, value);
  __syncthreads();
}

template <class Kernel>
int shmemx_max_blocks(Kernel* kernel, dim3 threads) {
  int blocks = 0;
  nvshmemx_collective_launch_query_gridsize(reinterpret_cast<const void*>(kernel), threads, nullptr,
                                            0, &blocks);
  return blocks;
}
#endif

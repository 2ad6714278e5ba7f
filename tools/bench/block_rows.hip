#include "kernel_rows.hpp"

namespace bench {
namespace {

struct OneBlock {
  __device__ static unsigned size() { return blockDim.x; }
  __device__ static bool leads() { return threadIdx.x == 0; }
  __device__ static void sync() { __syncthreads(); }
};

#define BENCH_BLOCK(name, ...) SHMEM_BLOCK(name)(__VA_ARGS__)

struct ByBlock : Led<OneBlock> {
  __device__ static void barrier() { SHMEM_BLOCK(barrier_all)(); }
  BENCH_OPERATIONS(BENCH_BLOCK)
};

}  // namespace

void run_block_rows(Sweep& sweep) {
  const unsigned odd = 33 + (sweep.harness().options().seed * 37 + 30) % 96 * 2;
  for (const unsigned threads : {odd, 256U, 1024U})
    run_in_kernels<OneBlock, ByBlock>(sweep, "block of " + std::to_string(threads), 1, threads,
                                      threads);
  run_in_kernels<OneBlock, ByBlock>(sweep, "1024 blocks", 1024, 256, 256);
#if defined(BENCH_SYMHEAP)
  run_in_kernels<OneBlock, Typed<symheap::by_block>>(sweep, "block of 256, C++", 1, 256, 256);
#endif
}

}  // namespace bench

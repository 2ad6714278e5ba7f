#include "kernel_rows.hpp"

namespace bench {
namespace {

struct OneWave {
  __device__ static unsigned size() { return warpSize; }
  __device__ static bool leads() { return threadIdx.x % size() == 0; }
  __device__ static void sync() {
#if defined(__CUDACC__)
    __syncwarp();
#endif
  }
};

#define BENCH_WAVE(name, ...) SHMEM_WAVE(name)(__VA_ARGS__)

struct ByWave : Led<OneWave> {
  __device__ static void barrier() { SHMEM_WAVE(barrier_all)(); }
  BENCH_OPERATIONS(BENCH_WAVE)
};

}  // namespace

void run_wave_rows(Sweep& sweep) {
  int lanes = 0;
  check(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
  run_in_kernels<OneWave, ByWave>(sweep, "wave", 1, lanes, lanes);
  run_in_kernels<OneWave, ByWave>(sweep, "1024 waves", 256, 4 * lanes, lanes);
}

}  // namespace bench

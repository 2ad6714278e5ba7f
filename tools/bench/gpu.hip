#include "gpu.hpp"

namespace bench {

bool select_gpu(int rank) {
  int gpus = 0;
  if (hipGetDeviceCount(&gpus) != hipSuccess || gpus == 0) return false;
  check(hipSetDevice(rank % gpus));
  check(hipFree(nullptr));
  return true;
}

double gpu_mebibytes_used() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(hipMemGetInfo(&free, &total));
  return static_cast<double>(total - free) / (1 << 20);
}

double gpu_seconds_of(const std::function<void()>& launch, bool meets) {
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
  check(hipEventCreate(&start));
  check(hipEventCreate(&stop));
  if (meets) SHMEM_STREAM(barrier_all)(nullptr);
  check(hipEventRecord(start, nullptr));
  launch();
  check(hipGetLastError());
  check(hipEventRecord(stop, nullptr));
  check(hipEventSynchronize(stop));
  float milliseconds = 0;
  check(hipEventElapsedTime(&milliseconds, start, stop));
  check(hipEventDestroy(start));
  check(hipEventDestroy(stop));
  return milliseconds * 1e-3;
}

void run_kernel_rows(Sweep& sweep) {
  if (sweep.harness().options().network)
    return run_network_kernel_rows(sweep.harness(), sweep.buffers());
  run_limit_rows(sweep.harness(), sweep.buffers());
  run_thread_rows(sweep);
  run_wave_rows(sweep);
  run_block_rows(sweep);
  run_stream_rows(sweep);
}

}  // namespace bench

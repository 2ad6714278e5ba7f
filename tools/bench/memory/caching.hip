// Free + allocate, with a thousand live blocks of 256 B to 512 KiB and a stream for each thread.
#include <array>
#include <random>
#include <symheap/caching_allocator.hpp>
#include <vector>

#include "support.hpp"

#if defined(SYMHEAP_HIP_ON_CUDA)
#include <cub/util_allocator.cuh>
#endif

namespace bench {
namespace {

template <class Allocator>
struct Cached {
  static Allocator& shared() {
    static Allocator allocator(2, 8, 19);
    return allocator;
  }
  static hipError_t allocate(void** block, std::size_t bytes, hipStream_t stream) {
    return shared().DeviceAllocate(block, bytes, stream);
  }
  static hipError_t free(void* block, hipStream_t /*stream*/) { return shared().DeviceFree(block); }
};

// With more than one stream, each request is for a random one of the thread's own.
template <class Way>
void free_and_allocate(benchmark::State& state) {
  if (!has_gpu(state)) return;
  std::vector<hipStream_t> streams(state.range(0));
  for (hipStream_t& stream : streams)
    check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  struct Step {
    std::uint32_t slot;
    std::uint32_t bytes;
    hipStream_t stream;
  };
  std::minstd_rand random(1 + state.thread_index());
  std::vector<Step> steps(1 << 14);
  std::array<std::pair<void*, hipStream_t>, 1000> live{};
  for (Step& step : steps) {
    step = {static_cast<std::uint32_t>(random() % live.size()), 256U << random() % 12,
            streams[random() % streams.size()]};
  }
  const auto replace = [&](const Step& step) {
    auto& [block, stream] = live[step.slot];
    if (block != nullptr) check(Way::free(block, stream));
    check(Way::allocate(&block, step.bytes, stream = step.stream));
  };
  for (const Step& step : steps) replace(step);
  std::size_t next = 0;
  while (state.KeepRunning()) replace(steps[next++ % steps.size()]);
  for (const auto& [block, stream] : live) check(Way::free(block, stream));
  for (hipStream_t stream : streams) check(hipStreamDestroy(stream));
}

// Times are for one pair of calls among all threads together.
void shapes(benchmark::internal::Benchmark* row) {
  row->ArgName("streams")->Arg(1)->Arg(8)->Threads(1)->Threads(4)->UseRealTime();
}

BENCHMARK(free_and_allocate<Cached<symheap::CachingDeviceAllocator>>)
    ->Name("caching/symheap")
    ->Apply(shapes);

#if defined(SYMHEAP_HIP_ON_CUDA)
struct StreamOrdered {
  static hipError_t allocate(void** block, std::size_t bytes, hipStream_t stream) {
    return cudaMallocAsync(block, bytes, stream);
  }
  static hipError_t free(void* block, hipStream_t stream) { return cudaFreeAsync(block, stream); }
};

BENCHMARK(free_and_allocate<Cached<cub::CachingDeviceAllocator>>)
    ->Name("caching/cub")
    ->Apply(shapes);
BENCHMARK(free_and_allocate<StreamOrdered>)->Name("caching/cudaMallocAsync")->Apply(shapes);
#endif

}  // namespace
}  // namespace bench

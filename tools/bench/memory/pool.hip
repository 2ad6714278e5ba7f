// Malloc and free inside kernels, beside CUDA's own. Every row checks its blocks afterwards.
#include <symheap/mirrored_buffer.hpp>
#include <symheap/pool.hpp>

#include "support.hpp"

namespace bench {
namespace {

constexpr unsigned kMillion = 1U << 20;
constexpr unsigned kThreadsInBlock = 256;
constexpr unsigned kRounds = 4;

// With `bytes` zero, sizes are spread over the powers of two from 16 B to 4 KiB.
__device__ std::size_t size_for(unsigned bytes, unsigned seed) {
  seed *= 0x9e3779b1U;
  seed = (seed ^ seed >> 15) * 0x85ebca6bU;
  const unsigned least = 16U << (seed >> 29);
  return bytes != 0 ? bytes : least + (seed >> 8) % least;
}

enum Phase : std::uint8_t { kMalloc, kFree, kChurn, kMark, kCheck };

template <Phase kPhase, class Heap>
__global__ void step(Heap heap, void** blocks, unsigned bytes, unsigned* errors) {
  const unsigned me = symheap::core::Grid::rank();
  if constexpr (kPhase == kMalloc) blocks[me] = heap.malloc(size_for(bytes, me));
  if constexpr (kPhase == kFree) heap.free(blocks[me]);
  for (unsigned round = 1; kPhase == kChurn && round <= kRounds; ++round) {
    heap.free(blocks[me]);
    blocks[me] = heap.malloc(size_for(bytes, me + round * kMillion));
  }
  auto* block = static_cast<unsigned*>(kPhase >= kMark ? blocks[me] : nullptr);
  if (kPhase == kMark && block != nullptr) *block = me;
  if (kPhase == kCheck && (block == nullptr || *block != me)) atomicAdd(errors, 1);
}

template <class Heap>
void time_phase(benchmark::State& state, Phase timed, Heap heap, unsigned threads) {
  const symheap::MirroredBuffer<void*> blocks(threads);
  symheap::MirroredBuffer<unsigned> errors(1);
  hipEvent_t start{};
  hipEvent_t stop{};
  check(hipEventCreate(&start));
  check(hipEventCreate(&stop));
  const auto launch = [&](Phase phase, auto* kernel) {
    if (phase == timed) check(hipEventRecord(start, nullptr));
    kernel<<<threads / kThreadsInBlock, kThreadsInBlock>>>(heap, blocks.device(), state.range(0),
                                                           errors.device());
    if (phase == timed) check(hipEventRecord(stop, nullptr));
  };
  const auto cycle = [&] {
    launch(kMalloc, step<kMalloc, Heap>);
    if (timed == kChurn) launch(kChurn, step<kChurn, Heap>);
    launch(kMark, step<kMark, Heap>);
    launch(kCheck, step<kCheck, Heap>);
    launch(kFree, step<kFree, Heap>);
    errors.download();
    float milliseconds = 0;
    check(hipEventElapsedTime(&milliseconds, start, stop));
    return milliseconds * 1e-3;
  };
  if (state.max_iterations > 1) cycle();
  while (state.KeepRunning()) state.SetIterationTime(cycle());
  if (*errors.host() != 0) state.SkipWithError("a block was null, or not its thread's alone");
  state.SetItemsProcessed(state.iterations() * threads * (timed == kChurn ? kRounds : 1));
  check(hipEventDestroy(start));
  check(hipEventDestroy(stop));
}

void pool(benchmark::State& state, Phase timed) {
  if (!has_gpu(state)) return;
  static const symheap::Session session;
  const symheap::TeamHeap heap(SHMEM_TEAM_WORLD, {std::size_t{16} << 30, 0, 0});
  const symheap::Pool blocks(state.range(1) << 20, heap);
  time_phase<symheap::PoolView>(state, timed, blocks, state.range(2));
}

void mixed(benchmark::internal::Benchmark* row) {
  row->ArgNames({"bytes", "MiB", "threads"})->UseManualTime()->Unit(benchmark::kMicrosecond);
  row->Args({0, 8192, kMillion});
}

void common(benchmark::internal::Benchmark* row) {
  row->Apply(mixed);
  for (const int bytes : {16, 256, 4096}) row->Args({bytes, 8192, kMillion});
}

// Also pools with a quarter to spare, sizes between the classes, runs of pages, and few threads.
void ours(benchmark::internal::Benchmark* row) {
  row->Apply(common)->Iterations(20);
  row->Args({16, 20, kMillion})->Args({256, 320, kMillion})->Args({0, 1536, kMillion});
  row->Args({1100, 8192, kMillion})->Args({200'000, 8192, 16384})->Args({256, 8192, 256});
}

BENCHMARK_CAPTURE(pool, malloc, kMalloc)->Apply(ours);
BENCHMARK_CAPTURE(pool, free, kFree)->Apply(ours);
BENCHMARK_CAPTURE(pool, free_and_malloc, kChurn)->Apply(ours);

#if defined(SYMHEAP_HIP_ON_CUDA)
struct VendorHeap {
  __device__ static void* malloc(std::size_t bytes) { return ::malloc(bytes); }
  __device__ static void free(void* block) { ::free(block); }
};

void vendor(benchmark::State& state, Phase timed) {
  if (!has_gpu(state)) return;
  static const hipError_t sized = cudaDeviceSetLimit(cudaLimitMallocHeapSize, std::size_t{8} << 30);
  check(sized);
  time_phase(state, timed, VendorHeap{}, state.range(2));
}

BENCHMARK_CAPTURE(vendor, malloc, kMalloc)->Apply(common)->Iterations(1);
BENCHMARK_CAPTURE(vendor, free_and_malloc, kChurn)->Apply(mixed)->Iterations(1);
#endif

}  // namespace
}  // namespace bench

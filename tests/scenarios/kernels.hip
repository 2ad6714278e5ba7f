// Binding a GPU, and kernels that go wrong.
#include <unistd.h>

#include <symheap/pool.hpp>

#include "port/hip.hpp"
#include "scenarios/scenario.hpp"
#include "support/symmetric.hpp"

namespace symheap::test {
namespace {

__global__ void put_to(long* dest, std::size_t nelems, int pe) {
  const long value = shmem_my_pe();
  shmem_long_put(dest, &value, nelems, pe);
}

__global__ void meet() { shmemx_barrier_all_block(); }

// A program that aborts at the first failed call must not lose the message.
void put_or_abort(long* dest, std::size_t nelems, int pe) {
  put_to<<<2, 64>>>(dest, nelems, pe);
  if (hipDeviceSynchronize() != hipSuccess) _exit(3);
}

void pass_round_the_ring() {
  const Symmetric<long> inbox(1);
  put_or_abort(inbox.get(), 1, right_pe());
  shmem_barrier_all();
  REQUIRE(inbox.values()[0] == left_pe());
}

long* start() {
  shmem_init();
  return static_cast<long*>(shmem_malloc(1024));
}

SCENARIO(picks_no_gpu) {
  shmem_init();
#if defined(SYMHEAP_HIP_ON_CUDA)
  REQUIRE(heap_stats().base == nullptr);
#endif
  pass_round_the_ring();
}

SCENARIO(picks_gpu_before_init) {
  for (int cycle = 0; cycle < 2; ++cycle) {
    REQUIRE(hipSetDevice(0) == hipSuccess);
    shmem_init();
    meet<<<1, 32>>>();
    pass_round_the_ring();
    shmem_finalize();
  }
}

// With two GPUs, the heap that the barrier has bound must move.
SCENARIO(picks_gpu_after_a_barrier) {
  shmem_init();
  shmem_barrier_all();
  meet<<<1, 32>>>();
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
  int gpus = 0;
  REQUIRE(hipGetDeviceCount(&gpus) == hipSuccess && hipSetDevice(gpus - 1) == hipSuccess);
  hipPointerAttribute_t where{};
  REQUIRE(hipPointerGetAttributes(&where, Symmetric<int>(1).get()) == hipSuccess);
  REQUIRE(where.device == gpus - 1);
  pass_round_the_ring();
}

SCENARIO(names_its_gpu) {
  shmemx_init_attr_t attr{nullptr, 0, SHMEMX_MEMORY_GPU_FIXED, 99};
  REQUIRE(shmemx_init_attr(SHMEMX_INIT_DEVICE, &attr) != 0);
  attr.device = 0;
  REQUIRE(shmemx_init_attr(SHMEMX_INIT_DEVICE | SHMEMX_INIT_MEMORY, &attr) == 0);
  REQUIRE(heap_stats().committed == std::size_t{1} << 30);
  pass_round_the_ring();
}

// The GPU has room for the request once, so one PE gets it and the other does not.
SCENARIO(gpu_runs_out) {
  start();
  std::size_t free = 0;
  std::size_t total = 0;
  REQUIRE(hipMemGetInfo(&free, &total) == hipSuccess);
  REQUIRE(shmem_malloc(total / 10 * 6) == nullptr);
  REQUIRE(Symmetric<char>(total / 4).get() != nullptr);
  pass_round_the_ring();
}

std::size_t free_gpu_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  shmem_barrier_all();
  REQUIRE(hipMemGetInfo(&free, &total) == hipSuccess);
  shmem_barrier_all();
  return free;
}

SCENARIO(trim_gives_8_gib_back) {
  constexpr std::size_t kGiB = std::size_t{1} << 30;
  start();
  const std::size_t before = free_gpu_memory();
  auto* large = static_cast<long*>(shmem_malloc(8 * kGiB));
  const Symmetric<long> above(1);
  put_or_abort(large + kGiB - 1, 1, right_pe());
  REQUIRE(free_gpu_memory() < before - 7 * kGiB);
  shmem_free(large);
  REQUIRE(shmemx_heap_trim(SHMEMX_HEAP_DEFAULT) > 8 * kGiB - kGiB / 128);
  REQUIRE(free_gpu_memory() > before - kGiB / 64);
  put_or_abort(above.get(), 1, right_pe());
  put_or_abort(static_cast<long*>(shmem_malloc(kGiB)) + kGiB / 8 - 1, 1, right_pe());
}

// Only the first PE has a buffer, and the job has made no allocation before.
SCENARIO(gpu_heap_of_a_small_team) {
  shmem_init();
  const Subteam first(Team(), 0, 1, 1);
  const TeamHeap heap(first.handle());
  const Array<long> mine(1, heap);
  if (first.includes_me()) put_or_abort(mine.data(), 1, 0);
}

SCENARIO(gpu_heap_beside_a_host_heap) {
  long* on_host = start();
  const Subteam first(Team(), 0, 1, 1);
  const shmemx_heap_config_t config{0, SHMEMX_MEMORY_GPU, 0};
  shmemx_heap_t refused{};
  REQUIRE(shmemx_heap_create(first.handle(), &config, &refused) == 1);
  const TeamHeap heap(SHMEM_TEAM_WORLD, config);
  const Array<long> on_gpu(1, heap);
  put_or_abort(on_gpu.data(), 1, right_pe());
  meet<<<1, 32>>>();
  shmem_barrier_all();
  shmem_long_max_reduce(SHMEM_TEAM_WORLD, on_host, on_gpu.data(), 1);
  REQUIRE(*on_host == shmem_n_pes() - 1);
  REQUIRE(TeamHeap(first.handle(), config) != SHMEMX_HEAP_INVALID || !first.includes_me());
}

SCENARIO(kernel_given_a_host_team_heap) {
  start();
  const TeamHeap heap(SHMEM_TEAM_WORLD, {0, SHMEMX_MEMORY_HOST, 0});
  put_or_abort(Array<long>(1, heap).data(), 1, 0);
}

SCENARIO(kernel_pe_outside_the_heaps_team) {
  start();
  const Subteam first(Team(), 0, 1, 1);
  const TeamHeap heap(first.handle());
  if (first.includes_me()) put_or_abort(Array<long>(1, heap).data(), 1, 1);
  shmem_barrier_all();
}

__global__ void free_twice(PoolView pool, long* went_on) {
  void* block = pool.malloc(64);
  *went_on = pool.free(block) && !pool.free(block) && !pool.free(went_on) &&
             pool.malloc(pool.capacity()) != nullptr;
}

SCENARIO(kernel_frees_twice) {
  long* went_on = start();
  const Pool pool(1);
  free_twice<<<1, 1>>>(pool, went_on);
  REQUIRE(hipDeviceSynchronize() == hipSuccess && shmem_long_g(went_on, 0) == 1);
}

SCENARIO(host_uses_a_gpu_pool) {
  start();
  static_cast<void>(Pool(1).malloc(1));
}

hipStream_t capturing_stream() {
  hipStream_t stream{};
  REQUIRE(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking) == hipSuccess);
  REQUIRE(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal) == hipSuccess);
  return stream;
}

SCENARIO(first_stream_call_is_captured) {
  long* value = start();
  shmem_long_p(value, 3, shmem_my_pe());
  hipStream_t stream = capturing_stream();
  shmemx_long_sum_reduce_on_stream(SHMEM_TEAM_WORLD, value, value, 1, stream);
  hipGraph_t graph{};
  hipGraphExec_t executable{};
  REQUIRE(hipStreamEndCapture(stream, &graph) == hipSuccess);
  REQUIRE(hipGraphInstantiateWithFlags(&executable, graph, 0) == hipSuccess);
  REQUIRE(hipGraphLaunch(executable, stream) == hipSuccess &&
          hipStreamSynchronize(stream) == hipSuccess);
  REQUIRE(shmem_long_g(value, shmem_my_pe()) == 3L * shmem_n_pes());
}

SCENARIO(allocates_during_capture) {
  start();
  capturing_stream();
  shmem_malloc(8);
}

SCENARIO(stream_given_a_global) {
  static long global;
  shmemx_long_put_on_stream(&global, start(), 1, 0, nullptr);
}

__global__ void broadcast_from(long* values, int root) {
  shmemx_long_broadcast_block(SHMEM_TEAM_WORLD, values, values, 1, root);
}

SCENARIO(kernel_bad_root) {
  broadcast_from<<<1, 64>>>(start(), 2);
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
}

SCENARIO(kernel_before_binding) { put_or_abort(nullptr, 1, 0); }
SCENARIO(kernel_puts) { put_or_abort(start(), 1, 0); }
SCENARIO(kernel_bad_pe) { put_or_abort(start(), 1, -4); }
SCENARIO(kernel_bad_length) { put_or_abort(start(), std::size_t{1} << 40, 0); }
SCENARIO(kernel_bad_address) { put_or_abort(start() - 1, 1, 0); }

}  // namespace
}  // namespace symheap::test

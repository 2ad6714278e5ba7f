// Kernels and streams on teams' heaps. The whole suite also runs on a heap of the world.
#include <gmock/gmock.h>

#include <symheap/mirrored_buffer.hpp>
#include <symheap/symheap.hpp>

#include "gpu/support.hpp"

namespace symheap::test {
namespace {

using testing::Each;

__global__ void sum_and_ask(Team team, View<int> dest, View<int> source, int* reachable) {
  reduce(team, dest, source, by_block{});
  for (int pe = 0; threadIdx.x == 0 && pe < shmem_n_pes(); ++pe)
    *reachable += shmem_addr_accessible(dest.data(), pe);
}

TEST(KernelTeamHeap, DisjointTeamsReduceFromTheDefaultHeapIntoTheirOwn) {
  const int parity = shmem_my_pe() % 2;
  const Subteam half(Team(), parity, 2, (shmem_n_pes() + 1 - parity) / 2);
  const Symmetric<int> source(100'000);
  const Symmetric<int> reachable(1);
  write(source.get(), std::vector<int>(100'000, 1));
  for (int cycle = 0; cycle < 2 + parity; ++cycle) {
    const TeamHeap heap(half.handle(), {std::size_t{1} << 24, 0, 0});
    const Array<int> dest(100'000, heap);
    write(reachable.get(), {0});
    sum_and_ask<<<1, 256>>>(half, dest, {source.get(), dest.size()}, reachable.get());
    shmemx_int_sum_reduce_on_stream(half.handle(), dest.data(), dest.data(), dest.size(), nullptr);
    finish_kernels();
    EXPECT_THAT(read(dest.data(), dest.size()), Each(half.size() * half.size()));
    EXPECT_EQ(reachable.values()[0], half.size());
  }
}

__global__ void put_when_told(std::uint64_t* address, int* started, int pe) {
  core::store_relaxed(started, 1);
  shmem_int_p(reinterpret_cast<int*>(shmem_signal_wait_until(address, SHMEM_CMP_NE, 0)), 42, pe);
}

TEST(KernelTeamHeap, ARunningKernelFollowsGrowthWhileAnotherHeapIsMade) {
  const TeamHeap heap(SHMEM_TEAM_WORLD, {std::size_t{1} << 26, 0, 0});
  const Array<std::uint64_t> address(1, heap);
  const Pinned<int> started;
  put_when_told<<<1, 1>>>(address.data(), started.get(), right_pe());
  while (core::load_relaxed(started.get()) == 0) {
  }
  const TeamHeap later(SHMEM_TEAM_WORLD, {std::size_t{1} << 20, 0, 0});
  const Array<int> inbox(std::size_t{1} << 23, heap);
  shmem_uint64_p(address.data(), reinterpret_cast<std::uintptr_t>(inbox.end() - 1), shmem_my_pe());
  finish_kernels();
  shmem_barrier_all();
  EXPECT_EQ(read(inbox.end() - 1, 1)[0], 42);
}

TEST(KernelTeamHeap, TooManyFailOnAllAndTheLastOneWorks) {
  const shmemx_heap_config_t small{1, 0, 0};
  std::vector<shmemx_heap_t> heaps;
  for (shmemx_heap_t heap{}; shmemx_heap_create(SHMEM_TEAM_WORLD, &small, &heap) == 0;)
    heaps.push_back(heap);
  ASSERT_EQ(heaps.size(), heap_under_test == SHMEMX_HEAP_DEFAULT ? 32 : 31);
  for (shmemx_heap_t heap : {heaps.front(), heaps.back()}) {
    const Array<int> inbox(1, heap);
    shmemx_int_p_on_stream(inbox.data(), 1 + shmem_my_pe(), right_pe(), nullptr);
    finish_kernels();
    shmem_barrier_all();
    EXPECT_EQ(read(inbox.data(), 1)[0], 1 + left_pe());
  }
  for (shmemx_heap_t heap : heaps) shmemx_heap_destroy(heap);
}

TEST(KernelTeamHeap, OwnersLetGoWhileAKernelWaits) {
  const TeamHeap heap(SHMEM_TEAM_WORLD, {std::size_t{1} << 24, 0, 0});
  const Array<std::uint64_t> go(1, heap);
  {
    const Array<int> array(1000, heap);
    const MirroredBuffer<int> mirror(1000, heap);
    shmemx_signal_wait_until_on_stream(go.data(), SHMEM_CMP_EQ, 1, nullptr);
  }
  shmem_barrier_all();
  shmem_uint64_p(go.data(), 1, right_pe());
  shmemx_heap_trim(heap);
  EXPECT_EQ(heap_stats(heap).used, 512);
}

}  // namespace
}  // namespace symheap::test

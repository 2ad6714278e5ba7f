// A mirror whose device side is symmetric, on whichever memory the environment selects.
#include <gmock/gmock.h>

#include <symheap/heap.hpp>
#include <symheap/mirrored_buffer.hpp>

#include "support/symmetric.hpp"

extern "C" int mirror_round_trip_in_c(shmemx_heap_t heap);

namespace symheap::test {
namespace {

using testing::ElementsAre;

TEST(Mirror, PeersReachItsDeviceSide) {
  const TeamHeap heap(SHMEM_TEAM_WORLD, {1 << 20, 0, 0});
  MirroredBuffer<int> mirror(5, heap);
  mirror.fill(7, 3);
  mirror.host()[0] = mirror.host()[1] = shmem_my_pe() + 1;
  mirror.upload(1, 1);
  shmem_barrier_all();
  shmem_int_p(mirror.device() + 2, shmem_int_g(mirror.device() + 1, left_pe()), shmem_my_pe());
  shmem_barrier_all();
  mirror.download();
  EXPECT_THAT(std::vector(mirror.host(), mirror.host() + 5),
              ElementsAre(0, shmem_my_pe() + 1, left_pe() + 1, 7, 7));
}

TEST(Mirror, BadRangesAndADestroyedHeapAreRefused) {
  std::optional<TeamHeap> heap(std::in_place, SHMEM_TEAM_WORLD,
                               shmemx_heap_config_t{1 << 20, 0, 0});
  MirroredBuffer<int> mirror(5, *heap);
  EXPECT_THROW(MirroredBuffer<int>(SIZE_MAX / 2, *heap), OutOfMemory);
  EXPECT_THROW(mirror.upload(6), std::out_of_range);
  EXPECT_THROW(mirror.download(2, SIZE_MAX - 1), std::out_of_range);
  EXPECT_THROW(mirror.fill(1, 3, 3), std::out_of_range);
  mirror.upload(5);
  heap.reset();
  EXPECT_THAT([&] { mirror.upload(); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("destroyed")));
}

TEST(Mirror, WorksFromC) {
  const TeamHeap heap(SHMEM_TEAM_WORLD, {1 << 20, 0, 0});
  EXPECT_EQ(mirror_round_trip_in_c(heap), 0) << "is the line that failed";
  shmemx_heap_trim(heap);
  EXPECT_EQ(heap_stats(heap).used, 0);
}

}  // namespace
}  // namespace symheap::test

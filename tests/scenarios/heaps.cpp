// Teams' heaps and their owners, at the edges of a job.
#include <optional>
#include <symheap/pool.hpp>

#include "scenarios/scenario.hpp"
#include "support/symmetric.hpp"

namespace symheap::test {
namespace {

SCENARIO(owners_outlive_the_job) {
  static std::optional<Array<int>> until_exit;
  shmem_init();
  const Subteam team(Team(), 0, 1, shmem_n_pes());
  const TeamHeap heap(team.handle());
  const Array<int> on_team_heap(1, heap);
  std::optional<Array<int>> old(1);
  shmem_finalize();

  shmem_init();
  until_exit.emplace(1);
  old.reset();  // The new block may well have its address.
  const Array<int> next(1);
  REQUIRE(next.data() != until_exit->data());
  shmem_finalize();
}

SCENARIO(places_by_the_setting) {
  shmem_init();
  const TeamHeap heap(SHMEM_TEAM_WORLD);
  const Array<char> first(3000);
  const Array<char> second(3000, heap);
  REQUIRE(heap_stats().used == 4096 && heap_stats(heap).used == 4096);
}

SCENARIO(heap_mistakes_are_survived) {
  shmem_init();
  const TeamHeap heap(SHMEM_TEAM_WORLD, {4096, 0, 0});
  void* block = shmemx_heap_malloc(heap, 8);
  REQUIRE(shmemx_heap_malloc(heap, 4096) == nullptr);
  REQUIRE(shmemx_heap_free(heap, &block) == 1);
  shmemx_heap_free(heap, block);
  REQUIRE(shmemx_heap_free(heap, block) == 1);

  const Pool pool(1);
  block = pool.malloc(100);
  REQUIRE(pool.used() == pool.capacity() && pool.from_peer(block, 0) == block);
  REQUIRE(pool.free(block) && !pool.free(block) && !pool.free(&block) && pool.free(nullptr));
  REQUIRE(pool.malloc(pool.capacity()) == pool.at(0));
}

SCENARIO(configs_differ) {
  shmem_init();
  const shmemx_heap_config_t config{0, 0, shmem_my_pe() + 1};
  shmemx_heap_t heap{};
  REQUIRE(shmemx_heap_create(SHMEM_TEAM_WORLD, &config, &heap) == 1);
}

SCENARIO(heaps_differ) {
  shmem_init();
  const TeamHeap heap(SHMEM_TEAM_WORLD);
  shmem_free(shmem_malloc(8));
  shmemx_heap_malloc(shmem_my_pe() == 0 ? heap : SHMEMX_HEAP_DEFAULT, 8);
}

SCENARIO(batches_differ) {
  shmem_init();
  shmem_free(shmem_malloc(8));
  const std::size_t sizes[] = {8, 16, 8};
  void* blocks[2];
  shmemx_heap_malloc_many(SHMEMX_HEAP_DEFAULT, 2, sizes + shmem_my_pe(), blocks);
}

SCENARIO(pe_outside_the_heaps_team) {
  shmem_init();
  const Subteam first(Team(), 0, 1, 1);
  const TeamHeap heap(first.handle());
  const Array<int> mine(1, heap);
  if (first.includes_me()) shmem_int_sum_reduce(SHMEM_TEAM_WORLD, mine.data(), mine.data(), 1);
  shmem_barrier_all();
}

SCENARIO(destroyed_heap) {
  shmem_init();
  const shmemx_heap_t gone = TeamHeap(SHMEM_TEAM_WORLD);
  const TeamHeap next(SHMEM_TEAM_WORLD);
  shmemx_heap_malloc(gone, 8);
}

}  // namespace
}  // namespace symheap::test

// Making and freeing blocks, heaps and teams.
#include <random>

#include "sweep.hpp"

namespace bench {
namespace {

struct Timer {
  Harness& h;
  const char* part;

  template <class Step>
  void operator()(const std::string& row, const Step& step) const {
    h.time({part, row}, [&](int repeats) {
      return seconds_of([&] {
        for (int i = 0; i < repeats; ++i) step();
      });
    });
  }
};

// Every other block is freed first, so that the live ones have as many holes between them.
void allocation(const Timer& timer, std::size_t live) {
  Harness& h = timer.h;
  const std::string row = "malloc + free, " + std::to_string(live) + " live blocks";
  if (!h.wants(row)) return;
  std::vector<void*> blocks(live == 0 ? 0 : 2 * static_cast<std::size_t>(h.repeats(live)));
  for (void*& block : blocks) block = allocate(64);
  for (std::size_t i = 0; i < blocks.size(); i += 2) release(blocks[i]);
  std::minstd_rand random(1);  // All PEs need equal sizes.
  timer(row, [&] {
    void* block = allocate(1 + random() % 4096);
    h.verify(row, block != nullptr);
    release(block);
  });
  for (std::size_t i = 1; i < blocks.size(); i += 2) release(blocks[i]);
}

#if defined(BENCH_SYMHEAP)
void heap_calls(const Timer& timer) {
  const Harness& h = timer.h;
  timer("malloc + release", [] { shmemx_heap_release(heap, allocate(4096)); });
  timer("malloc_max + free", [&] { release(shmemx_heap_malloc_max(heap, 64 + h.me(), nullptr)); });
  const std::vector<std::size_t> sizes(100, 4096);
  std::vector<void*> blocks(sizes.size());
  timer("malloc_many + release, 100 blocks", [&] {
    h.verify("malloc_many",
             shmemx_heap_malloc_many(heap, sizes.size(), sizes.data(), blocks.data()) == 0);
    for (void* block : blocks) shmemx_heap_release(heap, block);
  });
  timer("malloc + free + trim, 256 MiB", [] {
    release(allocate(std::size_t{256} << 20));
    shmemx_heap_trim(heap);
  });
  timer("heap create + destroy", [&] {
    shmemx_heap_t made{};
    h.verify("heap create", shmemx_heap_create(SHMEM_TEAM_WORLD, nullptr, &made) == 0);
    shmemx_heap_destroy(made);
  });
}
#endif

}  // namespace

void run_allocation_rows(Harness& h, const char* part) {
  const Timer timer{h, part};
  allocation(timer, 0);
  allocation(timer, 10'000);
#if !defined(BENCH_OPENMPI)
  timer("team split + destroy", [&] { SHMEM(team_destroy)(copy_of_world(h.pes())); });
#endif
#if defined(BENCH_SYMHEAP)
  allocation(timer, 1'000'000);  // The peers' cost grows with the holes.
  heap_calls(timer);
#endif
}

}  // namespace bench

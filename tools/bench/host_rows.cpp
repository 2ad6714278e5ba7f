// Calls from the host.
#include <numeric>
#include <random>

#include "harness.hpp"
#include "library.hpp"

namespace bench {
namespace {

template <class Step>
void time_steps(Harness& h, const std::string& row, std::size_t full, const Step& step) {
  if (!h.wants(row)) return;
  const int repeats = h.repeats(full);
  h.measure(row, kMicroseconds, repeats, [&] {
    return seconds_of([&] {
      for (int i = 0; i < repeats; ++i) step(i);
    });
  });
}

// Every other block is freed first, so that the live ones have as many holes between them.
void allocation(Harness& h, std::size_t live) {
  const std::string row = "host malloc + free, " + std::to_string(live) + " live blocks";
  if (!h.wants(row)) return;
  std::vector<void*> blocks(live == 0 ? 0 : 2 * static_cast<std::size_t>(h.repeats(live)));
  for (void*& block : blocks) block = allocate(64);
  for (std::size_t i = 0; i < blocks.size(); i += 2) release(blocks[i]);
  std::minstd_rand random(1);  // All PEs need equal sizes.
  time_steps(h, row, 2000, [&](int) {
    void* block = allocate(1 + random() % 4096);
    h.verify(row, block != nullptr);
    release(block);
  });
  for (std::size_t i = 1; i < blocks.size(); i += 2) release(blocks[i]);
}

#if defined(BENCH_SYMHEAP)
void heap_calls(Harness& h) {
  time_steps(h, "host malloc + release", 2000,
             [](int) { shmemx_heap_release(heap, allocate(4096)); });
  time_steps(h, "host malloc_max + free", 2000,
             [&](int) { release(shmemx_heap_malloc_max(heap, 64 + h.me(), nullptr)); });
  const std::vector<std::size_t> sizes(100, 4096);
  std::vector<void*> blocks(sizes.size());
  time_steps(h, "host malloc_many + release, 100 blocks", 200, [&](int) {
    h.verify("malloc_many",
             shmemx_heap_malloc_many(heap, sizes.size(), sizes.data(), blocks.data()) == 0);
    for (void* block : blocks) shmemx_heap_release(heap, block);
  });
  time_steps(h, "host malloc + free + trim, 256 MiB", 2, [](int) {
    release(allocate(std::size_t{256} << 20));
    shmemx_heap_trim(heap);
  });
  time_steps(h, "host heap create + destroy", 4, [&](int) {
    shmemx_heap_t made{};
    h.verify("heap create", shmemx_heap_create(SHMEM_TEAM_WORLD, nullptr, &made) == 0);
    shmemx_heap_destroy(made);
  });
}
#endif

void transfers(Harness& h, const std::string& label, void* remote, std::size_t bytes,
               std::size_t full) {
  std::vector<long> mine(bytes / sizeof(long));
  std::iota(mine.begin(), mine.end(), h.me());
  std::vector<long> fetched(mine.size());
  const int right = h.right();
  SHMEM(putmem)(remote, mine.data(), bytes, right);
  time_steps(h, "host put + quiet, " + label, full, [&](int i) {
    mine[0] = i;
    SHMEM(putmem)(remote, mine.data(), bytes, right);
    SHMEM(quiet)();
  });
  SHMEM(quiet)();
  const auto get = [&](int) { SHMEM(getmem)(fetched.data(), remote, bytes, right); };
  time_steps(h, "host get, " + label, full, get);
  get(0);
  h.verify("host put and get", fetched == mine);
  SHMEM(barrier_all)();
}

[[maybe_unused]] void atomics(Harness& h, long* word, bool gpu_heap) {
  const int right = h.right();
  long last = SHMEM(long_g)(word, right) - 1;
  bool consecutive = true;
  const auto note = [&](long seen) { consecutive &= seen == ++last; };
  time_steps(h, "host fetch-add", gpu_heap ? 500 : 200'000,
             [&](int) { note(SHMEM(long_atomic_fetch_add)(word, 1, right)); });
  if (auto* mapped = static_cast<long*>(SHMEM(ptr)(word, right)); mapped != nullptr && !gpu_heap) {
    time_steps(h, "limit: fetch-add with no library", 200'000,
               [&](int) { note(__atomic_fetch_add(mapped, 1, __ATOMIC_SEQ_CST)); });
  }
  h.verify("host fetch-add", consecutive);
}

void sums(Harness& h, std::size_t bytes, std::size_t full) {
  const std::string row = "host sum, " + size_label(bytes);
  if (!h.wants(row)) return;
  const std::size_t count = bytes / sizeof(float);
  auto* source = static_cast<float*>(allocate(3 * bytes + 1024));
  float* dest = source + count;
  std::vector<float> values(count, static_cast<float>(h.me() + 1));
  SHMEM(putmem)(source, values.data(), bytes, h.me());
  SHMEM(barrier_all)();
  time_steps(h, row, full, [&]([[maybe_unused]] int i) {
#if defined(BENCH_OPENMPI)  // It has no teams.
    static long sync[2][SHMEM_REDUCE_SYNC_SIZE];
    shmem_float_sum_to_all(dest, source, static_cast<int>(count), 0, 0, h.pes(), dest + count,
                           sync[i % 2]);
#else
    SHMEM(float_sum_reduce)(SHMEM_CONSTANT(TEAM_WORLD), dest, source, count);
#endif
  });
  SHMEM(getmem)(values.data(), dest, bytes, h.me());
  h.verify(row,
           values == std::vector<float>(count, static_cast<float>(h.pes() * (h.pes() + 1)) / 2));
  release(source);
}

}  // namespace

void run_host_rows(Harness& h, bool gpu_heap) {
  time_steps(h, "host barrier", 5000, [](int) { SHMEM(barrier_all)(); });
  constexpr std::size_t kMiB = std::size_t{1} << 20;
  void* block = allocate(kMiB);
  transfers(h, "8 B", block, 8, gpu_heap ? 500 : 200'000);
  transfers(h, "1 MiB", block, kMiB, 100);
  static long global;
  if (!gpu_heap) transfers(h, "8 B, global variable", &global, sizeof global, 200'000);
#if !defined(BENCH_NVSHMEM)  // It has none on the host without a network.
  atomics(h, static_cast<long*>(block), gpu_heap);
#endif
  release(block);
  sums(h, 8, gpu_heap ? 200 : 5000);
  sums(h, 4 * kMiB, 10);
  allocation(h, 0);
  allocation(h, 10'000);
#if defined(BENCH_SYMHEAP)
  allocation(h, 1'000'000);  // The peers' cost grows with the holes.
  heap_calls(h);
#endif
}

}  // namespace bench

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
  for (void*& block : blocks) block = SHMEM(malloc)(64);
  for (std::size_t i = 0; i < blocks.size(); i += 2) SHMEM(free)(blocks[i]);
  std::minstd_rand random(1);  // All PEs need equal sizes.
  time_steps(h, row, 2000, [&](int) {
    void* block = SHMEM(malloc)(1 + random() % 4096);
    h.verify(row, block != nullptr);
    SHMEM(free)(block);
  });
  for (std::size_t i = 1; i < blocks.size(); i += 2) SHMEM(free)(blocks[i]);
}

void transfers(Harness& h, std::size_t bytes, std::size_t full) {
  std::vector<long> mine(bytes / sizeof(long));
  std::iota(mine.begin(), mine.end(), h.me());
  std::vector<long> fetched(mine.size());
  void* remote = SHMEM(malloc)(bytes);
  SHMEM(putmem)(remote, mine.data(), bytes, h.right());
  time_steps(h, "host put + quiet, " + size_label(bytes), full, [&](int i) {
    mine[0] = i;
    SHMEM(putmem)(remote, mine.data(), bytes, h.right());
    SHMEM(quiet)();
  });
  SHMEM(quiet)();
  const auto get = [&](int) { SHMEM(getmem)(fetched.data(), remote, bytes, h.right()); };
  time_steps(h, "host get, " + size_label(bytes), full, get);
  get(0);
  h.verify("host put and get", fetched == mine);
  SHMEM(free)(remote);
}

}  // namespace

void run_host_rows(Harness& h, bool gpu_heap) {
  time_steps(h, "host barrier", 5000, [](int) { SHMEM(barrier_all)(); });
  transfers(h, 8, gpu_heap ? 500 : 200'000);
  transfers(h, std::size_t{1} << 20, 100);
  allocation(h, 0);
  allocation(h, 10'000);
#if !defined(BENCH_NVSHMEM)  // Its cost grows with the holes, so setting this up would take hours.
  allocation(h, 1'000'000);
#endif
}

}  // namespace bench

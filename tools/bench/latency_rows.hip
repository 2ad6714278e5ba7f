// Small operations in kernels.
#include <vector>

#include "gpu.hpp"

namespace bench {
namespace {

using std::uint64_t;

constexpr int kChain = 1024;
constexpr int kRateBlocks = 32;
constexpr int kRateThreads = 1024;
constexpr int kRateSlots = kRateBlocks * kRateThreads;

__global__ void put_and_quiet(long* words, int repeats, int pe) {
  for (int i = 1; i <= repeats; ++i) {
    SHMEM(long_p)(words, i, pe);
    SHMEM(quiet)();
  }
}

__global__ void put_many(long* words, int repeats, int pe) {
  long* mine = words + blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 1; i <= repeats; ++i) SHMEM(long_p)(mine + static_cast<long>(i % 8) * kRateSlots, i, pe);
}

// Each get's address is the one before's result.
__global__ void chase(long* words, int repeats, int pe) {
  long at = 0;
  for (int i = 0; i < repeats; ++i) at = SHMEM(long_g)(words + at, pe);
  words[kChain] = at;
}


__global__ void ping_pong(long* words, uint64_t* flag, uint64_t first, int repeats, int me) {
  for (uint64_t round = first; round < first + repeats; ++round) {
    if (me == 1) SHMEM(signal_wait_until)(flag, SHMEM_CONSTANT(CMP_GE), round);
    const auto value = static_cast<long>(round);
    SHMEM(long_put_signal)(words, &value, 1, flag, round, SHMEM_CONSTANT(SIGNAL_SET), 1 - me);
    if (me == 0) SHMEM(signal_wait_until)(flag, SHMEM_CONSTANT(CMP_GE), round);
  }
}

__global__ void barriers(long* words, int repeats, int pe) {
  for (int i = 0; i < repeats; ++i) SHMEM_BLOCK(barrier_all)();
  if (threadIdx.x == 0) SHMEM(long_p)(words, repeats, pe);
  SHMEM_BLOCK(barrier_all)();
}

long read(const long* word) {
  long value = 0;
  check(hipMemcpy(&value, word, sizeof value, hipMemcpyDefault));
  return value;
}

}  // namespace

void run_latency_rows(Harness& h, const Buffers& buffers) {
  auto* words = reinterpret_cast<long*>(buffers.dest);
  const int repeats = h.repeats(5000);
  // The first `active` PEs launch; afterwards PE `checker` must find `expected` at `word`.
  const auto row = [&](const std::string& name, const Unit& unit, double work, int active,
                       const std::function<void()>& launch, int checker, const long* word,
                       const std::function<long()>& expected) {
    if (!h.wants(name) || active > h.pes()) return;
    std::vector<long> chain(kChain + 64);
    for (int i = 0; i < kChain; ++i) chain[i] = (i + 17) % kChain;
    check(hipMemcpy(words, chain.data(), chain.size() * sizeof(long), hipMemcpyDefault));
    check(hipDeviceSynchronize());
    h.measure(name, unit, work, [&] { return h.me() < active ? gpu_seconds_of(launch) : 0; });
    if (h.me() == checker % h.pes()) h.verify(name, read(word) == expected());
  };
  const auto all_repeats = [&] { return long{repeats}; };

  row("scalar put + quiet", kMicroseconds, repeats, 1,
      [&] { put_and_quiet<<<1, 1>>>(words, repeats, h.right()); }, 1, words, all_repeats);
  row("scalar put rate, 32 x 1024 threads", kBillionsPerSecond, double{kRateSlots} * repeats, 1,
      [&] { put_many<<<kRateBlocks, kRateThreads>>>(words, repeats, h.right()); }, 1,
      words + static_cast<long>(repeats % 8 + 1) * kRateSlots - 1, all_repeats);
  row("scalar get, dependent", kMicroseconds, repeats, 1,
      [&] { chase<<<1, 1>>>(words, repeats, h.right()); }, 0, words + kChain,
      [&] { return 17L * repeats % kChain; });

  uint64_t rounds = 0;
  auto* flag = reinterpret_cast<uint64_t*>(words + kChain + 32);
  row("put-with-signal round trip, 8 B", kMicroseconds, repeats, 2,
      [&] {
        ping_pong<<<1, 1>>>(words, flag, rounds + 1, repeats, h.me());
        rounds += repeats;
      },
      0, words, [&] { return static_cast<long>(rounds); });
  row("block barrier", kMicroseconds, repeats + 1, h.pes(),
      [&] { barriers<<<1, 256>>>(words, repeats, h.right()); }, 0, words, all_repeats);
}

}  // namespace bench

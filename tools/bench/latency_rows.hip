// Small operations in kernels.
#include <vector>

#include "gpu.hpp"

namespace bench {
namespace {

using std::uint64_t;

constexpr int kChain = 1 << 18;  // Longer than a sample, so that no get finds its line in L1.
constexpr int kPlaces = 16;
constexpr int kPlaceWords = 1536;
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
  for (int i = 1; i <= repeats; ++i)
    SHMEM(long_p)(mine + static_cast<long>(i % 8) * kRateSlots, i, pe);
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

__global__ void ping_pong_by_blocks(long* words, uint64_t* flag, uint64_t first, int repeats,
                                    int me) {
  for (uint64_t round = first; round < first + repeats; ++round) {
    if (threadIdx.x == 0) {
      if (me == 1) SHMEM(signal_wait_until)(flag, SHMEM_CONSTANT(CMP_GE), round);
      words[1] = static_cast<long>(round);
    }
    SHMEM_BLOCK(long_put_signal)(words, words + 1, 1, flag, round, SHMEM_CONSTANT(SIGNAL_SET),
                                 1 - me);
    if (threadIdx.x == 0 && me == 0) SHMEM(signal_wait_until)(flag, SHMEM_CONSTANT(CMP_GE), round);
  }
}

// The hardware's limit for the two: one system-scope fence, a store and a poll, with no library.
__global__ void bare_ping_pong(long* words, uint64_t* flag, uint64_t first, int repeats, int me) {
  auto* their_word = static_cast<volatile long*>(SHMEM(ptr)(words, 1 - me));
  auto* their_flag = static_cast<volatile uint64_t*>(SHMEM(ptr)(flag, 1 - me));
  const volatile uint64_t* my_flag = flag;
  for (uint64_t round = first; round < first + repeats; ++round) {
    while (me == 1 && *my_flag < round) {
    }
    *their_word = static_cast<long>(round);
    __threadfence_system();
    *their_flag = round;
    while (me == 0 && *my_flag < round) {
    }
  }
}

__global__ void bare_barriers(long* words, uint64_t* flags, uint64_t first, int repeats, int me) {
  const auto peer = static_cast<int>(threadIdx.x);
  const bool takes_part = peer < SHMEM(n_pes)() && peer != me;
  auto* theirs = static_cast<volatile uint64_t*>(SHMEM(ptr)(flags + me, takes_part ? peer : me));
  const volatile uint64_t* mine = flags + peer;
  for (uint64_t round = first; round < first + repeats; ++round) {
    __syncthreads();
    if (takes_part) {
      __threadfence_system();
      *theirs = round;
      while (*mine < round) {
      }
    }
    __syncthreads();
  }
  *words = static_cast<long>(first + repeats - 1);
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
    std::vector<long> chain(kChain + 32 + kPlaces * kPlaceWords);
    for (int i = 0; i < kChain; ++i) chain[i] = (i + 17) % kChain;
    check(hipMemcpy(words, chain.data(), chain.size() * sizeof(long), hipMemcpyDefault));
    check(hipDeviceSynchronize());
    h.measure(name, unit, work, [&] { return h.me() < active ? gpu_seconds_of(launch) : 0; });
    if (h.me() == checker % h.pes()) h.verify(name, read(word) == expected());
  };
  const auto all_repeats = [&] { return long{repeats}; };

  row(
      "scalar put + quiet", kMicroseconds, repeats, 1,
      [&] { put_and_quiet<<<1, 1>>>(words, repeats, h.right()); }, 1, words, all_repeats);
  row(
      "scalar put rate, 32 x 1024 threads", kBillionsPerSecond, double{kRateSlots} * repeats, 1,
      [&] { put_many<<<kRateBlocks, kRateThreads>>>(words, repeats, h.right()); }, 1,
      words + static_cast<long>(repeats % 8 + 1) * kRateSlots - 1, all_repeats);
  row(
      "scalar get, dependent", kMicroseconds, repeats, 1,
      [&] { chase<<<1, 1>>>(words, repeats, h.right()); }, 0, words + kChain,
      [&] { return 17L * repeats % kChain; });

  auto* flags = reinterpret_cast<uint64_t*>(words + kChain + 32);
  const auto rounds_row = [&](const std::string& name, int active, int threads,
                              decltype(ping_pong)* kernel) {
    // Each sample takes other flags, since latency depends on which cache slice holds them.
    uint64_t rounds = 0;
    const auto launch = [&] {
      kernel<<<1, threads>>>(words, flags + rounds / repeats % kPlaces * kPlaceWords, rounds + 1,
                             repeats, h.me());
      rounds += repeats;
    };
    row(name, kMicroseconds, repeats, active, launch, 0, words,
        [&] { return static_cast<long>(rounds); });
  };
  rounds_row("put-with-signal round trip, 8 B", 2, 1, ping_pong);
  rounds_row("put-with-signal round trip, 8 B, by 256 threads", 2, 256, ping_pong_by_blocks);
  rounds_row("limit: round trip with no library", 2, 1, bare_ping_pong);
  rounds_row("limit: block barrier with no library", h.pes(), 256, bare_barriers);
  row(
      "block barrier", kMicroseconds, repeats + 1, h.pes(),
      [&] { barriers<<<1, 256>>>(words, repeats, h.right()); }, 0, words, all_repeats);
}

}  // namespace bench

// The hardware's limits: the sweep's exchanges written by hand, with no library and no checks.
#include "gpu.hpp"

namespace bench {
namespace {

using std::uint64_t;

constexpr int kPlaces = 16;
constexpr int kPlaceWords = 1536;

__global__ void bare_gets(long* words, uint64_t* /*flag*/, uint64_t /*first*/, int repeats,
                          int /*me*/) {
  const auto* theirs = static_cast<const volatile long*>(SHMEM(ptr)(words, 1));
  long fetched = 0;
  BENCH_NO_UNROLL
  for (int i = 0; i < repeats; ++i)
    fetched = theirs[i * 17 % (1 << 18) + (fetched == kNever ? 1 : 0)];
  *words = fetched;
}

__global__ void bare_puts(long* words, uint64_t* /*flag*/, uint64_t /*first*/, int repeats,
                          int /*me*/) {
  auto* theirs = static_cast<volatile long*>(SHMEM(ptr)(words, 1));
  for (int i = 0; i < repeats; ++i) {
    *theirs = i;
    __threadfence_system();
  }
}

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

}  // namespace

void run_limit_rows(Harness& h, const Buffers& buffers) {
  const auto runtime_row = [&](const std::string& name, std::size_t traffic,
                               const std::function<hipError_t()>& call) {
    h.time({"limit", "limit: the runtime's " + name, buffers.bytes, "", traffic}, [&](int repeats) {
      return h.me() != 0 ? 0 : gpu_seconds_of([&] {
        for (int i = 0; i < repeats; ++i) check(call());
      });
    });
  };
  runtime_row("copy", 2 * buffers.bytes, [&] {
    return hipMemcpyAsync(buffers.dest, buffers.source, buffers.bytes, hipMemcpyDefault, nullptr);
  });
  runtime_row("fill", buffers.bytes,
              [&] { return hipMemsetAsync(buffers.dest, 0, buffers.bytes, nullptr); });
  auto* words = reinterpret_cast<long*>(buffers.dest);
  if (h.pes() < 2 || !Harness::all_agree(SHMEM(ptr)(words, h.right()) != nullptr)) return;
  auto* flags = reinterpret_cast<uint64_t*>(words + 32);
  const auto row = [&](const std::string& name, int active, int threads,
                       decltype(bare_gets)* kernel) {
    check(hipMemset(words, 0, 4 * kMiB));
    check(hipDeviceSynchronize());
    // Each sample takes other flags, since latency depends on which cache slice holds them.
    uint64_t rounds = 1;
    std::size_t place = 0;
    h.time({"limit", "limit: " + name}, [&](int repeats) {
      const auto launch = [&] {
        kernel<<<1, threads>>>(words, flags + place % kPlaces * kPlaceWords, rounds, repeats,
                               h.me());
      };
      const double seconds = h.me() < active ? gpu_seconds_of(launch, active == h.pes()) : 0;
      rounds += repeats;
      ++place;
      return seconds;
    });
  };
  row("word get", 1, 1, bare_gets);
  row("word put + quiet", 1, 1, bare_puts);
  row("round trip", 2, 1, bare_ping_pong);
  row("barrier", h.pes(), 256, bare_barriers);
}

}  // namespace bench

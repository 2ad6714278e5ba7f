// The hardware's limits: the sweep's exchanges written by hand, with no library and no checks.
#include <dlfcn.h>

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

// Every thread has one system-scope load in flight.
__global__ void crowded_gets(long* words, int repeats) {
  const auto* theirs = static_cast<const volatile long*>(SHMEM(ptr)(words, 1));
  const unsigned threads = gridDim.x * blockDim.x;
  long fetched = 0;
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  BENCH_NO_UNROLL
  for (int i = 0; i < repeats; ++i, at += threads)
    fetched = theirs[at % (1 << 18) + (fetched == kNever ? 1 : 0)];
  if (fetched == kNever) *words = fetched;
}

// Each block puts 64 bytes at a time.
__global__ void crowded_puts(Buffers buffers, std::size_t first, int repeats) {
  auto* to = static_cast<uint4*>(SHMEM(ptr)(buffers.dest, 1));
  const auto* from = reinterpret_cast<const uint4*>(buffers.source);
  const std::size_t window = buffers.bytes / sizeof(uint4);
  std::size_t at = ((first * gridDim.x + blockIdx.x) * 4 + threadIdx.x) % window;
  BENCH_NO_UNROLL
  for (int i = 0; i < repeats; ++i) {
    __syncthreads();
    if (threadIdx.x < 4) to[at] = from[at];
    __syncthreads();
    at += 4 * gridDim.x;
    if (at >= window) at -= window;
  }
}

// A wave's get of two strided floats, with or without the test of its range and its local buffer.
template <bool kChecks>
__global__ void bare_strided_gets(Buffers buffers, Walk walk, std::size_t count) {
  const auto* theirs = static_cast<const char*>(SHMEM(ptr)(buffers.source, 1));
  std::size_t at = walk.start;
  BENCH_NO_UNROLL
  for (int i = 0; i < walk.repeats; ++i) {
    auto* to = reinterpret_cast<float*>(buffers.dest + at);
    const auto* from = reinterpret_cast<const volatile float*>(theirs + at);
    const bool fits = at < buffers.bytes && count * kSourceStride <= (buffers.bytes - at) / 4;
    if (kChecks && (!fits || to == nullptr)) return;
    if (threadIdx.x < count) to[threadIdx.x * kDestStride] = from[threadIdx.x * kSourceStride];
    __syncthreads();
    at += walk.pitch;
    if (at >= walk.window) at -= walk.window;
  }
}

__global__ void answer(volatile int* word, int value) { *word = value; }

void run_one_sided_rows(Harness& h, const Buffers& buffers) {
  const auto row = [&](const std::string& name, const std::function<void(int)>& launch) {
    h.time({"limit", "limit: " + name},
           [&](int repeats) { return h.me() == 0 ? gpu_seconds_of([&] { launch(repeats); }) : 0; });
  };
  row("word get, 32768 threads", [&](int repeats) {
    crowded_gets<<<128, 256>>>(reinterpret_cast<long*>(buffers.dest), repeats);
  });
  Walk walk{0, 256, buffers.bytes, 0};
  for (const bool checks : {false, true}) {
    row(std::string("strided get, wave, 8 B") + (checks ? ", checked" : ""), [&](int repeats) {
      walk.start = (walk.start + walk.repeats * walk.pitch) % walk.window;
      walk.repeats = repeats;
      (checks ? bare_strided_gets<true> : bare_strided_gets<false>)<<<1, 32>>>(buffers, walk, 2);
    });
  }
  // On an H100, 48 KiB of shared memory leave room for as many blocks as 64 registers do.
  std::size_t first = 0;
  for (const std::size_t shared : {std::size_t{0}, 48 * kKiB}) {
    row(std::string("put, 1024 blocks, 64 B") + (shared == 0 ? "" : ", fewer at once"),
        [&](int repeats) {
          crowded_puts<<<1024, 256, shared>>>(buffers, first, repeats);
          first += repeats;
        });
  }
}

// From a launch until the host sees the kernel's first store.
void run_launch_row(Harness& h) {
  int* word = nullptr;
  check(hipHostMalloc(&word, sizeof *word, hipHostMallocMapped | hipHostMallocCoherent));
  int value = *word = 0;
  h.time({"limit", "limit: launch and answer"}, [&](int repeats) {
    double seconds = 0;
    for (int i = 0; h.me() == 0 && i < repeats; ++i) {
      seconds += seconds_of([&] {
        answer<<<1, 1>>>(word, ++value);
        check(hipGetLastError());
        while (*static_cast<volatile int*>(word) != value) {
        }
      });
      check(hipDeviceSynchronize());
    }
    return seconds;
  });
  check(hipHostFree(word));
}

// NVIDIA's driver stores a word in a stream's order, with a system-scope fence before it or none.
void run_driver_store_rows(Harness& h, const Buffers& buffers) {
  using Store = int(void* stream, void* to, uint64_t value, unsigned skips_fence);
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr) return;
  auto* store = reinterpret_cast<Store*>(dlsym(driver, "cuStreamWriteValue64_v2"));
  for (const unsigned skips_fence : {0, 1}) {
    const std::string name = skips_fence == 0 ? "" : ", no fence";
    h.time({"limit", "limit: word put, stream" + name}, [&](int repeats) {
      return h.me() != 0 ? 0 : gpu_seconds_of([&] {
        for (int i = 0; i < repeats; ++i)
          h.verify("the driver's store", store(nullptr, buffers.dest, i, skips_fence) == 0);
      });
    });
  }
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
  run_launch_row(h);
  run_driver_store_rows(h, buffers);
  auto* words = reinterpret_cast<long*>(buffers.dest);
  if (h.pes() < 2 || !Harness::all_agree(SHMEM(ptr)(words, h.right()) != nullptr)) return;
  run_one_sided_rows(h, buffers);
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

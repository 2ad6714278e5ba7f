// Calls in kernels from the first PE to the last.
#include "expected.hpp"
#include "gpu.hpp"

namespace bench {
namespace {

using std::size_t;
using std::uint64_t;

constexpr int kBlocks = 32;
constexpr int kThreads = 256;
constexpr size_t kPlaces = size_t{1} << 22;

// No two threads' words are next to each other.
__host__ __device__ size_t place_of(size_t number) { return number * 4099 % kPlaces; }

__global__ void scatter(long* words, int repeats, bool adds, int pe) {
  for (int i = 0; i < repeats; ++i) {
    const size_t number = (size_t{1} * i * kBlocks + blockIdx.x) * kThreads + threadIdx.x;
    if (adds) {
      SHMEM(long_atomic_add)(words + place_of(number), 1, pe);
    } else {
      SHMEM(long_p)(words + place_of(number), static_cast<long>(number), pe);
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) SHMEM(quiet)();
}

__global__ void put_and_quiet(long* word, int repeats, int pe) {
  for (int i = 1; i <= repeats; ++i) {
    SHMEM(long_p)(word, i, pe);
    SHMEM(quiet)();
  }
}

__global__ void fetch(long* word, int repeats, bool adds, int pe) {
  for (int i = 0; i < repeats; ++i)
    word[1] = adds ? SHMEM(long_atomic_fetch_add)(word, 1, pe) : SHMEM(long_g)(word, pe);
}

__global__ void copy(char* dest, const char* source, size_t bytes, int repeats, bool puts, int pe) {
  for (int i = 0; i < repeats; ++i) {
    if (puts) {
      SHMEM_BLOCK(putmem)(dest, source, bytes, pe);
    } else {
      SHMEM_BLOCK(getmem)(dest, source, bytes, pe);
    }
  }
  if (threadIdx.x == 0) SHMEM(quiet)();
}

__global__ void sum_or_meet(float* values, size_t count, int repeats) {
  for (int i = 0; i < repeats; ++i) {
    if (count == 0) {
      SHMEM_BLOCK(barrier_all)();
    } else {
      SHMEM_BLOCK(float_sum_reduce)(SHMEM_CONSTANT(TEAM_WORLD), values + count, values, count);
    }
  }
}

template <class T>
T value_on(const T* address, int pe) {
  T value{};
  SHMEM(getmem)(&value, address, sizeof value, pe);
  return value;
}

}  // namespace

void run_network_kernel_rows(Harness& h, const Buffers& buffers) {
  auto* words = reinterpret_cast<long*>(buffers.dest);
  const int pe = h.pes() - 1;
  if (buffers.bytes < 128 * kMiB)
    throw std::runtime_error("--network needs --largest 128MiB or more");
  const auto row = [&](const std::string& name, const Unit& unit, double work,
                       const std::function<void()>& launch, const std::function<bool()>& is_right) {
    if (!h.wants("far kernel " + name)) return;
    h.measure("far kernel " + name, unit, work,
              [&] { return h.me() == 0 ? gpu_seconds_of(launch) : 0; });
    h.verify(name, h.me() != 0 || is_right());
  };

  const int rounds = h.repeats(100);
  const long last = long{rounds} * kBlocks * kThreads - 1;
  const long* last_word = words + place_of(last);
  row(
      "put rate, 8 B", kMillionsPerSecond, static_cast<double>(last + 1),
      [&] { scatter<<<kBlocks, kThreads>>>(words, rounds, false, pe); },
      [&] { return value_on(last_word, pe) == last; });
  const long before = value_on(last_word, pe);
  row(
      "atomic add rate", kMillionsPerSecond, static_cast<double>(last + 1),
      [&] { scatter<<<kBlocks, kThreads>>>(words, rounds, true, pe); },
      [&] { return value_on(last_word, pe) == before + h.options().samples + 1; });

  const int repeats = h.repeats(500);
  row(
      "put + quiet, 8 B", kMicroseconds, repeats,
      [&] { put_and_quiet<<<1, 1>>>(words, repeats, pe); },
      [&] { return value_on(words, pe) == repeats; });
  for (const bool adds : {false, true}) {
    row(
        adds ? "fetch-add" : "get, 8 B", kMicroseconds, repeats,
        [&] { fetch<<<1, 1>>>(words, repeats, adds, pe); },
        [&] { return value_on(words + 1, 0) + (adds ? 1 : 0) == value_on(words, pe); });
  }

  char* plain = nullptr;
  constexpr size_t kLargest = size_t{64} << 20;
  check(hipMalloc(&plain, kLargest));
  check(hipMemcpy(plain, buffers.source, kLargest, hipMemcpyDefault));
  for (const size_t bytes : {size_t{16} << 10, size_t{1} << 20, kLargest}) {
    const int copies = h.repeats(std::min<size_t>(kLargest / bytes, 200));
    const auto copy_row = [&](const std::string& name, char* dest, const char* source, bool puts) {
      row(
          name + size_label(bytes), kGigabytesPerSecond, static_cast<double>(bytes) * copies,
          [&] { copy<<<1, kThreads>>>(dest, source, bytes, copies, puts, pe); },
          [&] {
            char seen = 0;
            if (!puts) check(hipMemcpy(&seen, dest + bytes - 1, 1, hipMemcpyDefault));
            return (puts ? value_on(dest + bytes - 1, pe) : seen) ==
                   source_byte(puts ? 0 : pe, bytes - 1);
          });
    };
    copy_row("block put, ", buffers.dest, buffers.source, true);
    copy_row("block get, ", buffers.dest, buffers.source, false);
    copy_row("block put from outside the heap, ", buffers.dest + kLargest, plain, true);
    copy_row("block get to outside the heap, ", plain, buffers.source, false);
    check(hipMemcpy(plain, buffers.source, bytes, hipMemcpyDefault));
  }
  check(hipFree(plain));

  for (const size_t count : {size_t{0}, size_t{2}, size_t{1} << 20}) {
    const std::string name =
        count == 0 ? "far kernel barrier" : "far kernel sum, " + size_label(4 * count);
    const int calls = h.repeats(count > 2 ? 10 : 300);
    if (!h.wants(name)) continue;
    h.measure(name, kMicroseconds, calls, [&] {
      return gpu_seconds_of(
          [&] { sum_or_meet<<<1, kThreads>>>(reinterpret_cast<float*>(words), count, calls); });
    });
  }
}

}  // namespace bench

// Collectives on floats, by one block of each PE and on a stream. The size is what each PE
// contributes; in an alltoall by a block, what it sends to each.
#include "gpu.hpp"

namespace bench {
namespace {

using std::size_t;

enum class Kind : std::uint8_t { kSum, kBroadcast, kFcollect, kAlltoall };

constexpr const char* kNames[] = {"sum", "broadcast", "fcollect", "alltoall"};
constexpr size_t kKiB = 1024;
constexpr size_t kMiB = kKiB * kKiB;

__host__ __device__ float value_of(int pe, size_t index) {
  return static_cast<float>(index % 251 + 1000 * pe);
}

__global__ void fill(float* source, size_t count, int pe) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += size_t{gridDim.x} * blockDim.x)
    source[i] = value_of(pe, i);
}

template <Kind kKind>
__global__ void repeat(float* dest, const float* source, size_t count, int repeats) {
  const auto world = SHMEM_CONSTANT(TEAM_WORLD);
  for (int i = 0; i < repeats; ++i) {
    if constexpr (kKind == Kind::kSum) SHMEM_BLOCK(float_sum_reduce)(world, dest, source, count);
    if constexpr (kKind == Kind::kBroadcast)
      SHMEM_BLOCK(float_broadcast)(world, dest, source, count, 0);
    if constexpr (kKind == Kind::kFcollect) SHMEM_BLOCK(float_fcollect)(world, dest, source, count);
    if constexpr (kKind == Kind::kAlltoall) SHMEM_BLOCK(float_alltoall)(world, dest, source, count);
  }
}

__global__ void count_wrong(Kind kind, const float* dest, size_t count, int me, int pes,
                            unsigned* wrong) {
  const size_t total = kind == Kind::kFcollect || kind == Kind::kAlltoall ? count * pes : count;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < total;
       i += size_t{gridDim.x} * blockDim.x) {
    float expected = value_of(static_cast<int>(i / count),
                              i % count + (kind == Kind::kAlltoall ? me * count : 0));
    for (int pe = 1; kind == Kind::kSum && pe < pes; ++pe) expected += value_of(pe, i);
    if (dest[i] != expected) atomicAdd(wrong, 1);
  }
}

void collective_row(Harness& h, const Buffers& buffers, const std::string& row, Kind kind,
                    size_t count, const Unit& unit, double work,
                    const std::function<void(float*, const float*)>& launch) {
  if (!h.wants(row)) return;
  auto* dest = reinterpret_cast<float*>(buffers.dest);
  check(hipMemset(dest, 0, Buffers::kBytes));
  check(hipDeviceSynchronize());
  h.measure(row, unit, work, [&] {
    return gpu_seconds_of([&] { launch(dest, reinterpret_cast<const float*>(buffers.source)); });
  });
  h.verify(row, count_on_gpu([&](unsigned* wrong) {
                  count_wrong<<<64, 256>>>(kind, dest, count, h.me(), h.pes(), wrong);
                }) == 0);
}

template <Kind kKind>
void block_rows(Harness& h, const Buffers& buffers) {
  for (const size_t bytes : {size_t{8}, size_t{256}, 4 * kKiB, 16 * kKiB, 64 * kKiB, kMiB}) {
    const int repeats = h.repeats(bytes < kMiB ? 300 : 20);
    const size_t count = bytes / sizeof(float);
    collective_row(
        h, buffers,
        std::string("block ") + kNames[static_cast<int>(kKind)] + ", " + size_label(bytes), kKind,
        count, kMicroseconds, repeats, [&](float* dest, const float* source) {
          repeat<kKind><<<1, 256>>>(dest, source, count, repeats);
        });
  }
}

// NVSHMEM hands these to NCCL, which refuses PEs that share a GPU. The figure is instead the least
// that all PEs together must read and write, over the time, to set beside the memory's limit.
void stream_rows([[maybe_unused]] Harness& h, [[maybe_unused]] const Buffers& buffers) {
#if !defined(BENCH_NVSHMEM)
  const size_t pes = h.pes();
  const int repeats = h.repeats(10);
  if (const std::string row = "stream barrier, of which each collective has two"; h.wants(row)) {
    h.measure(row, kMicroseconds, 10 * repeats, [&] {
      return gpu_seconds_of([&] {
        for (int i = 0; i < 10 * repeats; ++i) shmemx_barrier_all_on_stream(nullptr);
      });
    });
  }
  for (const size_t bytes : {32 * kMiB, 128 * kMiB}) {
    for (const Kind kind : {Kind::kSum, Kind::kBroadcast, Kind::kFcollect, Kind::kAlltoall}) {
      if (kind == Kind::kFcollect && bytes * pes > Buffers::kBytes) continue;
      const size_t count = bytes / sizeof(float) / (kind == Kind::kAlltoall ? pes : 1);
      const size_t buffers_touched = kind == Kind::kBroadcast  ? 1 + pes
                                     : kind == Kind::kFcollect ? pes + pes * pes
                                                               : 2 * pes;
      const auto launch = [&](float* dest, const float* source) {
        shmem_team_t world = SHMEM_TEAM_WORLD;
        for (int i = 0; i < repeats; ++i) {
          if (kind == Kind::kSum)
            shmemx_float_sum_reduce_on_stream(world, dest, source, count, nullptr);
          if (kind == Kind::kBroadcast)
            shmemx_float_broadcast_on_stream(world, dest, source, count, 0, nullptr);
          if (kind == Kind::kFcollect)
            shmemx_float_fcollect_on_stream(world, dest, source, count, nullptr);
          if (kind == Kind::kAlltoall)
            shmemx_float_alltoall_on_stream(world, dest, source, count, nullptr);
        }
      };
      collective_row(
          h, buffers,
          std::string("stream ") + kNames[static_cast<int>(kind)] + ", " + size_label(bytes), kind,
          count, kGigabytesPerSecond, static_cast<double>(buffers_touched * bytes) * repeats,
          launch);
    }
  }
#endif
}

}  // namespace

void run_collective_rows(Harness& h, const Buffers& buffers) {
  Harness::meet();
  fill<<<256, 256>>>(reinterpret_cast<float*>(buffers.source), Buffers::kBytes / sizeof(float),
                     h.me());
  block_rows<Kind::kSum>(h, buffers);
  block_rows<Kind::kBroadcast>(h, buffers);
  block_rows<Kind::kFcollect>(h, buffers);
  block_rows<Kind::kAlltoall>(h, buffers);
  stream_rows(h, buffers);
}

}  // namespace bench

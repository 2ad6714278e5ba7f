// Bandwidth of puts and gets in kernels. PE 0 copies while the others idle.
#include <algorithm>

#include "gpu.hpp"

namespace bench {
namespace {

using std::size_t;

// Copy k covers `bytes` at k * pitch, plus each end's offset.
struct Copies {
  char* to;
  const char* from;
  size_t from_offset;
  size_t bytes;
  size_t pitch;
  unsigned count;
  int pe;
};

enum class Kind : std::uint8_t { kWavePut, kWaveGet, kBlockPut, kBlockGet };

template <Kind kKind>
__global__ void copy(Copies c) {
  for (unsigned k = blockIdx.x; k < c.count; k += gridDim.x) {
    char* to = c.to + k * c.pitch;
    const char* from = c.from + k * c.pitch;
    if constexpr (kKind == Kind::kWavePut) SHMEM_WAVE(putmem)(to, from, c.bytes, c.pe);
    if constexpr (kKind == Kind::kWaveGet) SHMEM_WAVE(getmem)(to, from, c.bytes, c.pe);
    if constexpr (kKind == Kind::kBlockPut) SHMEM_BLOCK(putmem)(to, from, c.bytes, c.pe);
    if constexpr (kKind == Kind::kBlockGet) SHMEM_BLOCK(getmem)(to, from, c.bytes, c.pe);
  }
  if (threadIdx.x == 0) SHMEM(quiet)();
}

__global__ void count_wrong(Copies c, int source_pe, unsigned* wrong) {
  for (unsigned k = blockIdx.x; k < c.count; k += gridDim.x) {
    for (size_t i = k * c.pitch + threadIdx.x; i < k * c.pitch + c.bytes; i += blockDim.x) {
      if (c.to[i] != pattern(source_pe, c.from_offset + i)) atomicAdd(wrong, 1);
    }
  }
}

struct Shape {
  unsigned blocks;
  unsigned threads;
  size_t bytes;
  size_t total;  // Bytes for each sample.
  size_t to_offset = 0;
  size_t from_offset = 0;
};

template <Kind kKind>
void copy_row(Harness& h, const Buffers& buffers, const std::string& name, const Shape& shape) {
  std::string row = name + ", " + size_label(shape.bytes);
  if (shape.to_offset + shape.from_offset != 0) {
    row +=
        ", to +" + std::to_string(shape.to_offset) + " from +" + std::to_string(shape.from_offset);
  }
  if (!h.wants(row)) return;
  const size_t pitch = shape.bytes + (shape.to_offset + shape.from_offset != 0 ? 256 : 0);
  const auto count = static_cast<unsigned>(h.repeats(shape.total / shape.bytes));
  const size_t span = count * pitch;
  Copies c{nullptr, nullptr, 0, shape.bytes, pitch, count, h.right()};
  check(hipMemset(buffers.dest, 0, Buffers::kBytes));
  check(hipDeviceSynchronize());

  // Each sample starts where the last one ended, so that none finds its data in the cache.
  size_t start = 0;
  h.measure(row, kGigabytesPerSecond, static_cast<double>(count * shape.bytes), [&] {
    start = start + 2 * span <= Buffers::kBytes ? start + span : 0;
    c.from_offset = start + shape.from_offset;
    c.from = buffers.source + c.from_offset;
    c.to = buffers.dest + start + shape.to_offset;
    return h.me() != 0 ? 0
                       : gpu_seconds_of([&] { copy<kKind><<<shape.blocks, shape.threads>>>(c); });
  });

  const bool is_put = kKind == Kind::kWavePut || kKind == Kind::kBlockPut;
  if (h.me() != (is_put ? 1 % h.pes() : 0)) return;
  h.verify(row, count_on_gpu([&](unsigned* wrong) {
                  count_wrong<<<64, 512>>>(c, is_put ? 0 : h.right(), wrong);
                }) == 0);
}

void whole_gpu_rows(Harness& h, const Buffers& buffers) {
  constexpr size_t kSlice = size_t{32} << 10;
  copy_row<Kind::kBlockPut>(h, buffers, "whole-GPU put of 256 MiB, slices",
                            {Buffers::kBytes / kSlice, 256, kSlice, Buffers::kBytes});
  const std::string row = "whole-GPU runtime copy of 256 MiB";
  if (!h.wants(row)) return;
  h.measure(row, kGigabytesPerSecond, Buffers::kBytes, [&] {
    return h.me() != 0 ? 0 : gpu_seconds_of([&] {
      check(
          hipMemcpyAsync(buffers.dest, buffers.source, Buffers::kBytes, hipMemcpyDefault, nullptr));
    });
  });
}

template <Kind kWave, Kind kBlock>
void direction_rows(Harness& h, const Buffers& buffers, const std::string& verb) {
  constexpr size_t kKiB = 1024;
  constexpr size_t kMiB = kKiB * kKiB;
  int lanes = 0;
  check(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
  const auto wave = static_cast<unsigned>(lanes);
  const std::string by_wave = verb + " by one wave";
  const std::string by_block = verb + " by 256 threads";
  copy_row<kWave>(h, buffers, by_wave, {1, wave, 14 * kKiB, 8 * kMiB});
  copy_row<kWave>(h, buffers, by_wave, {1, wave, kMiB, 8 * kMiB});
  copy_row<kWave>(h, buffers, by_wave, {1, wave, kMiB, 2 * kMiB, 1, 2});
  copy_row<kWave>(h, buffers, by_wave, {1, wave, kMiB, 2 * kMiB, 0, 15});
  for (const size_t bytes : {4 * kKiB, 64 * kKiB, kMiB, 16 * kMiB}) {
    copy_row<kBlock>(h, buffers, by_block, {1, 256, bytes, 16 * kMiB});
  }
  for (const auto& [to, from] : {std::pair{4, 4}, {0, 16}, {1, 2}, {0, 4}, {8, 0}, {0, 15}}) {
    copy_row<kBlock>(h, buffers, by_block, {1, 256, kMiB, 8 * kMiB, size_t(to), size_t(from)});
  }
  copy_row<kBlock>(h, buffers, verb + " by 1024 threads", {1, 1024, kMiB, 16 * kMiB});
}

}  // namespace

void run_copy_rows(Harness& h, const Buffers& buffers) {
  direction_rows<Kind::kWavePut, Kind::kBlockPut>(h, buffers, "put");
  direction_rows<Kind::kWaveGet, Kind::kBlockGet>(h, buffers, "get");
  whole_gpu_rows(h, buffers);
}

}  // namespace bench

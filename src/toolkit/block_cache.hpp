// A freed block waits with the stream that it was allocated for, which may take it again at once.
// Neither step queues anything on the GPU. Only when another stream wants such a block is one mark
// put behind all of the GPU's work; once that is passed, the blocks freed before it are anyone's.
// So a stream's handle is never used after the call that passed it, and it may be destroyed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <symheap/toolkit/cache.hpp>
#include <vector>

#include "base/flat_map.hpp"
#include "base/spin_lock.hpp"
#include "memory/gpu_runtime.hpp"

namespace symheap::core {

// Thread-safe. Throws GpuError.
class BlockCache {
 public:
  // `runtime` is first called by an allocation, so a cache may be a global variable.
  BlockCache(GpuRuntime& (*runtime)(), const CacheOptions& options);
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache();

  void* allocate(int gpu, std::size_t bytes, void* stream);
  void free(void* address);
  void set_cap(std::size_t bytes);
  void flush() { evict_down_to(0); }
  [[nodiscard]] CacheUsage usage(int gpu) const;

 private:
  static constexpr int kEveryGpu = -1;

  struct Block;
  using Bins = std::vector<std::vector<Block*>>;  // In each, the latest freed is the last.

  struct Device {
    CacheUsage usage{};
    Bins idle;                         // What any stream may take.
    std::vector<std::size_t> waiting;  // How many of each bin are with a stream.
    GpuRuntime::Mark mark;             // Under `marking_`, like the next.
    std::uint64_t frees_before_mark = 0;
  };

  struct Stream {
    std::uint64_t key;
    Device* device;
    Bins freed;
    std::list<Stream>::iterator place;
    std::size_t blocks = 0;  // Live or freed. It is forgotten when it has none.
  };

  struct Block {
    void* address;
    std::size_t bytes;
    std::size_t bin;
    int gpu;
    Stream* stream = nullptr;    // Null while it is idle.
    std::uint64_t freed_at = 0;  // Zero while it is live.
    std::list<Block>::iterator place = {};
  };

  [[nodiscard]] std::size_t bin_of(std::size_t bytes) const;
  void* reuse(const StreamId& id, std::size_t bin);
  void* reuse_from_other_streams(const StreamId& id, std::size_t bin);
  void* allocate_new(const StreamId& id, std::size_t bin, std::size_t bytes);
  void evict_down_to(std::size_t cap, int only_gpu = kEveryGpu);
  void give_back(const Block& block) const;

  // These need `lock_`.
  Device& device_of(int gpu);
  static void* revive_last(std::vector<Block*>& cached);
  void assign(Block& block, const StreamId& id);
  Block forget(Block& block);
  void detach(Block& block);
  void make_idle(Device& device);

  GpuRuntime& (*runtime_)();
  CacheOptions options_;
  std::vector<std::size_t> bin_bytes_;
  std::array<std::uint8_t, 65> first_bin_{};  // By the bit width of a size less one.

  std::mutex marking_;
  mutable SpinLock lock_;  // Never held across a call into the GPU's runtime.
  std::uint64_t frees_ = 0;
  std::list<Block> blocks_;
  std::list<Stream> streams_;
  FlatMap<Block*, nullptr> block_at_;
  FlatMap<Stream*, nullptr> stream_of_;
  std::map<int, Device> devices_;
};

}  // namespace symheap::core

// The GPU calls of the parts that need no job. Any thread may make them, and none changes that
// thread's current device. Failures throw GpuError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "base/error.hpp"
#include "base/owner.hpp"

namespace symheap::core {

inline constexpr int kCurrentGpu = -1;

// Unlike its handle, never that of an earlier stream whose work still runs.
struct StreamId {
  int gpu;
  std::uint64_t stream;
};

class GpuRuntime {
 public:
  // Says, without waiting, whether the work before it is done.
  using Mark = std::function<bool()>;

  GpuRuntime() = default;
  GpuRuntime(const GpuRuntime&) = delete;
  GpuRuntime& operator=(const GpuRuntime&) = delete;
  virtual ~GpuRuntime() = default;

  // These two, and `pin`, take kCurrentGpu. A stream that is being captured is refused.
  virtual int checked_gpu(int gpu) = 0;
  virtual StreamId identify(int gpu, void* stream) = 0;
  virtual void require_stream_of(int gpu, void* stream) = 0;

  // Null if the GPU is out of memory.
  virtual void* allocate(int gpu, std::size_t bytes) = 0;
  virtual std::size_t free_memory(int gpu) = 0;

  // Waits for the GPU's work, which may still use the block.
  virtual void free(int gpu, void* address) noexcept = 0;

  // Covers destroyed streams too. Gives an idle GPU the moment that it needs to pass it. Empty
  // while a capture is known to be under way, which it would spoil.
  virtual Mark mark_all_streams(int gpu) = 0;

  // Undoing it waits for the copies that may still use the pages.
  virtual Undo pin(int gpu, void* pages, std::size_t bytes) = 0;

  virtual void copy(int gpu, void* stream, void* to, const void* from, std::size_t bytes) = 0;
  virtual void fill(int gpu, void* stream, void* to, std::size_t count,
                    std::span<const std::byte> element) = 0;
  // Loading its kernel in the first fill could block behind one that waits for the caller.
  virtual void prepare_fill(int gpu) = 0;
  virtual void wait(int gpu, void* stream) = 0;
};

// Throws if there is no GPU, or if this build has no GPU support.
GpuRuntime& gpu_runtime();

}  // namespace symheap::core

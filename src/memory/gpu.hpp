// One GPU, with no vendor header in sight. Any thread may use it, and no call changes that
// thread's current device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <symheap/base/strides.hpp>

#include "memory/source.hpp"

namespace symheap::core {

// Ordinals differ between processes, so PEs tell GPUs apart by this.
using GpuUuid = std::array<char, 16>;

struct GpuIdentity {
  GpuUuid uuid;
  int visible_gpus;
  std::size_t memory;
  bool time_sliced;                   // Processes that share it take turns.
  bool orders_direct_writes = false;  // Those of a network card, with no flush.
  unsigned lanes = 0;
};

// The library's own streams. They are separate because a kernel that finds no free multiprocessor
// holds up whatever is queued behind it.
enum class Queue : std::uint8_t { kCopies, kKernels, kMailbox, kErrands, kSideLane };

struct Launch {
  const void* kernel;
  unsigned blocks;
  unsigned threads;
  const void* argument;  // The kernel's one parameter.
  bool follows_our_own = false;
};

// Copies between pinned memory and a heap, in order, that wait for no stream of the program's.
class SideLane {
 public:
  SideLane() = default;
  SideLane(const SideLane&) = delete;
  SideLane& operator=(const SideLane&) = delete;
  virtual ~SideLane() = default;

  // Kernels can reach it too.
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;

  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;
  virtual void wait() = 0;
};

class Gpu {
 public:
  static constexpr const char* kHeldUp =
      "a copy on the GPU, which may be queued behind the program's streams";

  Gpu() = default;
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  virtual ~Gpu() = default;

  [[nodiscard]] virtual int ordinal() const = 0;
  [[nodiscard]] virtual const GpuIdentity& identity() const = 0;
  [[nodiscard]] virtual bool can_map(const GpuUuid& peer) const = 0;
  [[nodiscard]] virtual bool has_atomics_to(const GpuUuid& peer) const = 0;

  // Pinned stands for managed memory too.
  enum class Memory : std::uint8_t { kPageable, kPinned, kOtherGpu, kThisGpu };
  [[nodiscard]] virtual Memory memory_at(const void* address) const = 0;
  [[nodiscard]] bool holds(const void* address) const {
    return memory_at(address) == Memory::kThisGpu;
  }
  [[nodiscard]] bool is_on_any_gpu(const void* address) const {
    return memory_at(address) >= Memory::kOtherGpu;
  }

  [[nodiscard]] virtual bool can_grow() const = 0;

  // Opens it at the first call. It reaches the sources that are made from then on.
  virtual SideLane& side_lane() = 0;

  virtual std::unique_ptr<Source> make_source(bool growing, const RegionShape& shape) = 0;
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;

  // Between two GPU buffers, a copy needs a free multiprocessor.
  virtual void copy(void* stream, void* to, const void* from, const Strides& strides) = 0;

  // Queues a store of 4 or 8 bytes after a release, with no kernel. False if the GPU cannot.
  virtual bool store_in_order(void* stream, void* to, std::uint64_t value, std::size_t bytes) = 0;

  [[nodiscard]] virtual void* stream(Queue queue) const = 0;

  virtual void with_gpu(const std::function<void()>& action) = 0;  // With this one current.

  // Calls `action` with this GPU current and the stream of Queue::kCopies, and waits for it.
  virtual void with_stream(const std::function<void(void*)>& action) = 0;

  // Whether this thread is capturing a graph, in a mode other than relaxed. If so, the capture
  // fails.
  virtual bool interrupts_capture() = 0;

  // Loading on first use could block behind a kernel that waits for this one.
  virtual void load(const void* kernel) = 0;
  // The address of a file's own variable in a module that has been loaded at run time, or null.
  virtual void* find_in_module(void* module, bool is_library, const char* name) = 0;
  // The kernel must begin with await_earlier_kernels.
  virtual void launch(void* stream, const Launch& launch) = 0;

  virtual bool idle(Queue queue) = 0;
  virtual void wait(Queue queue) = 0;
  virtual void wait_for_all_streams() = 0;
};

struct CurrentGpu {
  int ordinal;
  bool in_use;  // Binding a GPU that the program has not used would create a context on it.
  bool is_the_only_one;
};

// Both throw Error if there is no such GPU, or if this build has no GPU support.
CurrentGpu current_gpu();
std::unique_ptr<Gpu> open_gpu(int ordinal);

}  // namespace symheap::core

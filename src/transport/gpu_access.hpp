// The host's way into GPU heaps, which the CPU cannot map. Thread-safe. It never waits for users'
// streams, and copies complete even while a user's kernel fills the GPU.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <symheap/transport/device_state.hpp>

#include "memory/gpu.hpp"
#include "transport/kernels.hpp"

namespace symheap::core {

// What lies in front of a GPU heap.
struct GpuHeader {
  DeviceControl control;
  GateClaim gate;
};

class GpuAccess {
 public:
  // Zeroes the header.
  GpuAccess(Gpu& gpu, GpuHeader* header);

  [[nodiscard]] HostWindow& window() const;

  // `local` is host or GPU memory. Both may return before the copy is done.
  void put(char* remote, const void* local, std::size_t bytes);
  void get(void* local, const char* remote, std::size_t bytes);

  void zero(char* address, std::size_t bytes);

  // Completes all of the above.
  void finish() {
    if (queued_.load(std::memory_order_acquire)) finish_queued();
  }

  // These complete before they return. `bytes` is 1, 2, 4 or 8; for an atomic, 4 or 8.
  std::uint64_t load(const char* address, std::size_t bytes);
  void store(char* address, std::uint64_t value, std::size_t bytes);
  std::uint64_t atomic(AtomicOp op, char* address, std::uint64_t operand, std::uint64_t expected,
                       std::size_t bytes);

 private:
  struct Pinned;

  void finish_queued();
  void finish_locked();
  void transfer(char* to, const char* from, std::size_t bytes, bool within_gpu);
  bool copy_by_kernel(char* to, const char* from, std::size_t bytes);
  void copy_through_host(char* to, const char* from, std::size_t bytes);

  Gpu& gpu_;
  GpuHeader* header_;
  Kernels kernels_ = library_kernels();
  std::shared_ptr<Pinned> pinned_;
  std::mutex copying_;
  std::mutex mailing_;  // Apart, since the copy that frees the GPU may come from another thread.
  std::atomic<bool> queued_ = false;
  std::uint64_t ticket_ = 0;
};

}  // namespace symheap::core

// The host's way into GPU heaps, which the CPU cannot map. Thread-safe. It never waits for users'
// streams, and copies complete even while a user's kernel fills the GPU.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <symheap/transport/device_state.hpp>

#include "memory/gpu.hpp"
#include "transport/attendant.hpp"
#include "transport/tiles.hpp"

namespace symheap::core {

// What lies in front of a GPU heap.
struct GpuHeader {
  GateClaim gate;
  DeviceControl control;
};

class GpuAccess {
 public:
  // Zeroes the header, but for the teams' memory: each team's is zeroed when it is made.
  // `takes_turns` if other PEs hold up each of its kernels for a time slice.
  GpuAccess(Gpu& gpu, GpuHeader* header, bool takes_turns);

  [[nodiscard]] HostWindow& window() const;

  [[nodiscard]] Gpu& gpu() const { return gpu_; }
  [[nodiscard]] DeviceControl& control() const { return header_->control; }
  [[nodiscard]] const Kernels& kernels() const { return kernels_; }

  // The other end of an upload or a download is anywhere but on this GPU or its peers' heaps.
  enum class Way : std::uint8_t { kUpload, kDownload, kWithinGpu };

  // These may return before they are done.
  void copy(void* to, const void* from, const Strides& strides, Way way);
  void zero(void* address, std::size_t bytes);

  // Returns once the work is done, or false if its kernel did not start in time. It will then never
  // write anything. `bytes` says how much of the GPU pays.
  bool try_kernel(const Work& work, std::size_t bytes);

  // After a change of the kernels' state, which one that is running would not see.
  void retire_kernels();

  // Completes all of the above.
  void finish() {
    if (queued_.load(std::memory_order_acquire)) finish_queued();
  }

  // These complete before they return. `bytes` is 1, 2, 4 or 8; for an atomic, 4 or 8.
  std::uint64_t load(const char* address, std::size_t bytes);
  void store(char* address, std::uint64_t value, std::size_t bytes);
  std::uint64_t atomic(AtomicOp op, char* address, std::uint64_t operand, std::uint64_t expected,
                       std::size_t bytes);

  // Atomics in steps, for a thread that must not wait. The mailbox is the caller's from a
  // successful post until the results are taken. Only a visit may block; it launches unless one is
  // queued.
  bool post_atomics(std::span<const MailedAtomic> atomics);
  [[nodiscard]] bool has_mail() const;
  void visit_mailbox();
  void take_results(std::span<MailedAtomic> atomics);

 private:
  struct Pinned;

  void finish_queued();
  void finish_locked();
  bool try_kernel_locked(const Work& work, std::size_t bytes);
  std::optional<std::uint64_t> order_locked(const Work& work);
  std::optional<std::uint64_t> order_if_at_hand(const Work& work);
  void copy_across(char* to, const char* from, const Strides& strides, Way way);
  bool copy_by_stage(char* to, const char* from, const Tile& tile, Way way);
  void queue_copy(void* to, const void* from, const Strides& strides);
  void copy_through_host(char* to, const char* from, const Strides& strides);
  void zero_through_host(char* to, std::size_t bytes);

  Gpu& gpu_;
  GpuHeader* header_;
  Kernels kernels_ = library_kernels();
  std::shared_ptr<Pinned> pinned_;
  Attendant attendant_;
  std::mutex copying_;
  std::atomic<bool> is_mailing_ = false;
  std::atomic<bool> queued_ = false;
};

}  // namespace symheap::core

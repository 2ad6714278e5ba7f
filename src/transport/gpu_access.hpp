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

#include "memory/stream_lane.hpp"
#include "transport/attendant.hpp"
#include "transport/gatekeeper.hpp"
#include "transport/tiles.hpp"

namespace symheap::core {

// What lies in front of a GPU heap.
struct GpuHeader {
  Gate gate;
  Gate courier_gate;
  std::uint64_t unread;  // For a store that is made only for its fence.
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
  [[nodiscard]] Gate* courier_gate() const { return &header_->courier_gate; }
  [[nodiscard]] const Kernels& kernels() const { return kernels_; }

  // The other end of an upload or a download is anywhere but on this GPU or its peers' heaps. Only
  // the last way serves memory that this GPU's kernels may not reach.
  enum class Way : std::uint8_t { kUpload, kDownload, kWithinGpu, kAny };

  // These may return before they are done.
  void copy(void* to, const void* from, const Strides& strides, Way way);
  void zero(void* address, std::size_t bytes);

  // Returns once the work is done, or false if its kernel did not start in time. It will then never
  // write anything. `bytes` says how much of the GPU pays.
  bool try_kernel(const Work& work, std::size_t bytes);

  // Queues a system-scope fence with no kernel. False if the GPU cannot.
  bool fence_in_order(void* stream) {
    return gpu_.store_in_order(stream, &header_->unread, 0, sizeof header_->unread);
  }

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

  using Size = Attendant::Size;

  // What moves data between the GPU and the pinned stage. The copy engine stands in for the others.
  enum class Carrier : std::uint8_t { kAttendant, kKernel, kEngine };

  void finish_queued();
  void finish_locked();
  bool try_kernel_locked(const Work& work, std::size_t bytes, Size size);
  bool run_gated(const Work& work, std::size_t bytes, Size size);
  std::optional<std::uint64_t> order(const Work& work);
  std::optional<std::uint64_t> order_if_at_hand(const Work& work, Size size = Size::kLight);
  void copy_across(char* to, const char* from, const Strides& strides, Way way);
  std::optional<Carrier> carrier_for(const Strides& strides, Way way);
  void copy_by_stage(char* to, const char* from, const Tile& tile, Way way, Carrier carrier);
  void queue_copy(void* to, const void* from, const Strides& strides);
  void copy_through_host(char* to, const char* from, const Strides& strides);
  void zero_through_host(char* to, std::size_t bytes);

  Gpu& gpu_;
  GpuHeader* header_;
  Kernels kernels_ = library_kernels();
  std::shared_ptr<Pinned> pinned_;
  Attendant attendant_;
  StreamLane copies_{gpu_, Queue::kCopies};
  Gatekeeper gatekeeper_;
  std::mutex copying_;
  std::atomic<bool> is_mailing_ = false;
  std::atomic<bool> queued_ = false;
};

}  // namespace symheap::core

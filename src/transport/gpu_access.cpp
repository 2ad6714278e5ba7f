#include "transport/gpu_access.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

namespace symheap::core {
namespace {

constexpr std::size_t kStageBytes = 512 * kKiB;

// Below this, two trips over the bus cost no more than a kernel.
constexpr std::size_t kSmallCopy = 16 * kKiB;

}  // namespace

struct GpuAccess::Pinned {
  HostWindow window;
  Gate gate;
  std::uint64_t word;
  alignas(256) std::array<char, kStageBytes> stage;
};

GpuAccess::GpuAccess(Gpu& gpu, GpuHeader* header)
    : gpu_(gpu),
      header_(header),
      pinned_(std::static_pointer_cast<Pinned>(gpu.allocate_pinned(sizeof(Pinned)))) {
  pinned_->window = {};
  pinned_->gate = {};
  gpu_.load(kernels_.gated_copy);
  gpu_.load(kernels_.visit_mailbox);
  copy_through_host(reinterpret_cast<char*>(header), nullptr, sizeof *header);
  finish_locked();
}

HostWindow& GpuAccess::window() const { return pinned_->window; }

void GpuAccess::put(char* remote, const void* local, std::size_t bytes) {
  if (bytes == 0) return;
  transfer(remote, static_cast<const char*>(local), bytes, gpu_.holds(local));
}

void GpuAccess::get(void* local, const char* remote, std::size_t bytes) {
  if (bytes == 0) return;
  transfer(static_cast<char*>(local), remote, bytes, gpu_.holds(local));
}

void GpuAccess::zero(char* address, std::size_t bytes) { transfer(address, nullptr, bytes, true); }

void GpuAccess::finish_queued() {
  const std::scoped_lock lock(copying_);
  finish_locked();
}

void GpuAccess::finish_locked() {
  gpu_.wait(Queue::kCopies);
  queued_ = false;
}

std::uint64_t GpuAccess::load(const char* address, std::size_t bytes) {
  const std::scoped_lock lock(copying_);
  pinned_->word = 0;
  gpu_.copy(&pinned_->word, address, bytes);
  finish_locked();
  return pinned_->word;
}

void GpuAccess::store(char* address, std::uint64_t value, std::size_t bytes) {
  const std::scoped_lock lock(copying_);
  gpu_.copy(address, &value, bytes);
  finish_locked();
}

// CPU and GPU atomics need not exclude each other, so the GPU applies it: either a kernel that is
// waiting in the library, or a short one of ours, whichever comes first.
std::uint64_t GpuAccess::atomic(AtomicOp op, char* address, std::uint64_t operand,
                                std::uint64_t expected, std::size_t bytes) {
  const std::scoped_lock lock(mailing_);
  Mailbox& box = pinned_->window.mailbox;
  box.address = address;
  box.operand = operand;
  box.expected = expected;
  box.op = op;
  box.bytes = static_cast<std::uint32_t>(bytes);
  const std::uint64_t posted = box.posted + 1;
  store_relaxed(&box.posted, posted);
  const MailboxVisit visit{&header_->control, &box};
  while (load_relaxed(&box.served) != posted) {
    if (gpu_.idle(Queue::kMailbox) && load_relaxed(&box.served) != posted) {
      gpu_.launch(Queue::kMailbox, {kernels_.visit_mailbox, 1, 1, &visit});
    }
  }
  return box.result;
}

// The vendors' copies within a GPU are kernels, and would wait for ever on a full one.
void GpuAccess::transfer(char* to, const char* from, std::size_t bytes, bool within_gpu) {
  const std::scoped_lock lock(copying_);
  if (within_gpu && bytes > kSmallCopy && copy_by_kernel(to, from, bytes)) return;
  queued_ = true;
  if (within_gpu) {
    copy_through_host(to, from, bytes);
  } else {
    gpu_.copy(to, from, bytes);
  }
}

// Returns false if the kernel did not start in time. It will then never write anything.
bool GpuAccess::copy_by_kernel(char* to, const char* from, std::size_t bytes) {
  Gate& gate = pinned_->gate;
  if (load_relaxed(&gate.verdict) / 2 != ticket_) return false;  // The last one is still stuck.
  if (queued_) finish_locked();

  const std::uint64_t ticket = ++ticket_;
  const GatedCopy job{&gate, &header_->gate, ticket, to, from, bytes};
  const std::size_t blocks =
      std::min((bytes + kCopyBytesPerBlock - 1) / kCopyBytesPerBlock,
               std::size_t{8} * static_cast<std::size_t>(gpu_.identity().multiprocessors));
  gpu_.launch(Queue::kKernels,
              {kernels_.gated_copy, static_cast<unsigned>(blocks), kCopyThreads, &job});

  // Waits about as long as the other way would take, at 16 bytes a nanosecond.
  using std::chrono::steady_clock;
  const auto deadline =
      steady_clock::now() + std::chrono::microseconds(200) + std::chrono::nanoseconds(bytes / 16);
  while (load_relaxed(&gate.started) != ticket) {
    if (steady_clock::now() < deadline) continue;
    store_relaxed(&gate.revoked, ticket);
    full_fence();  // Pairs with the kernel's fence between starting and reading `revoked`.
    if (load_relaxed(&gate.started) != ticket) return false;
  }
  gpu_.wait(Queue::kKernels);
  return load_relaxed(&gate.verdict) % 2 == 1;
}

// The queue's order keeps the one stage from being reused early. A null source gives zeros.
void GpuAccess::copy_through_host(char* to, const char* from, std::size_t bytes) {
  char* stage = pinned_->stage.data();
  if (from == nullptr) {
    gpu_.wait(Queue::kCopies);
    std::memset(stage, 0, std::min(bytes, kStageBytes));
  }
  for (std::size_t at = 0; at < bytes; at += kStageBytes) {
    const std::size_t part = std::min(bytes - at, kStageBytes);
    if (from != nullptr) gpu_.copy(stage, from + at, part);
    gpu_.copy(to + at, stage, part);
  }
}

}  // namespace symheap::core

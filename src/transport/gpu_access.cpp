#include "transport/gpu_access.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <thread>

#include "base/copy_bytes.hpp"
#include "base/waits.hpp"

namespace symheap::core {
namespace {

constexpr std::size_t kStageBytes = 512 * kKiB;

// Up to this one wave will do, and is not worth waiting for unless it starts at once.
constexpr std::size_t kSmallCopy = 16 * kKiB;

// Above these, the copy engine is quicker over the bus than one wave, which must wait for each
// read.
constexpr std::size_t kLargestUpload = 2 * kKiB;
constexpr std::size_t kLargestDownload = 32 * kKiB;

constexpr auto kLaunchTime = Attendant::kLaunchTime;
constexpr std::chrono::microseconds kPatience{200};

}  // namespace

struct GpuAccess::Pinned {
  HostWindow window;
  Gate gate;
  Desk desk;
  std::uint64_t word;
  alignas(256) std::array<char, kStageBytes> stage;
};

GpuAccess::GpuAccess(Gpu& gpu, GpuHeader* header, bool takes_turns)
    : gpu_(gpu),
      header_(header),
      pinned_(std::static_pointer_cast<Pinned>(gpu.allocate_pinned(sizeof(Pinned)))),
      attendant_(gpu, kernels_, pinned_->desk, !takes_turns) {
  pinned_->window = {};
  pinned_->gate = {};
  pinned_->desk = {};
  for (const void* kernel :
       {kernels_.do_work, kernels_.do_step, kernels_.do_far_step, kernels_.do_barrier,
        kernels_.visit_mailbox, kernels_.attend_lightly, kernels_.attend_fully})
    gpu_.load(kernel);
  zero_through_host(reinterpret_cast<char*>(header), offsetof(GpuHeader, control.team_controls));
  finish_locked();
}

HostWindow& GpuAccess::window() const { return pinned_->window; }

// The vendors' copies within a GPU are kernels, and would wait for ever on a full one.
void GpuAccess::copy(void* to, const void* from, const Strides& strides, Way way) {
  const std::size_t bytes = strides.bytes * strides.blocks;
  const Work work{Work::Kind::kCopy, static_cast<char*>(to), static_cast<const char*>(from),
                  strides};
  const std::scoped_lock lock(copying_);
  if (way != Way::kWithinGpu) return copy_across(work.to, work.from, strides, way);
  const bool is_done = bytes <= kSmallCopy
                           ? attendant_.comes_within(kLaunchTime) && order_locked(work)
                           : try_kernel_locked(work, strides.blocks > 1 ? 4 * bytes : bytes);
  if (!is_done) copy_through_host(work.to, work.from, strides);
}

// The copy engine takes about as long for each block of a strided copy as a CPU does for 100 bytes.
void GpuAccess::copy_across(char* to, const char* from, const Strides& strides, Way way) {
  const std::size_t bytes = strides.bytes * strides.blocks;
  const std::size_t largest = way == Way::kUpload ? kLargestUpload : kLargestDownload;
  const bool is_fine = way == Way::kDownload && strides.blocks >= 1024 && strides.bytes <= 64;
  if (!attendant_.exists() || (!is_fine && (bytes > largest || !attendant_.is_at_hand())) ||
      gpu_.is_on_any_gpu(way == Way::kUpload ? from : to))
    return queue_copy(to, from, strides);
  for_each_tile(strides, is_fine ? kSmallCopy : largest, [&](const Tile& tile) {
    if (!copy_by_stage(to + tile.to, from + tile.from, tile, way))
      queue_copy(to + tile.to, from + tile.from,
                 {tile.packing.bytes, tile.packing.blocks, strides.to, strides.from});
  });
}

bool GpuAccess::copy_by_stage(char* to, const char* from, const Tile& tile, Way way) {
  char* stage = pinned_->stage.data();
  if (queued_) finish_locked();  // Those copies may use the stage.
  if (way == Way::kUpload) copy_blocks(stage, from, tile.packing);
  const Work work = way == Way::kUpload ? Work{Work::Kind::kCopy, to, stage, tile.unpacking}
                                        : Work{Work::Kind::kCopy, stage, from, tile.packing};
  if (!attendant_.comes_within(kLaunchTime) || !order_locked(work)) return false;
  if (way == Way::kDownload) copy_blocks(to, stage, tile.unpacking);
  return true;
}

// Once the attendant has been there. It may leave at any moment, but then comes straight back.
std::optional<std::uint64_t> GpuAccess::order_locked(const Work& work) {
  if (queued_) finish_locked();
  const std::optional<std::uint64_t> result = attendant_.order(work);
  return result || !attendant_.comes_within(kLaunchTime, attendant_.size())
             ? result
             : attendant_.order(work);
}

std::optional<std::uint64_t> GpuAccess::order_if_at_hand(const Work& work) {
  return attendant_.is_at_hand() ? order_locked(work) : std::nullopt;
}

void GpuAccess::retire_kernels() {
  const std::scoped_lock lock(copying_);
  attendant_.dismiss();
}

void GpuAccess::zero(void* address, std::size_t bytes) {
  const Work work{Work::Kind::kZero, static_cast<char*>(address), nullptr, {bytes}};
  const std::scoped_lock lock(copying_);
  if (bytes <= kOneBlockBytes / 2 && order_if_at_hand(work)) return;
  if (bytes <= kStageBytes || !try_kernel_locked(work, bytes)) zero_through_host(work.to, bytes);
}

bool GpuAccess::try_kernel(const Work& work, std::size_t bytes) {
  const std::scoped_lock lock(copying_);
  return try_kernel_locked(work, bytes);
}

void GpuAccess::queue_copy(void* to, const void* from, const Strides& strides) {
  const Waiting waiting(Gpu::kHeldUp);  // A copy to pageable memory blocks.
  queued_ = true;
  gpu_.copy(gpu_.stream(Queue::kCopies), to, from, strides);
}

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
  if (const auto word =
          order_if_at_hand({Work::Kind::kLoad, const_cast<char*>(address), nullptr, {bytes}}))
    return *word;
  pinned_->word = 0;
  queue_copy(&pinned_->word, address, {bytes});
  finish_locked();
  return pinned_->word;
}

void GpuAccess::store(char* address, std::uint64_t value, std::size_t bytes) {
  const std::scoped_lock lock(copying_);
  if (order_if_at_hand(
          {.kind = Work::Kind::kStore, .to = address, .strides = {bytes}, .operand = value}))
    return;
  queue_copy(address, &value, {bytes});
  finish_locked();
}

// CPU and GPU atomics need not exclude each other, so the GPU applies it. On a full GPU it goes by
// the mailbox, to a kernel that is waiting in the library or to a short one of ours, whichever
// comes first.
std::uint64_t GpuAccess::atomic(AtomicOp op, char* address, std::uint64_t operand,
                                std::uint64_t expected, std::size_t bytes) {
  if (const std::unique_lock lock(copying_, std::try_to_lock);
      lock && !queued_ && attendant_.comes_within(kLaunchTime)) {
    const Work work{.kind = Work::Kind::kAtomic,
                    .to = address,
                    .strides = {bytes},
                    .op = op,
                    .operand = operand,
                    .expected = expected};
    if (const auto old = order_locked(work)) return *old;
  }
  MailedAtomic one{address, operand, expected, op, static_cast<std::uint32_t>(bytes)};
  const Waiting waiting(
      "the GPU to apply an atomic, which needs a free multiprocessor or a kernel that waits in the "
      "library");
  while (!post_atomics({&one, 1})) std::this_thread::yield();
  while (has_mail()) visit_mailbox();
  take_results({&one, 1});
  return one.operand;
}

bool GpuAccess::post_atomics(std::span<const MailedAtomic> atomics) {
  if (is_mailing_.exchange(true, std::memory_order_acquire)) return false;
  Mailbox& box = pinned_->window.mailbox;
  std::uint32_t next = box.posted;
  for (const MailedAtomic& atomic : atomics) box.atomics[next++ % Mailbox::kRoom] = atomic;
  store_relaxed(&box.posted, next);
  return true;
}

bool GpuAccess::has_mail() const {
  const Mailbox& box = pinned_->window.mailbox;
  return load_relaxed(&box.served) != load_relaxed(&box.posted);
}

void GpuAccess::visit_mailbox() {
  if (!gpu_.idle(Queue::kMailbox) || !has_mail()) return;
  gpu_.launch(gpu_.stream(Queue::kMailbox), {kernels_.visit_mailbox, 1, 1, nullptr});
}

void GpuAccess::take_results(std::span<MailedAtomic> atomics) {
  const Mailbox& box = pinned_->window.mailbox;
  std::uint32_t next = box.posted - atomics.size();
  for (MailedAtomic& atomic : atomics)
    atomic.operand = box.atomics[next++ % Mailbox::kRoom].operand;
  is_mailing_.store(false, std::memory_order_release);
}

bool GpuAccess::try_kernel_locked(const Work& work, std::size_t bytes) {
  if (bytes <= kLargestForOneBlock && attendant_.exists())
    return attendant_.comes_within(kPatience, Attendant::Size::kFull) && order_locked(work);
  Gate& gate = pinned_->gate;
  if (!gate.is_free()) return false;
  if (queued_) finish_locked();

  attendant_.dismiss();  // It is in the same queue.
  const GatedWork job{work, &gate, &header_->gate, ++gate.issued};
  gpu_.launch(gpu_.stream(Queue::kKernels),
              {kernels_.do_work, blocks_for(bytes), kWorkThreads, &job});

  // Waits about as long as the other way would take, at 16 bytes a nanosecond.
  if (!gate.opens_within(kPatience + std::chrono::nanoseconds(bytes / 16))) return false;
  gpu_.wait(Queue::kKernels);
  return true;
}

// The queue's order keeps the one stage from being reused early.
void GpuAccess::copy_through_host(char* to, const char* from, const Strides& strides) {
  char* stage = pinned_->stage.data();
  for_each_tile(strides, kStageBytes, [&](const Tile& tile) {
    queue_copy(stage, from + tile.from, tile.packing);
    queue_copy(to + tile.to, stage, tile.unpacking);
  });
}

void GpuAccess::zero_through_host(char* to, std::size_t bytes) {
  if (queued_) finish_locked();
  std::memset(pinned_->stage.data(), 0, std::min(bytes, kStageBytes));
  for (std::size_t at = 0; at < bytes; at += kStageBytes) {
    queue_copy(to + at, pinned_->stage.data(), {std::min(bytes - at, kStageBytes)});
  }
}

}  // namespace symheap::core

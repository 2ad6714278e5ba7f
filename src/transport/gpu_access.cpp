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

// Up to this a light kernel will do.
constexpr std::size_t kSmallCopy = 16 * kKiB;

// Above these, the copy engine is quicker over the bus than one wave, which must wait for each
// read.
constexpr std::size_t kLargestUpload = 2 * kKiB;
constexpr std::size_t kLargestDownload = 32 * kKiB;

// The copy engine takes about as long for each block of a strided copy as a CPU does for 100 bytes.
bool is_fine(const Strides& strides) { return strides.blocks >= 256 && strides.bytes <= 64; }

}  // namespace

struct GpuAccess::Pinned {
  HostWindow window;
  Receipt receipt;
  Desk desk;
  std::uint64_t word;
  alignas(256) std::array<char, kStageBytes> stage;
};

GpuAccess::GpuAccess(Gpu& gpu, GpuHeader* header, bool takes_turns)
    : gpu_(gpu),
      header_(header),
      pinned_(std::static_pointer_cast<Pinned>(gpu.allocate_pinned(sizeof(Pinned)))),
      attendant_(gpu, kernels_, pinned_->desk, !takes_turns),
      gatekeeper_(&header->gate, pinned_->receipt, copies_) {
  pinned_->window = {};
  pinned_->desk = {};
  for (const void* kernel :
       {kernels_.do_copy, kernels_.do_copy_lightly, kernels_.do_collective, kernels_.do_step,
        kernels_.do_far_step, kernels_.do_barrier, kernels_.visit_mailbox, kernels_.attend_lightly,
        kernels_.attend_fully})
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
  if (way == Way::kAny) return queue_copy(to, from, strides);
  if (way != Way::kWithinGpu) return copy_across(work.to, work.from, strides, way);
  if (!try_kernel_locked(work, effort_of(strides),
                         bytes <= kSmallCopy ? Size::kLight : Size::kFull))
    copy_through_host(work.to, work.from, strides);
}

void GpuAccess::copy_across(char* to, const char* from, const Strides& strides, Way way) {
  const std::optional<Carrier> carrier = carrier_for(strides, way);
  if (!carrier) return queue_copy(to, from, strides);
  // The CPU must reach the other end, and the engine needs no stage for pinned memory.
  const Gpu::Memory memory = gpu_.memory_at(way == Way::kUpload ? from : to);
  const bool takes_stage = memory == Gpu::Memory::kPageable ||
                           (memory == Gpu::Memory::kPinned && carrier != Carrier::kEngine);
  if (!takes_stage) return queue_copy(to, from, strides);
  for_each_tile(strides, kStageBytes, [&](const Tile& tile) {
    copy_by_stage(to + tile.to, from + tile.from, tile, way, *carrier);
  });
}

// None if the runtime does better by itself.
std::optional<GpuAccess::Carrier> GpuAccess::carrier_for(const Strides& strides, Way way) {
  const std::size_t bytes = strides.bytes * strides.blocks;
  if (bytes <= (way == Way::kUpload ? kLargestUpload : kLargestDownload) && attendant_.is_at_hand())
    return Carrier::kAttendant;
  if (is_fine(strides) && attendant_.exists()) return Carrier::kKernel;
  if (way == Way::kDownload && bytes <= kStageBytes) return Carrier::kEngine;
  return std::nullopt;
}

void GpuAccess::copy_by_stage(char* to, const char* from, const Tile& tile, Way way,
                              Carrier carrier) {
  char* stage = pinned_->stage.data();
  finish_locked();  // Queued copies may use the stage.
  if (way == Way::kUpload) copy_blocks(stage, from, tile.packing);
  const Work work = way == Way::kUpload ? Work{Work::Kind::kCopy, to, stage, tile.unpacking}
                                        : Work{Work::Kind::kCopy, stage, from, tile.packing};
  const bool is_done =
      (carrier == Carrier::kAttendant && order(work)) ||
      (carrier == Carrier::kKernel && run_gated(work, effort_of(work.strides), Size::kLight));
  if (!is_done) queue_copy(work.to, work.from, work.strides);
  if (way == Way::kUpload) return;
  finish_locked();
  copy_blocks(to, stage, tile.unpacking);
}

// Once the attendant has been there. It may leave at any moment, but then comes straight back.
std::optional<std::uint64_t> GpuAccess::order(const Work& work) {
  finish_locked();
  const std::optional<std::uint64_t> result = attendant_.order(work);
  return result || !attendant_.comes(attendant_.size()) ? result : attendant_.order(work);
}

std::optional<std::uint64_t> GpuAccess::order_if_at_hand(const Work& work, Size size) {
  return attendant_.is_at_hand(size) ? order(work) : std::nullopt;
}

void GpuAccess::retire_kernels() {
  const std::scoped_lock lock(copying_);
  attendant_.dismiss();
}

void GpuAccess::zero(void* address, std::size_t bytes) {
  const Work work{Work::Kind::kZero, static_cast<char*>(address), nullptr, {bytes}};
  const std::scoped_lock lock(copying_);
  if (bytes <= kOneBlockBytes && order_if_at_hand(work)) return;
  if (bytes <= kStageBytes || !run_gated(work, bytes, Size::kFull))
    zero_through_host(work.to, bytes);
}

bool GpuAccess::try_kernel(const Work& work, std::size_t bytes) {
  const std::scoped_lock lock(copying_);
  return try_kernel_locked(work, bytes, Size::kFull);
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
  if (!queued_) return;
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
      lock && !queued_ && attendant_.comes()) {
    const Work work{.kind = Work::Kind::kAtomic,
                    .to = address,
                    .strides = {bytes},
                    .op = op,
                    .operand = operand,
                    .expected = expected};
    if (const auto old = order(work)) return *old;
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

bool GpuAccess::try_kernel_locked(const Work& work, std::size_t bytes, Size size) {
  return (bytes <= kLargestForOneBlock && order_if_at_hand(work, size)) ||
         run_gated(work, bytes, size);
}

bool GpuAccess::run_gated(const Work& work, std::size_t bytes, Size size) {
  // Where PEs take turns there is no attendant, and no kernel starts at once.
  if (!gatekeeper_.is_free() || (size == Size::kLight && !attendant_.exists())) return false;
  finish_locked();
  attendant_.dismiss();  // It is in the same queue.

  const GatedWork job{work, gatekeeper_.issue()};
  const Launch launch =
      size == Size::kLight
          ? Launch{kernels_.do_copy_lightly, blocks_for(4 * bytes), gpu_.identity().lanes, &job,
                   true}
          : Launch{kernels_.for_work(work), blocks_for(bytes), kWorkThreads, &job, true};
  gpu_.launch(gpu_.stream(Queue::kKernels), launch);

  // Waits about as long as the other way would take, at 16 bytes a nanosecond.
  const auto patience = Attendant::patience_for(size) + std::chrono::nanoseconds(bytes / 16);
  if (!gatekeeper_.opens_within(patience)) return false;
  // The runtime is slower to tell of the end, but tells of a failure too.
  if (launch.blocks > Receipt::kMostBlocks || !gatekeeper_.finishes_within(patience, launch.blocks))
    gpu_.wait(Queue::kKernels);
  attendant_.note_end_of_call();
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
  finish_locked();
  std::memset(pinned_->stage.data(), 0, std::min(bytes, kStageBytes));
  for (std::size_t at = 0; at < bytes; at += kStageBytes) {
    queue_copy(to + at, pinned_->stage.data(), {std::min(bytes - at, kStageBytes)});
  }
}

}  // namespace symheap::core

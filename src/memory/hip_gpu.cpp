// The Gpu interface on the HIP runtime.

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/waits.hpp"
#include "memory/stream_lane.hpp"
#include "memory/vendor.hpp"

namespace symheap::core {
namespace {

// Our streams are never part of a capture, so waiting for them need not spoil another thread's.
class CaptureMode {
 public:
  explicit CaptureMode(hipStreamCaptureMode mode) : mode_(mode) { exchange(); }
  CaptureMode(const CaptureMode&) = delete;
  CaptureMode& operator=(const CaptureMode&) = delete;
  ~CaptureMode() { exchange(); }

 private:
  void exchange() { ignore_gpu(hipThreadExchangeStreamCaptureMode(&mode_)); }

  hipStreamCaptureMode mode_;
};

class HipGpu final : public Gpu {
 public:
  explicit HipGpu(int ordinal)
      : ordinal_(ordinal),
        identity_{vendor::uuid_of(ordinal), count_gpus(), vendor::memory_of(ordinal),
                  vendor::is_time_sliced(ordinal), vendor::orders_direct_writes(ordinal)} {
    int lanes = 0;
    check_gpu(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, ordinal),
              "opening the GPU");
    identity_.lanes = lanes;
    for (const Queue queue : {Queue::kCopies, Queue::kKernels, Queue::kMailbox}) create(queue);
  }

  [[nodiscard]] int ordinal() const override { return ordinal_; }
  [[nodiscard]] const GpuIdentity& identity() const override { return identity_; }
  [[nodiscard]] bool can_grow() const override { return vendor::can_grow(ordinal_); }

  [[nodiscard]] bool can_map(const GpuUuid& peer) const override {
    return link_has(hipDevP2PAttrAccessSupported, peer);
  }

  [[nodiscard]] bool has_atomics_to(const GpuUuid& peer) const override {
    return link_has(hipDevP2PAttrNativeAtomicSupported, peer);
  }

  [[nodiscard]] Memory memory_at(const void* address) const override {
    const GpuScope scope(ordinal_);
    hipPointerAttribute_t attributes{};
    const hipError_t result = hipPointerGetAttributes(&attributes, address);
    ignore_gpu(result);  // HIP 5 fails for ordinary host memory.
    if (result != hipErrorInvalidValue) check_gpu(result, kEarlierFailure);
    if (result != hipSuccess || vendor::is_pageable(attributes)) return Memory::kPageable;
    if (!vendor::is_device_memory(attributes)) return Memory::kPinned;
    return attributes.device == ordinal_ ? Memory::kThisGpu : Memory::kOtherGpu;
  }

  SideLane& side_lane() override {
    if (side_lane_) return *side_lane_;
    side_lane_ = vendor::open_second_context(ordinal_);
    if (side_lane_) {
      create(Queue::kErrands);
    } else {
      // ROCm gives the first four streams of the highest priority hardware queues of their own.
      streams_[std::to_underlying(Queue::kErrands)] = own_stream(Queue::kMailbox);
      create(Queue::kSideLane);
      side_lane_ = std::make_unique<StreamLane>(*this, Queue::kSideLane);
    }
    return *side_lane_;
  }

  // A second context waits for the first on memory that belongs to that, as a fixed block would.
  std::unique_ptr<Source> make_source(bool growing, const RegionShape& shape) override {
    return growing || (side_lane_ && can_grow())
               ? vendor::make_virtual_source(ordinal_, shape, growing)
               : make_fixed_gpu_source(ordinal_, shape);
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    const GpuScope scope(ordinal_);
    void* memory = nullptr;
    check_gpu(hipHostMalloc(&memory, bytes, hipHostMallocMapped | hipHostMallocCoherent),
              "allocating pinned memory");
    return {memory, [ordinal = ordinal_](void* pinned) {
              const GpuScope scope(ordinal);
              ignore_gpu(hipHostFree(pinned));
            }};
  }

  void copy(void* stream, void* to, const void* from, const Strides& strides) override {
    queue_copy(ordinal_, stream, to, from, strides);
  }

  bool store_in_order(void* stream, void* to, std::uint64_t value, std::size_t bytes) override {
    const GpuScope scope(ordinal_);
    return vendor::store_in_order(static_cast<hipStream_t>(stream), to, value, bytes);
  }

  [[nodiscard]] void* stream(Queue queue) const override { return own_stream(queue); }

  // Even a free of null is forbidden during capture. The mode limits that to this thread's own.
  bool interrupts_capture() override {
    const GpuScope scope(ordinal_);
    const CaptureMode mode(hipStreamCaptureModeThreadLocal);
    const hipError_t result = hipFree(nullptr);
    ignore_gpu(result);
    return result == hipErrorStreamCaptureUnsupported;
  }

  void with_gpu(const std::function<void()>& action) override {
    const GpuScope scope(ordinal_);
    action();
  }

  void with_stream(const std::function<void(void*)>& action) override {
    const GpuScope scope(ordinal_);
    action(stream(Queue::kCopies));
    wait(Queue::kCopies);
  }

  void load(const void* kernel) override {
    const GpuScope scope(ordinal_);
    starts_early_ = vendor::can_start_early(load_kernel(kernel));
    // By default it would not start beside a kernel that has set less aside for shared memory.
    check_gpu(hipFuncSetAttribute(kernel, hipFuncAttributePreferredSharedMemoryCarveout, 0),
              "loading the library's kernels");
  }

  void* find_in_module(void* module, bool is_library, const char* name) override {
    const GpuScope scope(ordinal_);
    return vendor::find_in_module(module, is_library, name);
  }

  void launch(void* stream, const Launch& launch) override {
    const GpuScope scope(ordinal_);
    // A kernel of the program's may let the next start at once, whose blocks would then hold the
    // multiprocessors for as long as it runs. Ours let none start before they end.
    if (starts_early_ && (launch.blocks == 1 || launch.follows_our_own) &&
        vendor::launch_early(static_cast<hipStream_t>(stream), launch))
      return;
    void* argument = const_cast<void*>(launch.argument);
    check_gpu(hipLaunchKernel(launch.kernel, dim3(launch.blocks), dim3(launch.threads), &argument,
                              0, static_cast<hipStream_t>(stream)),
              "launching a kernel");
  }

  bool idle(Queue queue) override {
    const GpuScope scope(ordinal_);
    const CaptureMode mode(hipStreamCaptureModeRelaxed);
    const hipError_t result = hipStreamQuery(own_stream(queue));
    if (result != hipErrorNotReady) check_gpu(result, kEarlierFailure);
    ignore_gpu(result);
    return result == hipSuccess;
  }

  void wait(Queue queue) override {
    const GpuScope scope(ordinal_);
    const CaptureMode mode(hipStreamCaptureModeRelaxed);
    const Waiting waiting(kHeldUp);
    check_gpu(hipStreamSynchronize(own_stream(queue)), kEarlierFailure);
  }

  void wait_for_all_streams() override {
    const GpuScope scope(ordinal_);
    const Waiting waiting("all of the GPU's streams");
    check_gpu(hipDeviceSynchronize(), kEarlierFailure);
  }

 private:
  // The highest priority gets our kernels the next free slot, ahead of users' queued blocks.
  void create(Queue queue) {
    const GpuScope scope(ordinal_);
    const auto i = std::to_underlying(queue);
    int lowest = 0;
    int highest = 0;
    check_gpu(hipDeviceGetStreamPriorityRange(&lowest, &highest), "opening the GPU");
    check_gpu(hipStreamCreateWithPriority(&streams_[i], hipStreamNonBlocking, highest),
              "creating a stream");
    owners_[i] = Undo([ordinal = ordinal_, stream = streams_[i]] {
      const GpuScope scope(ordinal);
      ignore_gpu(hipStreamDestroy(stream));
    });
  }

  // The link to a GPU that this process cannot see cannot be asked about, and is trusted.
  [[nodiscard]] bool link_has(hipDeviceP2PAttr attribute, const GpuUuid& peer) const {
    for (int other = 0; other < identity_.visible_gpus; ++other) {
      if (other == ordinal_ || vendor::uuid_of(other) != peer) continue;
      int value = 0;
      check_gpu(hipDeviceGetP2PAttribute(&value, attribute, ordinal_, other),
                "asking about the link between two GPUs");
      return value != 0;
    }
    return true;
  }

  [[nodiscard]] hipStream_t own_stream(Queue queue) const {
    return streams_[std::to_underlying(queue)];
  }

  int ordinal_;
  GpuIdentity identity_;
  std::array<hipStream_t, 5> streams_{};
  std::array<Undo, 5> owners_;
  std::unique_ptr<SideLane> side_lane_;
  std::atomic<bool> starts_early_ = false;  // The kernels are all built alike.
};

}  // namespace

void check_gpu(hipError_t result, const char* action) {
  if (result == hipSuccess) return;
  ignore_gpu(result);
  throw GpuError(result, formatted("{}: {}", action, hipGetErrorString(result)));
}

void queue_copy(int ordinal, void* stream, void* to, const void* from, const Strides& strides) {
  constexpr std::size_t kLargestPitch = (std::size_t{1} << 31) - 1;
  constexpr const char* kAction = "copying to or from the GPU";
  const GpuScope scope(ordinal);
  auto* const queue = static_cast<hipStream_t>(stream);
  if (strides.blocks > 1 && std::max(strides.to, strides.from) <= kLargestPitch) {
    check_gpu(hipMemcpy2DAsync(to, strides.to, from, strides.from, strides.bytes, strides.blocks,
                               hipMemcpyDefault, queue),
              kAction);
    return;
  }
  for (std::size_t i = 0; i < strides.blocks; ++i) {
    check_gpu(hipMemcpyAsync(static_cast<char*>(to) + i * strides.to,
                             static_cast<const char*>(from) + i * strides.from, strides.bytes,
                             hipMemcpyDefault, queue),
              kAction);
  }
}

hipFuncAttributes load_kernel(const void* kernel) {
  hipFuncAttributes attributes{};
  check_gpu(hipFuncGetAttributes(&attributes, kernel),
            "loading the library's kernels (was it built for this GPU's architecture?)");
  return attributes;
}

int count_gpus() {
  int count = 0;
  check_gpu(hipGetDeviceCount(&count), "no GPU was found");
  if (count == 0) throw GpuError(GpuError::kNoDevice, "no GPU was found");
  return count;
}

void require_gpu(int ordinal, int count) {
  if (ordinal >= 0 && ordinal < count) return;
  throw GpuError(GpuError::kInvalidDevice,
                 formatted("device = {} is outside the valid range 0 to {}", ordinal, count - 1));
}

CurrentGpu current_gpu() {
  const int count = count_gpus();
  int ordinal = 0;
  check_gpu(hipGetDevice(&ordinal), "asking for the current GPU");
  return {ordinal, vendor::has_context(ordinal), count == 1};
}

std::unique_ptr<Gpu> open_gpu(int ordinal) {
  require_gpu(ordinal, count_gpus());
  return std::make_unique<HipGpu>(ordinal);
}

}  // namespace symheap::core

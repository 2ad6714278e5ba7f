// The Gpu interface on the HIP runtime.
#include <fmt/format.h>

#include <array>

#include "base/error.hpp"
#include "memory/vendor.hpp"

namespace symheap::core {
namespace {

int count_gpus() {
  int count = 0;
  check_gpu(hipGetDeviceCount(&count), "no GPU was found");
  if (count == 0) throw Error("no GPU was found");
  return count;
}

class HipGpu final : public Gpu {
 public:
  explicit HipGpu(int ordinal)
      : ordinal_(ordinal),
        identity_{vendor::uuid_of(ordinal), count_gpus(), 0, vendor::memory_of(ordinal),
                  vendor::is_time_sliced(ordinal)} {
    const GpuScope scope(ordinal_);
    check_gpu(hipDeviceGetAttribute(&identity_.multiprocessors,
                                    hipDeviceAttributeMultiprocessorCount, ordinal),
              "counting multiprocessors");
    // The highest priority gets our kernels the next free slot, ahead of users' queued blocks.
    int lowest = 0;
    int highest = 0;
    check_gpu(hipDeviceGetStreamPriorityRange(&lowest, &highest), "opening the GPU");
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      check_gpu(hipStreamCreateWithPriority(&streams_[i], hipStreamNonBlocking, highest),
                "creating a stream");
      owners_[i] = Undo([ordinal, stream = streams_[i]] {
        const GpuScope scope(ordinal);
        ignore_gpu(hipStreamDestroy(stream));
      });
    }
  }

  [[nodiscard]] int ordinal() const override { return ordinal_; }
  [[nodiscard]] const GpuIdentity& identity() const override { return identity_; }
  [[nodiscard]] bool can_grow() const override { return vendor::can_grow(ordinal_); }

  // The link to a GPU that this process cannot see cannot be asked about, and is trusted.
  [[nodiscard]] bool has_atomics_to(const GpuUuid& peer) const override {
    for (int other = 0; other < identity_.visible_gpus; ++other) {
      if (other == ordinal_ || vendor::uuid_of(other) != peer) continue;
      int native = 0;
      check_gpu(
          hipDeviceGetP2PAttribute(&native, hipDevP2PAttrNativeAtomicSupported, ordinal_, other),
          "asking about the link between two GPUs");
      return native != 0;
    }
    return true;
  }

  [[nodiscard]] bool holds(const void* address) const override {
    const GpuScope scope(ordinal_);
    hipPointerAttribute_t attributes{};
    const hipError_t result = hipPointerGetAttributes(&attributes, address);
    ignore_gpu(result);  // HIP 5 fails for ordinary host memory.
    return result == hipSuccess && vendor::is_device_memory(attributes) &&
           attributes.device == ordinal_;
  }

  std::unique_ptr<Source> make_source(bool growing, const RegionShape& shape) override {
    return growing ? vendor::make_growing_source(ordinal_, shape)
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

  void copy(void* to, const void* from, std::size_t bytes) override {
    const GpuScope scope(ordinal_);
    check_gpu(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream(Queue::kCopies)),
              "copying to or from the GPU");
  }

  void with_stream(const std::function<void(void*)>& action) override {
    const GpuScope scope(ordinal_);
    action(stream(Queue::kCopies));
    wait(Queue::kCopies);
  }

  void load(const void* kernel) override {
    const GpuScope scope(ordinal_);
    hipFuncAttributes attributes{};
    check_gpu(hipFuncGetAttributes(&attributes, kernel),
              "loading the library's kernels (was it built for this GPU's architecture?)");
  }

  void launch(Queue queue, const Launch& launch) override {
    const GpuScope scope(ordinal_);
    void* argument = const_cast<void*>(launch.argument);
    check_gpu(hipLaunchKernel(launch.kernel, dim3(launch.blocks), dim3(launch.threads), &argument,
                              0, stream(queue)),
              "launching a kernel");
  }

  bool idle(Queue queue) override {
    const GpuScope scope(ordinal_);
    const hipError_t result = hipStreamQuery(stream(queue));
    if (result != hipErrorNotReady) check_gpu(result, kEarlierFailure);
    ignore_gpu(result);
    return result == hipSuccess;
  }

  void wait(Queue queue) override {
    const GpuScope scope(ordinal_);
    check_gpu(hipStreamSynchronize(stream(queue)), kEarlierFailure);
  }

  void wait_for_all_streams() override {
    const GpuScope scope(ordinal_);
    check_gpu(hipDeviceSynchronize(), kEarlierFailure);
  }

 private:
  static constexpr const char* kEarlierFailure = "a kernel or a copy on the GPU has failed";

  [[nodiscard]] hipStream_t stream(Queue queue) const {
    return streams_[static_cast<std::size_t>(queue)];
  }

  int ordinal_;
  GpuIdentity identity_;
  std::array<hipStream_t, 3> streams_{};
  std::array<Undo, 3> owners_;
};

}  // namespace

void check_gpu(hipError_t result, const char* action) {
  if (result == hipSuccess) return;
  ignore_gpu(result);
  throw Error(fmt::format("{}: {}", action, hipGetErrorString(result)));
}

CurrentGpu current_gpu() {
  count_gpus();
  int ordinal = 0;
  check_gpu(hipGetDevice(&ordinal), "asking for the current GPU");
  return {ordinal, vendor::has_context(ordinal)};
}

std::unique_ptr<Gpu> open_gpu(int ordinal) {
  if (const int count = count_gpus(); ordinal < 0 || ordinal >= count) {
    throw Error(fmt::format("device = {} is outside the valid range 0 to {}", ordinal, count - 1));
  }
  return std::make_unique<HipGpu>(ordinal);
}

}  // namespace symheap::core

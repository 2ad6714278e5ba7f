// The GpuRuntime interface on the HIP runtime.

#include <algorithm>
#include <chrono>
#include <cstring>
#include <future>
#include <optional>
#include <thread>

#include "base/format.hpp"
#include "base/log.hpp"
#include "memory/fill.hpp"
#include "memory/gpu_runtime.hpp"
#include "memory/vendor.hpp"

namespace symheap::core {
namespace {

hipStream_t as_stream(void* stream) { return static_cast<hipStream_t>(stream); }

class HipRuntime final : public GpuRuntime {
 public:
  int checked_gpu(int gpu) override {
    if (gpu == kCurrentGpu) check_gpu(hipGetDevice(&gpu), "asking for the current GPU");
    require_gpu(gpu, gpus_);
    return gpu;
  }

  StreamId identify(int gpu, void* stream) override {
    const int current = vendor::gpu_in_use();
    if (current != kCurrentGpu && (gpu == kCurrentGpu || gpu == current))
      return {current, id_of(stream)};
    gpu = checked_gpu(gpu);
    const GpuScope scope(gpu);
    return {gpu, id_of(stream)};
  }

  void require_stream_of(int gpu, void* stream) override {
    std::optional<GpuScope> scope;
    if (vendor::gpu_in_use() != gpu) scope.emplace(gpu);
    if (const int owner = vendor::gpu_of_stream(as_stream(stream)); owner != gpu) {
      throw GpuError(
          GpuError::kInvalidValue,
          formatted("the stream belongs to GPU {}, but the block is for GPU {}", owner, gpu));
    }
  }

  void* allocate(int gpu, std::size_t bytes) override {
    const GpuScope scope(gpu);
    void* address = nullptr;
    const hipError_t result =
        bytes > kMaxHeapBytes ? hipErrorOutOfMemory : hipMalloc(&address, bytes);
    if (result != hipErrorOutOfMemory) check_gpu(result, "allocating GPU memory");
    ignore_gpu(result);
    return result == hipSuccess ? address : nullptr;
  }

  std::size_t free_memory(int gpu) override {
    const GpuScope scope(gpu);
    std::size_t free = 0;
    std::size_t total = 0;
    check_gpu(hipMemGetInfo(&free, &total), "reading the GPU's free memory");
    return free;
  }

  void free(int gpu, void* address) noexcept override {
    const GpuScope scope(gpu);
    ignore_gpu(hipFree(address));
  }

  // Asking about the null stream fails, harmlessly, while a stream that it waits for is captured.
  Mark mark_all_streams(int gpu) override try {
    const GpuScope scope(gpu);
    hipStreamCaptureStatus capture{};
    const hipError_t result = hipStreamIsCapturing(nullptr, &capture);
    ignore_gpu(result);
    if (result != hipSuccess) return nullptr;
    Mark mark = vendor::mark_all_streams(gpu);
    if (!mark) return mark_with_a_thread(gpu);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(30);
    while (!mark() && std::chrono::steady_clock::now() < deadline) {
    }
    return mark;
  } catch (const GpuError& error) {
    if (error.status != hipErrorStreamCaptureUnsupported) throw;
    log("the caching allocator had to mark all of a GPU's streams, which has spoiled the capture "
        "of one of them. Do not allocate while any stream is being captured");
    return nullptr;
  }

  Undo pin(int gpu, void* pages, std::size_t bytes) override {
    gpu = checked_gpu(gpu);
    const GpuScope scope(gpu);
    check_gpu(hipHostRegister(pages, bytes, hipHostRegisterPortable | hipHostRegisterMapped),
              formatted("pinning {}", format_size(bytes)).c_str());
    return Undo([gpu, pages] {
      const GpuScope scope(gpu);
      ignore_gpu(hipDeviceSynchronize());
      ignore_gpu(hipHostUnregister(pages));
    });
  }

  void copy(int gpu, void* stream, void* to, const void* from, std::size_t bytes) override {
    queue_copy(gpu, stream, to, from, {bytes});
  }

  void fill(int gpu, void* stream, void* to, std::size_t count,
            std::span<const std::byte> element) override {
    constexpr unsigned kThreads = 256;
    const GpuScope scope(gpu);
    if (std::ranges::count(element, element[0]) == std::ssize(element)) {
      check_gpu(hipMemsetAsync(to, std::to_integer<int>(element[0]), count * element.size(),
                               as_stream(stream)),
                "filling GPU memory");
      return;
    }
    for (std::size_t at = 0; at < element.size(); at += sizeof(Fill::bytes)) {
      Fill job{static_cast<char*>(to) + at,
               count,
               element.size(),
               std::min(element.size() - at, sizeof job.bytes),
               {}};
      std::memcpy(job.bytes, &element[at], job.width);
      void* argument = &job;
      const dim3 blocks(std::min<std::size_t>(count * job.width / kThreads + 1, 1U << 14));
      check_gpu(
          hipLaunchKernel(fill_kernel(), blocks, dim3(kThreads), &argument, 0, as_stream(stream)),
          "filling GPU memory");
    }
  }

  void prepare_fill(int gpu) override {
    const GpuScope scope(gpu);
    load_kernel(fill_kernel());
  }

  void wait(int gpu, void* stream) override {
    const GpuScope scope(gpu);
    check_gpu(hipStreamSynchronize(as_stream(stream)), kEarlierFailure);
  }

 private:
  static std::uint64_t id_of(void* stream) {
    if (vendor::is_capturing(as_stream(stream))) {
      throw GpuError(
          hipErrorStreamCaptureUnsupported,
          "the stream is being captured, and a replay would use the block after it is freed. "
          "Allocate before the capture, and free after the last replay");
    }
    return vendor::stream_id(as_stream(stream));
  }

  int gpus_ = count_gpus();
};

}  // namespace

// The thread is not joined, since the work may be a kernel that runs until the program ends.
GpuRuntime::Mark mark_with_a_thread(int ordinal) {
  std::packaged_task<hipError_t()> wait([ordinal] {
    const GpuScope scope(ordinal);
    return hipDeviceSynchronize();
  });
  const std::shared_future<hipError_t> result = wait.get_future();
  std::thread(std::move(wait)).detach();
  if (result.wait_for(std::chrono::microseconds(500)) == std::future_status::ready)
    check_gpu(result.get(), kEarlierFailure);  // Now, as it may only be about a capture.
  return [result] {
    if (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
    check_gpu(result.get(), kEarlierFailure);
    return true;
  };
}

// Never destroyed, since global owners free their memory after main.
GpuRuntime& gpu_runtime() {
  static auto* const runtime = new HipRuntime;
  return *runtime;
}

}  // namespace symheap::core

// A CUDA context of the library's own. Within one context, streams share a few hardware queues, and
// a thread in cudaFree holds up every other, so only this keeps copies clear of the program.
#include <cstring>

#include "base/error.hpp"
#include "base/log.hpp"
#include "memory/cuda_driver.hpp"
#include "memory/vendor.hpp"

namespace symheap::core {
namespace {

constexpr const char* kAction = "copying between the network and the GPU";

// The driver gives a smaller upload to the compute engine, which without MPS has to wait 2 ms for
// this context's time slice. It does not do so with two rows, or with a written word.
constexpr std::size_t kLeastPlainUpload = 32 * kKiB;

class ContextScope {
 public:
  explicit ContextScope(CUcontext context) { SYMHEAP_DRIVER(cuCtxPushCurrent)(context); }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() { SYMHEAP_DRIVER(cuCtxPopCurrent)(nullptr); }
};

CUdeviceptr on_device(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

class SecondContext final : public SideLane {
 public:
  explicit SecondContext(int ordinal) {
    // Later versions of this call differ between toolkits.
    using Create = CUresult(CUcontext*, unsigned, CUdevice);
    CUcontext context = nullptr;
    check_driver(
        reinterpret_cast<Create*>(find_driver_function("cuCtxCreate_v2"))(&context, 0, ordinal),
        "creating a second GPU context for the network");
    SYMHEAP_DRIVER(cuCtxPopCurrent)(nullptr);
    context_ = {context, SYMHEAP_DRIVER(cuCtxDestroy)};
    const ContextScope scope(context);
    check_driver(SYMHEAP_DRIVER(cuStreamCreate)(&stream_, CU_STREAM_NON_BLOCKING),
                 "creating a stream");
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    const ContextScope scope(context_.get());
    void* memory = nullptr;
    check_driver(SYMHEAP_DRIVER(cuMemHostAlloc)(
                     &memory, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP),
                 "allocating pinned memory");
    return {memory, [context = context_](void* pinned) {
              const ContextScope scope(context.get());
              SYMHEAP_DRIVER(cuMemFreeHost)(pinned);
            }};
  }

  void upload(void* to, const void* from, std::size_t bytes) override {
    const ContextScope scope(context_.get());
    for (std::size_t at = 0; at < bytes;)
      at += upload_some(on_device(to) + at, static_cast<const char*>(from) + at, bytes - at);
  }

  void download(void* to, const void* from, std::size_t bytes) override {
    const ContextScope scope(context_.get());
    check_driver(SYMHEAP_DRIVER(cuMemcpyDtoHAsync)(to, on_device(from), bytes, stream_), kAction);
  }

  // The caller may be capturing a graph, which these copies are no part of.
  void wait() override {
    const ContextScope scope(context_.get());
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    SYMHEAP_DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
    const CUresult result = SYMHEAP_DRIVER(cuStreamSynchronize)(stream_);
    SYMHEAP_DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
    check_driver(result, kAction);
  }

 private:
  std::size_t upload_some(CUdeviceptr to, const char* from, std::size_t bytes) {
    if (const std::size_t row = bytes / 16 * 8; row != 0 && bytes < kLeastPlainUpload) {
      CUDA_MEMCPY2D rows{};
      rows.srcMemoryType = CU_MEMORYTYPE_HOST;
      rows.srcHost = from;
      rows.dstMemoryType = CU_MEMORYTYPE_DEVICE;
      rows.dstDevice = to;
      rows.srcPitch = rows.dstPitch = rows.WidthInBytes = row;
      rows.Height = 2;
      check_driver(SYMHEAP_DRIVER(cuMemcpy2DAsync)(&rows, stream_), kAction);
      return 2 * row;
    }
    if (bytes >= 8 && bytes < 16 && to % 8 == 0)
      return write_word<std::uint64_t>(SYMHEAP_DRIVER(cuStreamWriteValue64), to, from);
    if (bytes >= 4 && bytes < 16 && to % 4 == 0)
      return write_word<std::uint32_t>(SYMHEAP_DRIVER(cuStreamWriteValue32), to, from);
    check_driver(SYMHEAP_DRIVER(cuMemcpyHtoDAsync)(to, from, bytes, stream_), kAction);
    return bytes;
  }

  template <class T, class Write>
  std::size_t write_word(Write write, CUdeviceptr to, const char* from) {
    T word = 0;
    std::memcpy(&word, from, sizeof word);
    check_driver(write(stream_, to, word, CU_STREAM_WRITE_VALUE_DEFAULT), kAction);
    return sizeof word;
  }

  std::shared_ptr<CUctx_st> context_;
  CUstream stream_ = nullptr;  // It goes with the context.
};

}  // namespace

std::unique_ptr<SideLane> vendor::open_second_context(int ordinal) try {
  return can_grow(ordinal) ? std::make_unique<SecondContext>(ordinal) : nullptr;
} catch (const GpuError& error) {
  constexpr int kUnavailable = 46;
  if (error.status != kUnavailable && error.status != GpuError::kInvalidDevice) throw;
  log("the GPU's exclusive mode allows no second context, so streams that are queued behind a "
      "waiting kernel can hold up the network. MPS lifts that");
  return nullptr;
}

}  // namespace symheap::core

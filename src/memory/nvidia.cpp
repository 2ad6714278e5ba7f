#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstring>

#include "base/error.hpp"
#include "base/format.hpp"
#include "memory/cuda_driver.hpp"
#include "memory/vendor.hpp"

namespace symheap::core {
namespace {

void* look_up(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver == nullptr ? nullptr : dlsym(driver, name);
}

CUdevice device_of(int ordinal) {
  CUdevice device{};
  check_driver(SYMHEAP_DRIVER(cuDeviceGet)(&device, ordinal), "finding the GPU");
  return device;
}

bool has_attribute(int ordinal, CUdevice_attribute attribute, int least = 1) {
  int value = 0;
  return SYMHEAP_DRIVER(cuDeviceGetAttribute)(&value, attribute, device_of(ordinal)) ==
             CUDA_SUCCESS &&
         value >= least;
}

// A failure counts too, and is left for the caller's next call to report.
bool may_be_capturing(hipStream_t stream) {
  CUstreamCaptureStatus status{};
  return SYMHEAP_DRIVER(cuStreamIsCapturing)(stream, &status) != CUDA_SUCCESS ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// Retained for the life of the process, as the CUDA runtime does.
CUcontext primary_context(int ordinal) {
  static std::array<std::atomic<CUcontext>, 256> contexts;
  std::atomic<CUcontext>& slot = contexts.at(ordinal);
  CUcontext context = slot;
  if (context == nullptr) {
    SYMHEAP_DRIVER(cuDevicePrimaryCtxRetain)(&context, device_of(ordinal));
    slot = context;
  }
  return context;
}

}  // namespace

void* find_driver_function(const char* name) {
  void* function = look_up(name);
  if (function == nullptr) throw Error(formatted("the NVIDIA driver has no {}", name));
  return function;
}

void check_driver(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  const char* text = "unknown error";
  SYMHEAP_DRIVER(cuGetErrorString)(result, &text);
  throw GpuError(result, formatted("{}: {}", action, text == nullptr ? "unknown error" : text));
}

// Restoring a device with cudaSetDevice would create a context on it; the context stack does not.
// NOLINTBEGIN(bugprone-exception-escape): a driver that has found a GPU has these calls.
GpuScope::GpuScope(int ordinal) noexcept {
  if (SYMHEAP_DRIVER(cuCtxPushCurrent)(primary_context(ordinal)) == CUDA_SUCCESS) previous_ = 0;
}

GpuScope::~GpuScope() {
  if (previous_ >= 0) SYMHEAP_DRIVER(cuCtxPopCurrent)(nullptr);
}
// NOLINTEND(bugprone-exception-escape)

namespace vendor {

const char* const kIpcHint = "";

GpuUuid uuid_of(int ordinal) {
  CUuuid uuid{};
  check_driver(SYMHEAP_DRIVER(cuDeviceGetUuid_v2)(&uuid, device_of(ordinal)),
               "identifying the GPU");
  GpuUuid identity{};
  std::memcpy(identity.data(), uuid.bytes, identity.size());
  return identity;
}

std::size_t memory_of(int ordinal) {
  std::size_t bytes = 0;
  check_driver(SYMHEAP_DRIVER(cuDeviceTotalMem)(&bytes, device_of(ordinal)),
               "reading the GPU's memory size");
  return bytes;
}

bool has_context(int ordinal) {
  unsigned flags = 0;
  int active = 0;
  check_driver(SYMHEAP_DRIVER(cuDevicePrimaryCtxGetState)(device_of(ordinal), &flags, &active),
               "reading the GPU's state");
  return active != 0;
}

bool is_time_sliced([[maybe_unused]] int ordinal) {
#if CUDA_VERSION >= 12030
  return !has_attribute(ordinal, CU_DEVICE_ATTRIBUTE_MPS_ENABLED);
#else
  return true;
#endif
}

bool orders_direct_writes(int ordinal) {
  return has_attribute(ordinal, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING,
                       CU_GPU_DIRECT_RDMA_WRITES_ORDERING_OWNER);
}

bool can_open_to_network_cards(int ordinal) {
  return has_attribute(ordinal, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED);
}

bool is_pageable(const hipPointerAttribute_t& attributes) {
  return attributes.type == cudaMemoryTypeUnregistered;
}

bool is_device_memory(const hipPointerAttribute_t& attributes) {
  return attributes.type == hipMemoryTypeDevice;
}

hipError_t allocate_coherent(int /*ordinal*/, void** address, std::size_t bytes) {
  return hipMalloc(address, bytes);
}

// The driver's devices are their ordinals.
int gpu_in_use() {
  CUdevice device = 0;
  return SYMHEAP_DRIVER(cuCtxGetDevice)(&device) == CUDA_SUCCESS ? device : kCurrentGpu;
}

bool is_capturing(hipStream_t stream) {
  if (stream == nullptr) return false;
  CUstreamCaptureStatus status{};
  check_driver(SYMHEAP_DRIVER(cuStreamIsCapturing)(stream, &status), "asking about the stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// This and cuCtxRecordEvent are declared here, since a driver may be newer than the toolkit.
std::uint64_t stream_id(hipStream_t stream) {
  using GetId = CUresult(CUstream, unsigned long long*);
  static auto* const get_id = reinterpret_cast<GetId*>(find_driver_function("cuStreamGetId"));
  unsigned long long id = 0;
  check_driver(get_id(stream, &id), "identifying the stream");
  return id;
}

int gpu_of_stream(hipStream_t stream) {
  CUcontext context = nullptr;
  check_driver(SYMHEAP_DRIVER(cuStreamGetCtx)(stream, &context), "asking about the stream");
  check_driver(SYMHEAP_DRIVER(cuCtxPushCurrent)(context), "asking about the stream");
  const int gpu = gpu_in_use();
  SYMHEAP_DRIVER(cuCtxPopCurrent)(nullptr);
  if (context == primary_context(gpu)) return gpu;
  throw GpuError(
      GpuError::kInvalidValue,
      "the stream is not of its GPU's primary context, the one that the CUDA runtime uses");
}

GpuRuntime::Mark mark_all_streams(int ordinal) {
  static auto* const record =
      reinterpret_cast<CUresult (*)(CUcontext, CUevent)>(look_up("cuCtxRecordEvent"));
  if (record == nullptr) return nullptr;
  CUevent created = nullptr;
  check_driver(SYMHEAP_DRIVER(cuEventCreate)(&created, CU_EVENT_DISABLE_TIMING),
               "creating an event");
  const std::shared_ptr<CUevent_st> event(created, SYMHEAP_DRIVER(cuEventDestroy));
  check_driver(record(primary_context(ordinal), created), "marking the GPU's streams");
  return [event] {
    const CUresult result = SYMHEAP_DRIVER(cuEventQuery)(event.get());
    if (result != CUDA_ERROR_NOT_READY) check_driver(result, kEarlierFailure);
    return result == CUDA_SUCCESS;
  };
}

bool can_start_early(const hipFuncAttributes& kernel) { return kernel.ptxVersion >= 90; }

// It saves over a microsecond. In a graph it would make a kind of edge that older calls refuse.
bool launch_early(hipStream_t stream, const Launch& launch) {
  if (may_be_capturing(stream)) return false;
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{launch.blocks, launch.threads, 0, stream, &early, 1};
  void* argument = const_cast<void*>(launch.argument);
  check_gpu(cudaLaunchKernelExC(&config, launch.kernel, &argument), "launching a kernel");
  return true;
}

// By default the driver puts a system-scope fence before it. Graphs keep the kernel, as not every
// graph takes such a node.
bool store_in_order(hipStream_t stream, void* to, std::uint64_t value, std::size_t bytes) {
  if (bytes < 4 || may_be_capturing(stream)) return false;
  const auto address = reinterpret_cast<CUdeviceptr>(to);
  return (bytes == 4
              ? SYMHEAP_DRIVER(cuStreamWriteValue32)(stream, address,
                                                     static_cast<cuuint32_t>(value), 0)
              : SYMHEAP_DRIVER(cuStreamWriteValue64)(stream, address, value, 0)) == CUDA_SUCCESS;
}

void* find_in_module(void* module, bool is_library, const char* name) {
  using Find = CUresult(CUdeviceptr*, std::size_t*, void*, const char*);
  auto* find = reinterpret_cast<Find*>(
      find_driver_function(is_library ? "cuLibraryGetGlobal" : "cuModuleGetGlobal_v2"));
  CUdeviceptr address = 0;
  const CUresult result = find(&address, nullptr, module, name);
  if (result != CUDA_ERROR_NOT_FOUND) check_driver(result, "looking into the module");
  return reinterpret_cast<void*>(address);
}

bool can_grow(int ordinal) {
  return has_attribute(ordinal, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) &&
         has_attribute(ordinal, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED);
}

}  // namespace vendor
}  // namespace symheap::core

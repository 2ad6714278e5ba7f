#include <atomic>
#include <cstring>
#include <string_view>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "memory/vendor.hpp"

namespace symheap::core {

// Recent ROCm makes small copies with a kernel, which would wait for ever on a full GPU.
__attribute__((constructor)) static void keep_copies_off_the_multiprocessors() {
  set_default("GPU_FORCE_BLIT_COPY_SIZE", "0");
}

GpuScope::GpuScope(int ordinal) noexcept {
  int current = ordinal;
  ignore_gpu(hipGetDevice(&current));
  if (current == ordinal) return;
  previous_ = current;
  ignore_gpu(hipSetDevice(ordinal));
}

GpuScope::~GpuScope() {
  if (previous_ >= 0) ignore_gpu(hipSetDevice(previous_));
}

namespace vendor {

const char* const kIpcHint = " (mainline Linux kernels need HSA_ENABLE_IPC_MODE_LEGACY=0)";

GpuUuid uuid_of(int ordinal) {
  // Consumer cards have no UUID, but their bus address serves as well on one node.
  hipUUID uuid{};
  ignore_gpu(hipDeviceGetUuid(&uuid, ordinal));
  GpuUuid identity{};
  if (uuid.bytes[0] == '\0' || uuid.bytes[0] == 'X') {
    check_gpu(hipDeviceGetPCIBusId(identity.data(), identity.size(), ordinal),
              "identifying the GPU");
  } else {
    std::memcpy(identity.data(), uuid.bytes, identity.size());
  }
  return identity;
}

// The heap is uncached or fine-grained.
bool orders_direct_writes(int /*ordinal*/) { return true; }

std::size_t memory_of(int ordinal) {
  std::size_t bytes = 0;
  check_gpu(hipDeviceTotalMem(&bytes, ordinal), "reading the GPU's memory size");
  return bytes;
}

bool has_context(int /*ordinal*/) { return true; }
bool is_time_sliced(int /*ordinal*/) { return false; }

bool is_pageable(const hipPointerAttribute_t& attributes) {
  return attributes.devicePointer == nullptr;
}

bool is_device_memory(const hipPointerAttribute_t& attributes) {
#if HIP_VERSION_MAJOR >= 6
  return attributes.type == hipMemoryTypeDevice;
#else
  return attributes.memoryType == hipMemoryTypeDevice;
#endif
}

// On plain hipMalloc memory, system-scope atomics silently act at device scope.
hipError_t allocate_coherent([[maybe_unused]] int ordinal, void** address, std::size_t bytes) {
  unsigned flags = hipDeviceMallocFinegrained;
#if defined(hipDeviceMallocUncached)
  hipDeviceProp_t properties{};
  check_gpu(hipGetDeviceProperties(&properties, ordinal), "reading the GPU's architecture");
  if (std::string_view(properties.gcnArchName).starts_with("gfx9")) flags = hipDeviceMallocUncached;
#endif
  return hipExtMallocWithFlags(address, bytes, flags);
}

int gpu_in_use() {
  int ordinal = kCurrentGpu;
  ignore_gpu(hipGetDevice(&ordinal));
  return ordinal;
}

bool is_capturing(hipStream_t stream) {
  if (stream == nullptr) return false;
  hipStreamCaptureStatus status{};
  check_gpu(hipStreamIsCapturing(stream, &status), "asking about the stream");
  return status != hipStreamCaptureStatusNone;
}

// ROCm frees a stream only after its work, so the handle will do, but for the one that every thread
// has. Those get odd numbers, which no handle is.
std::uint64_t stream_id(hipStream_t stream) {
  static std::atomic<std::uint64_t> threads = 0;
  static thread_local const std::uint64_t this_thread = 2 * ++threads + 1;
  return stream == hipStreamPerThread ? this_thread : reinterpret_cast<std::uintptr_t>(stream);
}

int gpu_of_stream(hipStream_t stream) {
  return reinterpret_cast<std::uintptr_t>(stream) <=
                 reinterpret_cast<std::uintptr_t>(hipStreamPerThread)
             ? gpu_in_use()
             : hipGetStreamDeviceId(stream);
}

GpuRuntime::Mark mark_all_streams(int /*ordinal*/) { return nullptr; }

bool can_start_early(const hipFuncAttributes& /*kernel*/) { return false; }
bool launch_early(hipStream_t /*stream*/, const Launch& /*launch*/) { return false; }

// HIP's own is a kernel too, and cannot be captured.
bool store_in_order(hipStream_t /*stream*/, void* /*to*/, std::uint64_t /*value*/,
                    std::size_t /*bytes*/) {
  return false;
}

// clang mangles the name of a static variable.
void* find_in_module(void* module, bool is_library, const char* name) {
  if (is_library) throw Error("only CUDA has libraries; pass a module");
  const std::string mangled = "_ZL" + std::to_string(std::strlen(name)) + name;
  hipDeviceptr_t address = nullptr;
  std::size_t bytes = 0;
  ignore_gpu(
      hipModuleGetGlobal(&address, &bytes, static_cast<hipModule_t>(module), mangled.c_str()));
  return address;
}

// HIP's virtual memory is unsafe for signalling before ROCm 7.2, and untested here after it.
bool can_grow(int /*ordinal*/) { return false; }

std::unique_ptr<Source> make_virtual_source(int /*ordinal*/, const RegionShape& /*shape*/,
                                            bool /*grows*/) {
  throw Error("a heap on an AMD GPU cannot grow");
}

std::unique_ptr<SideLane> open_second_context(int /*ordinal*/) { return nullptr; }

}  // namespace vendor
}  // namespace symheap::core

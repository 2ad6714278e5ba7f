#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cstring>

#include "base/error.hpp"
#include "memory/cuda_driver.hpp"
#include "memory/vendor.hpp"

namespace symheap::core {
namespace {

CUdevice device_of(int ordinal) {
  CUdevice device{};
  check_driver(SYMHEAP_DRIVER(cuDeviceGet)(&device, ordinal), "finding the GPU");
  return device;
}

bool has_attribute(int ordinal, CUdevice_attribute attribute) {
  int value = 0;
  return SYMHEAP_DRIVER(cuDeviceGetAttribute)(&value, attribute, device_of(ordinal)) ==
             CUDA_SUCCESS &&
         value != 0;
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
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = driver == nullptr ? nullptr : dlsym(driver, name);
  if (function == nullptr) throw Error(fmt::format("the NVIDIA driver has no {}", name));
  return function;
}

void check_driver(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  const char* text = "unknown error";
  SYMHEAP_DRIVER(cuGetErrorString)(result, &text);
  throw Error(fmt::format("{}: {}", action, text == nullptr ? "unknown error" : text));
}

// Restoring a device with cudaSetDevice would create a context on it; the context stack does not.
GpuScope::GpuScope(int ordinal) noexcept {
  if (SYMHEAP_DRIVER(cuCtxPushCurrent)(primary_context(ordinal)) == CUDA_SUCCESS) previous_ = 0;
}

GpuScope::~GpuScope() {
  if (previous_ >= 0) SYMHEAP_DRIVER(cuCtxPopCurrent)(nullptr);
}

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

bool is_device_memory(const hipPointerAttribute_t& attributes) {
  return attributes.type == hipMemoryTypeDevice;
}

hipError_t allocate_coherent(int /*ordinal*/, void** address, std::size_t bytes) {
  return hipMalloc(address, bytes);
}

bool can_grow(int ordinal) {
  return has_attribute(ordinal, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) &&
         has_attribute(ordinal, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED);
}

}  // namespace vendor
}  // namespace symheap::core

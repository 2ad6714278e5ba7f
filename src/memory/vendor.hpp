// The few things that HIP's names cannot paper over. amd.cpp or nvidia.cpp defines them.
#pragma once

#include <cstddef>
#include <memory>

#include "memory/gpu.hpp"
#include "port/hip.hpp"

namespace symheap::core {

// Throws Error. The failure is cleared, since the runtime may be shared with the program.
void check_gpu(hipError_t result, const char* action);

// For clean-up, where a failure can change nothing.
inline void ignore_gpu(hipError_t result) {
  if (result != hipSuccess) static_cast<void>(hipGetLastError());
}

// Makes a GPU current for its lifetime.
class GpuScope {
 public:
  explicit GpuScope(int ordinal) noexcept;
  GpuScope(const GpuScope&) = delete;
  GpuScope& operator=(const GpuScope&) = delete;
  ~GpuScope();

 private:
  int previous_ = -1;
};

std::unique_ptr<Source> make_fixed_gpu_source(int ordinal, const RegionShape& shape);

namespace vendor {

extern const char* const kIpcHint;

GpuUuid uuid_of(int ordinal);
std::size_t memory_of(int ordinal);
bool has_context(int ordinal);
bool is_time_sliced(int ordinal);
bool is_device_memory(const hipPointerAttribute_t& attributes);

// Memory on which atomics and fences really have system scope. Freed by hipFree.
hipError_t allocate_coherent(int ordinal, void** address, std::size_t bytes);

bool can_grow(int ordinal);
std::unique_ptr<Source> make_growing_source(int ordinal, const RegionShape& shape);

}  // namespace vendor
}  // namespace symheap::core

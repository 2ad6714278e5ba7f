// The few things that HIP's names cannot paper over. amd.cpp or nvidia.cpp defines them.
#pragma once

#include <cstddef>
#include <memory>

#include "memory/gpu.hpp"
#include "memory/gpu_runtime.hpp"
#include "port/hip.hpp"

namespace symheap::core {

// Throws Error. The failure is cleared, since the runtime may be shared with the program.
void check_gpu(hipError_t result, const char* action);

inline constexpr const char* kEarlierFailure = "a kernel or a copy on the GPU has failed";

void queue_copy(int ordinal, void* stream, void* to, const void* from, const Strides& strides);
hipFuncAttributes load_kernel(const void* kernel);  // On the current GPU.

// Both throw Error if there is no such GPU.
int count_gpus();
void require_gpu(int ordinal, int count);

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
std::string fixed_heap_action(std::size_t bytes);  // For messages.

// Where the runtime has no event that covers all streams, a thread waits for them.
GpuRuntime::Mark mark_with_a_thread(int ordinal);

namespace vendor {

extern const char* const kIpcHint;

GpuUuid uuid_of(int ordinal);
std::size_t memory_of(int ordinal);
bool has_context(int ordinal);
bool is_time_sliced(int ordinal);
bool orders_direct_writes(int ordinal);
bool is_pageable(const hipPointerAttribute_t& attributes);
bool is_device_memory(const hipPointerAttribute_t& attributes);

// Memory on which atomics and fences really have system scope. Freed by hipFree.
hipError_t allocate_coherent(int ordinal, void** address, std::size_t bytes);

// These serve every cached allocation, so they take the shortest way. The first gives kCurrentGpu
// if this thread has used no GPU yet.
int gpu_in_use();
bool is_capturing(hipStream_t stream);
std::uint64_t stream_id(hipStream_t stream);

int gpu_of_stream(hipStream_t stream);

// Empty if the runtime has no such event.
GpuRuntime::Mark mark_all_streams(int ordinal);

// Whether a kernel has the instruction that lets it be started early. If so, `launch_early` does
// that, or returns false.
bool can_start_early(const hipFuncAttributes& kernel);
bool launch_early(hipStream_t stream, const Launch& launch);

bool store_in_order(hipStream_t stream, void* to, std::uint64_t value, std::size_t bytes);

void* find_in_module(void* module, bool is_library, const char* name);

bool can_grow(int ordinal);
bool can_open_to_network_cards(int ordinal);  // The memory that grows. NVIDIA only.
std::unique_ptr<Source> make_virtual_source(int ordinal, const RegionShape& shape, bool grows);

// Null where there is no such thing, or it could not reach a heap.
std::unique_ptr<SideLane> open_second_context(int ordinal);

}  // namespace vendor
}  // namespace symheap::core

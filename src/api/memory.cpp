// The allocation routines. A size of zero or a null pointer does nothing, and does not synchronise.
#include <fmt/format.h>

#include <bit>
#include <limits>

#include "api/host.hpp"
#include "base/error.hpp"
#include "runtime/job.hpp"

namespace symheap::core {
namespace {

void* allocate_block(const char* routine, std::size_t alignment, std::size_t size, bool zeroed) {
  Job& job = running_job();
  if (size == 0) return nullptr;
  job.refuse_capture();
  if (!std::has_single_bit(alignment)) {
    throw Error(fmt::format("alignment = {} is not a power of two", alignment));
  }
  return job.heap_for({.kind = Meeting::kAllocate, .size = size, .alignment = alignment})
      .allocate(routine, size, alignment, zeroed);
}

Heap& heap_holding(const void* ptr) {
  running_job().refuse_capture();
  Heap* heap = running_job().heap();
  if (heap == nullptr) throw Error(fmt::format("ptr = {} is not in the symmetric heap", ptr));
  return *heap;
}

}  // namespace

void* allocate(const char* routine, std::size_t alignment, std::size_t size) {
  return allocate_block(routine, alignment, size, false);
}

void* allocate_zeroed(const char* routine, std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) bytes = std::numeric_limits<std::size_t>::max();
  return allocate_block(routine, 1, bytes, true);
}

void* reallocate(const char* routine, void* ptr, std::size_t size) {
  if (ptr == nullptr) return allocate(routine, 1, size);
  if (size != 0) return heap_holding(ptr).reallocate(routine, ptr, size);
  release(ptr);
  return nullptr;
}

void release(void* ptr) {
  if (ptr != nullptr && !process_is_exiting()) heap_holding(ptr).release(ptr);
}

void get_heap_stats(shmemx_heap_stats_t* stats) {
  require_pointer("stats", stats);
  const Heap* heap = running_job().heap();
  const HeapUsage usage = heap == nullptr ? HeapUsage{} : heap->usage();
  *stats = {.base = usage.base,
            .size = usage.size,
            .used = usage.used,
            .available = usage.size - usage.used,
            .committed = usage.committed,
            .peak = usage.peak,
            .largest_gap = usage.largest_gap};
}

}  // namespace symheap::core

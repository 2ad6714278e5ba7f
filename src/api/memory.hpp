// What the generated forwards of the allocation routines call.
#pragma once

#include <shmemx.h>

#include <cstddef>
#include <symheap/heap.hpp>

#include "runtime/heap.hpp"

namespace symheap::core {

void* allocate(const char* routine, shmemx_heap_t heap, std::size_t alignment, std::size_t size);
void* allocate_zeroed(const char* routine, shmemx_heap_t heap, std::size_t count, std::size_t size);
void* allocate_largest(const char* routine, shmemx_heap_t heap, std::size_t size,
                       std::size_t* granted);
int allocate_many(const char* routine, shmemx_heap_t heap, std::size_t count,
                  const std::size_t* sizes, void** blocks);
void* reallocate(const char* routine, shmemx_heap_t heap, void* ptr, std::size_t size,
                 BadBlock bad);
int release(const char* routine, shmemx_heap_t heap, void* ptr, BadBlock bad);
int release_later(const char* routine, shmemx_heap_t heap, void* ptr);
std::size_t trim(shmemx_heap_t heap);
void get_heap_stats(shmemx_heap_t heap, shmemx_heap_stats_t* stats);
void destroy_heap(shmemx_heap_t heap);

}  // namespace symheap::core

// What the generated forwards of shmemx_mirror_* call. A failure is printed, and returns 1 or null.
#pragma once

#include <shmemx.h>

#include <cstddef>
#include <optional>
#include <symheap/toolkit/mirror.hpp>

namespace symheap::core {

// With no heap the device side is local.
int create_mirror(const char* routine, std::optional<shmemx_heap_t> heap, std::size_t count,
                  std::size_t size, shmemx_mirror_t* mirror);
int destroy_mirror(const char* routine, shmemx_mirror_t mirror);

// A copy that shares the memory, or an empty mirror for an invalid handle.
Mirror mirror_or_none(const char* routine, shmemx_mirror_t mirror);

int fill_mirror(const char* routine, shmemx_mirror_t mirror, const void* value,
                const Mirror::Part& part);
int copy_mirror(const char* routine, shmemx_mirror_t mirror,
                void (Mirror::*copy)(Mirror::Part) const, const Mirror::Part& part);

}  // namespace symheap::core

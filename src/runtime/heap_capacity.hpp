// The heap's capacity, from the settings or by default.
#pragma once

#include <cstddef>

#include "base/settings.hpp"
#include "base/sizes.hpp"

namespace symheap::core {

// `memory` is the most that a growing heap could get on each PE.
inline Chosen<std::size_t> heap_capacity(const Settings& settings, bool grows, std::size_t memory) {
  if (settings.heap_size) return *settings.heap_size;
  if (grows) return {memory, "all the memory there is, since SHMEM_SYMMETRIC_SIZE is not set"};
  return settings.fixed_heap_size.value_or(Chosen<std::size_t>{
      kGiB, "the default for a fixed block; set SHMEM_SYMMETRIC_SIZE for more"});
}

// `size` is zero if the heap's config sets none.
inline Chosen<std::size_t> team_heap_capacity(std::size_t size, bool grows, std::size_t memory) {
  if (size != 0) return {size, "the size in its config"};
  if (grows) return {memory, "all the memory there is, since its config sets no size"};
  return {kGiB, "the default for a fixed block; set the size in its config for more"};
}

}  // namespace symheap::core

// What a team asks of a new heap, checked and with the defaults filled in.
#pragma once

#include <shmemx.h>

#include <cstddef>

#include "runtime/job_plan.hpp"

namespace symheap::core {

struct HeapConfig {
  std::size_t size;  // Zero if none is set.
  MemoryKind memory;
  StrategyKind strategy;
  bool own_strategy;

  bool operator==(const HeapConfig&) const = default;
};

// Takes one of SHMEMX_MEMORY_*, or throws Error.
MemoryKind memory_kind(int constant);

// Collective; throws SharedError if a field is invalid or the members differ.
HeapConfig agree_on_config(Exchange& team, const shmemx_heap_config_t& config, bool own_strategy,
                           const JobPlan& plan);

}  // namespace symheap::core

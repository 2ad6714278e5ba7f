// The arithmetic of reductions and scans that the host calls.
#pragma once

#include <cstddef>
#include <span>
#include <symheap/algorithms/arithmetic.hpp>
#include <symheap/algorithms/collective.hpp>

#include "transport/host_fabric.hpp"

namespace symheap::core {

// Each member's values lie `pitch` bytes after the last one's, and are replaced by its result. A
// plain reduction computes only that of `rank`.
void combine_in_buffer(Arithmetic arithmetic, Spread spread, int members, int rank, char* values,
                       std::size_t pitch, std::size_t count);

// Combines every member's copy of `values`, which are in control memory, into `dest`.
void combine_from_control(const HostCall& call, Arithmetic arithmetic, char* dest, char* values,
                          std::size_t count);

// Combines `theirs` into `mine`, as the earlier or the later value.
void combine_pair(Arithmetic arithmetic, std::span<char> mine, const char* theirs, bool mine_first);

// This member's part of a collective, wherever its buffers are. `call` numbers PEs as the team
// does, and `before` is as for move_data.
void work_directly(const HostCall& call, int rank, const Collective& c, Arithmetic arithmetic,
                   std::size_t before);

}  // namespace symheap::core

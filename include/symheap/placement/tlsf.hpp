#pragma once

#include <cstdint>
#include <memory>
#include <symheap/placement/strategy.hpp>

namespace symheap {

// Two-level segregated fit over 64-bit offsets. Allocating, resizing and releasing take constant
// time, and free neighbours merge at once. A request fails only if no gap can hold it: before
// failing, it looks through the gaps that are too near its size for the bins to tell.
// Sizes, offsets and the capacity are multiples of `granule`, a power of two.
SYMHEAP_EXPORT std::unique_ptr<Strategy> make_tlsf(std::uint64_t granule);

}  // namespace symheap

#pragma once

#include <cstdint>
#include <memory>
#include <symheap/placement/strategy.hpp>

namespace symheap {

// Binary buddies. A block's size is rounded up to a power of two, of at least `granule`, and its
// offset is a multiple of that size.
SYMHEAP_EXPORT std::unique_ptr<Strategy> make_buddy(std::uint64_t granule);

}  // namespace symheap

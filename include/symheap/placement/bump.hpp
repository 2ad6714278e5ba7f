#pragma once

#include <cstdint>
#include <memory>
#include <symheap/placement/strategy.hpp>

namespace symheap {

// Each block follows the highest live one. A released block's space returns once every block above
// it is released too. Sizes and offsets are multiples of `granule`, a power of two.
SYMHEAP_EXPORT std::unique_ptr<Strategy> make_bump(std::uint64_t granule);

}  // namespace symheap

// What every strategy refuses, in the same words.
#pragma once

#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace symheap::core {

inline std::uint64_t checked_granule(std::uint64_t granule) {
  if (!std::has_single_bit(granule)) {
    throw std::invalid_argument("a strategy's granule must be a power of two");
  }
  return granule;
}

inline void check_request(std::uint64_t size, std::uint64_t alignment) {
  if (size == 0 || !std::has_single_bit(alignment)) {
    throw std::invalid_argument("a block needs a size, and a power of two as its alignment");
  }
}

[[noreturn]] inline void throw_no_block(std::uint64_t offset) {
  throw std::invalid_argument("no block starts at " + std::to_string(offset));
}

inline void check_invariant(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(std::string("broken invariant: ") + invariant);
}

}  // namespace symheap::core

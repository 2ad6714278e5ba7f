#pragma once

#include <cstddef>

namespace symheap::core {

// `blocks` runs of `bytes` each, with their distances at both ends, all in bytes.
struct Strides {
  std::size_t bytes = 0;
  std::size_t blocks = 1;
  std::size_t to = 0;
  std::size_t from = 0;
};

}  // namespace symheap::core

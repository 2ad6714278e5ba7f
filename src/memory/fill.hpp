// The kernel that repeats an element, which the runtimes can do only for single bytes.
#pragma once

#include <cstddef>

namespace symheap::core {

// Writes the first `width` of `bytes` to `count` places, `pitch` apart.
struct Fill {
  char* to;
  std::size_t count;
  std::size_t pitch;
  std::size_t width;
  char bytes[256];
};

const void* fill_kernel();

}  // namespace symheap::core

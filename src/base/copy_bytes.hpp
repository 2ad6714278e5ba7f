#pragma once

#include <cstddef>
#include <cstring>
#include <symheap/base/strides.hpp>
#include <symheap/port/compiler.hpp>

namespace symheap::core {

// The C library stores a lone word twice, which would undo a waiter's reset between the two.
SYMHEAP_INLINE void copy_bytes(void* to, const void* from, std::size_t bytes) {
  switch (bytes) {
    case 0: break;
    case 8: std::memmove(to, from, 8); break;
    case 4: std::memmove(to, from, 4); break;
    case 2: std::memmove(to, from, 2); break;
    default: std::memmove(to, from, bytes);
  }
}

inline void copy_blocks(char* to, const char* from, Strides strides) {
  const auto copy_all = [&](std::size_t bytes) __attribute__((always_inline)) {
    for (std::size_t i = 0; i < strides.blocks; ++i)
      copy_bytes(to + i * strides.to, from + i * strides.from, bytes);
  };
  switch (strides.bytes) {  // So that the loop has no branch or call in it.
    case 1: return copy_all(1);
    case 2: return copy_all(2);
    case 4: return copy_all(4);
    case 8: return copy_all(8);
    case 16: return copy_all(16);
    default: return copy_all(strides.bytes);
  }
}

}  // namespace symheap::core

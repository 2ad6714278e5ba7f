#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <vector>

#include "base/sizes.hpp"

namespace symheap::core {

inline constexpr std::size_t kHugePage = 2 * kMiB;

// For large tables that are read at random, where each access would otherwise miss the TLB too.
template <class T>
struct HugePageAllocator {
  using value_type = T;

  T* allocate(std::size_t count) {
    void* memory = ::operator new(count * sizeof(T), alignment_for(count));
    if (count * sizeof(T) >= kHugePage) madvise(memory, count * sizeof(T), MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t count) { ::operator delete(memory, alignment_for(count)); }

  bool operator==(const HugePageAllocator&) const = default;

 private:
  static std::align_val_t alignment_for(std::size_t count) {
    return std::align_val_t{count * sizeof(T) >= kHugePage ? kHugePage : alignof(T)};
  }
};

template <class T>
using Table = std::vector<T, HugePageAllocator<T>>;

}  // namespace symheap::core

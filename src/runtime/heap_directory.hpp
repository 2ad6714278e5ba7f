// Finds this process's heaps by their handles. A handle is never used twice, so one that outlives
// its heap, or its job, finds nothing.
#pragma once

#include <cstdint>

namespace symheap::core {

class Heap;

// Keeps a heap in the directory.
class HeapListing {
 public:
  explicit HeapListing(Heap& heap);
  HeapListing(const HeapListing&) = delete;
  HeapListing& operator=(const HeapListing&) = delete;
  ~HeapListing();

  [[nodiscard]] std::uint64_t handle() const { return handle_; }

 private:
  std::uint64_t handle_;
};

// That of the latest default heap, or zero.
std::uint64_t default_heap_handle();

// Or null.
Heap* find_heap(std::uint64_t handle);

// Heap::release_later, safe against another thread that destroys the heap. Does nothing if it has.
void release_if_heap_lives(std::uint64_t handle, void* block);

}  // namespace symheap::core

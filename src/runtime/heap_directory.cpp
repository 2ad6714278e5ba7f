#include "runtime/heap_directory.hpp"

#include <map>
#include <mutex>

#include "runtime/heap.hpp"

namespace symheap::core {
namespace {

struct Directory {
  std::mutex mutex;
  std::map<std::uint64_t, Heap*> heaps;
  std::uint64_t default_handle = 0;
  std::uint64_t last_handle = 1;  // That of SHMEMX_HEAP_DEFAULT, which stands for another.
};

// Never destroyed, since owners' destructors may run after main.
Directory& directory() {
  static auto* const state = new Directory;
  return *state;
}

}  // namespace

HeapListing::HeapListing(Heap& heap) {
  const std::scoped_lock lock(directory().mutex);
  handle_ = ++directory().last_handle;
  directory().heaps.emplace(handle_, &heap);
  if (heap.number() == 0) directory().default_handle = handle_;
}

HeapListing::~HeapListing() {
  const std::scoped_lock lock(directory().mutex);
  directory().heaps.erase(handle_);
}

std::uint64_t default_heap_handle() {
  const std::scoped_lock lock(directory().mutex);
  return directory().default_handle;
}

Heap* find_heap(std::uint64_t handle) {
  const std::scoped_lock lock(directory().mutex);
  const auto found = directory().heaps.find(handle);
  return found == directory().heaps.end() ? nullptr : found->second;
}

void release_if_heap_lives(std::uint64_t handle, void* block) {
  const std::scoped_lock lock(directory().mutex);
  const auto found = directory().heaps.find(handle);
  if (found != directory().heaps.end()) found->second->release_later(block);
}

}  // namespace symheap::core

#pragma once

#include <shmem.h>

#include <stdexcept>

namespace symheap {

struct Session {
  Session() { shmem_init(); }
  ~Session() { shmem_finalize(); }
};

template <class T>
struct View {
  T* items;

  T* data() const { return items; }
  __device__ T& operator[](size_t index) const { return items[index]; }
};

template <class T>
struct Array : View<T> {
  explicit Array(size_t size) : View<T>{static_cast<T*>(nvshmem_calloc(size, sizeof(T)))} {}
};

}  // namespace symheap

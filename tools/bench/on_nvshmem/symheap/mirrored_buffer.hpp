#pragma once

#include <cuda_runtime.h>

namespace symheap {

template <class T>
class MirroredBuffer {
 public:
  explicit MirroredBuffer(size_t size) {
    cudaMallocHost(&items_, size * sizeof(T));
    for (size_t i = 0; i < size; ++i) items_[i] = T{};
  }

  T* host() const { return items_; }
  T* device() const { return items_; }
  void download() const { cudaDeviceSynchronize(); }

 private:
  T* items_ = nullptr;
};

}  // namespace symheap

// Helpers for tests that use the GPU's runtime.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <memory>

#include "port/hip.hpp"
#include "support/symmetric.hpp"

namespace symheap::test {

inline void expect_ok(hipError_t result) {
  EXPECT_EQ(result, hipSuccess) << hipGetErrorString(result);
}

inline void finish_kernels() {
  expect_ok(hipGetLastError());
  expect_ok(hipDeviceSynchronize());
}

// Zeroed host memory that kernels can reach.
template <class T>
class Pinned : public std::unique_ptr<T[], hipError_t (*)(void*)> {
 public:
  explicit Pinned(std::size_t count = 1) : Pinned::unique_ptr(nullptr, hipHostFree) {
    void* memory = nullptr;
    expect_ok(
        hipHostMalloc(&memory, count * sizeof(T), hipHostMallocMapped | hipHostMallocCoherent));
    this->reset(static_cast<T*>(std::memset(memory, 0, count * sizeof(T))));
  }
};

}  // namespace symheap::test

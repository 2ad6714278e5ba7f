#pragma once

#include <algorithm>

#include "gpu/support.hpp"
#include "walk/walk.hpp"

namespace symheap::test {

template <class Calls, int kThreads>
__global__ void __launch_bounds__(kThreads)
    walk_kernel(int index, Arguments* arguments, Raw* results) {
  results[threadIdx.x] = Calls::call(index, *arguments);
}

// Every thread of the group must get the same result.
template <class Calls, int kThreads>
Raw in_kernel(int index, Arguments& arguments) {
  static Arguments* const reachable = Pinned<Arguments>().release();
  *reachable = arguments;
  static Raw* const results = Pinned<Raw>(kThreads).release();
  walk_kernel<Calls, kThreads><<<1, kThreads>>>(index, reachable, results);
  finish_kernels();
  arguments = *reachable;
  EXPECT_TRUE(std::all_of(results, results + kThreads, [](const Raw& result) {
    return std::memcmp(result.bytes, results->bytes, sizeof result.bytes) == 0;
  }));
  return *results;
}

}  // namespace symheap::test

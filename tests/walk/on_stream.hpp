#pragma once

#include "gpu/runtime.hpp"
#include "walk/walk.hpp"

namespace symheap::test {

template <class Calls>
Raw on_stream(int index, Arguments& arguments) {
  const Raw result = Calls::call(index, arguments);
  finish_kernels();
  return result;
}

}  // namespace symheap::test

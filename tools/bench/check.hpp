#pragma once

#include <stdexcept>

#include "port/hip.hpp"

namespace bench {

inline void check(hipError_t result) {
  if (result != hipSuccess) throw std::runtime_error(hipGetErrorString(result));
}

}  // namespace bench

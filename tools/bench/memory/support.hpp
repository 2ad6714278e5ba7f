// What the allocators' GPU rows share.
#pragma once

#include <benchmark/benchmark.h>

#include "../check.hpp"

namespace bench {

inline bool has_gpu(benchmark::State& state) {
  int gpus = 0;
  if (hipGetDeviceCount(&gpus) == hipSuccess && gpus > 0) return hipSetDevice(0) == hipSuccess;
  state.SkipWithError("there is no GPU");
  return false;
}

}  // namespace bench

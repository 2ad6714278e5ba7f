// What the sweep's interfaces in kernels share.
#pragma once

#include "gpu.hpp"

#define BENCH_WHERE __device__
#include "callers.hpp"

namespace bench {

// One member of a wave or a block makes the calls that NVSHMEM has only for threads.
template <class Group>
struct Led {
  __device__ static void quiet() {
    Group::sync();
    if (Group::leads()) Alone::quiet();
  }
  __device__ static void fence() {
    Group::sync();
    if (Group::leads()) Alone::fence();
  }
  __device__ static void await(const Arguments& a) {
    if (Group::leads()) Alone::await(a);
    Group::sync();
  }
};

template <class Group, class Caller, Op kOp>
__global__ void repeat_in_kernel(Arguments a, Walk walk) {
  const unsigned each = blockDim.x / Group::size();
  const unsigned caller = blockIdx.x * each + threadIdx.x / Group::size();
  const long fetched = repeat<Caller, kOp>(a, walk, caller, std::size_t{gridDim.x} * each);
  Led<Group>::quiet();
  if (blockIdx.x == 0 && threadIdx.x == 0) a.words->fetched = fetched;
}

template <class Group>
struct InKernel {
  static constexpr bool serves(Op /*op*/) { return true; }

  template <class Caller, Op kOp>
  static Runner of(unsigned blocks, unsigned threads) {
    const auto kernel = repeat_in_kernel<Group, Caller, kOp>;
    hipFuncAttributes attributes{};
    check(hipFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel)));
    if (attributes.maxThreadsPerBlock < static_cast<int>(threads)) return nullptr;
    return [=](const Arguments& a, const Walk& walk) {
      return gpu_seconds_of([&] { kernel<<<blocks, threads>>>(a, walk); }, kOp >= Op::kBarrier);
    };
  }
};

// `size` threads make each call.
template <class Group, class Caller>
void run_in_kernels(Sweep& sweep, const std::string& name, unsigned blocks, unsigned threads,
                    unsigned size) {
  const std::size_t callers = std::size_t{blocks} * threads / size;
  sweep.run({"kernel", name, sweep.buffers(), runners_of<InKernel<Group>, Caller>(blocks, threads),
             (callers == 1 ? 16 : 1) * kKiB * size, 8 * kKiB * size, callers});
}

}  // namespace bench

// NVSHMEM's dialect from kernels and streams.
#include <nvshmem.h>

#include <array>

#include "port/hip.hpp"
#include "scenarios/scenario.hpp"

namespace symheap::test {
namespace {

struct Shared {
  int inbox;
  int sum;
  uint64_t signal;
};

__global__ void nvshmem_ring(Shared* shared, int* own) {
  const int me = nvshmem_my_pe();
  nvshmem_int_p(own, me + 1, me);
  __syncthreads();
  nvshmemx_int_put_signal_nbi_block(&shared->inbox, own, 1, &shared->signal, 1, NVSHMEM_SIGNAL_ADD,
                                    (me + 1) % nvshmem_n_pes());
  nvshmem_signal_wait_until(&shared->signal, NVSHMEM_CMP_GE, 1);
  nvshmemx_int_sum_reduce_block(NVSHMEM_TEAM_WORLD, &shared->sum, &shared->inbox, 1);
}

__global__ void leave() { nvshmem_global_exit(5); }

Shared* start() {
  nvshmem_init();
  REQUIRE(hipSetDevice(0) == hipSuccess);
  return static_cast<Shared*>(nvshmem_calloc(1, sizeof(Shared)));
}

void expect_ring(const Shared* shared) {
  Shared seen{};
  REQUIRE(hipMemcpy(&seen, shared, sizeof seen, hipMemcpyDefault) == hipSuccess);
  const int pes = nvshmem_n_pes();
  REQUIRE(seen.inbox % pes == nvshmem_my_pe() && seen.sum == pes * (pes + 1) / 2);
}

SCENARIO(nvshmem_in_kernels) {
  Shared* shared = start();
  int* own = nullptr;
  REQUIRE(hipMalloc(&own, sizeof *own) == hipSuccess);
  std::array<void*, 2> arguments{static_cast<void*>(&shared), static_cast<void*>(&own)};
  REQUIRE(nvshmemx_collective_launch(reinterpret_cast<const void*>(nvshmem_ring), 1, 64,
                                     arguments.data(), 0, nullptr) == 0);
  expect_ring(shared);
  nvshmem_barrier_all();
  nvshmemx_signal_op_on_stream(&shared->signal, 4, NVSHMEM_SIGNAL_ADD,
                               (nvshmem_my_pe() + 1) % nvshmem_n_pes(), nullptr);
  nvshmemx_uint64_wait_until_all_on_stream(&shared->signal, 1, nullptr, NVSHMEM_CMP_EQ, 5, nullptr);
  REQUIRE(nvshmemx_uint64_g_on_stream(&shared->signal, nvshmem_my_pe(), nullptr) == 5);
}

SCENARIO(kernel_exits_globally) {
  start();
  if (nvshmem_my_pe() == 1) leave<<<1, 1>>>();
  nvshmem_barrier_all();
  static_cast<void>(hipDeviceSynchronize());
  nvshmem_barrier_all();
}

}  // namespace
}  // namespace symheap::test

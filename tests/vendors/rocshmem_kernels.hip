// rocSHMEM's dialect from kernels and streams.
#include <rocshmem/rocshmem.hpp>

#include "port/hip.hpp"
#include "scenarios/scenario.hpp"

namespace symheap::test {
namespace {

struct Shared {
  int mine;
  int inbox;
  int sum;
  uint64_t signal;
};

__global__ void rocshmem_ring(Shared* shared) {
  using namespace rocshmem;
  __shared__ rocshmem_ctx_t ctx;
  rocshmem_wg_ctx_create(0, &ctx);
  shared->mine = rocshmem_my_pe() + 1;
  __syncthreads();
  rocshmem_ctx_int_put_signal_wg(ctx, &shared->inbox, &shared->mine, 1, &shared->signal, 1,
                                 ROCSHMEM_SIGNAL_ADD, shared->mine % rocshmem_ctx_n_pes(ctx));
  rocshmem_ulong_wait_until(&shared->signal, ROCSHMEM_CMP_GE, 1);
  rocshmem_ctx_int_sum_reduce_wg(ctx, ROCSHMEM_TEAM_WORLD, &shared->sum, &shared->inbox, 1);
  rocshmem_wg_ctx_destroy(&ctx);
}

Shared* start() {
  rocshmem::rocshmem_init();
  REQUIRE(hipSetDevice(0) == hipSuccess);
  return static_cast<Shared*>(rocshmem::rocshmem_calloc(1, sizeof(Shared)));
}

void expect_ring(const Shared* shared) {
  Shared seen{};
  REQUIRE(hipMemcpy(&seen, shared, sizeof seen, hipMemcpyDefault) == hipSuccess);
  const int pes = rocshmem::rocshmem_n_pes();
  REQUIRE(seen.inbox % pes == rocshmem::rocshmem_my_pe() && seen.sum == pes * (pes + 1) / 2);
}

SCENARIO(rocshmem_in_kernels) {
  Shared* shared = start();
  rocshmem_ring<<<1, 64>>>(shared);
  expect_ring(shared);
}

}  // namespace
}  // namespace symheap::test

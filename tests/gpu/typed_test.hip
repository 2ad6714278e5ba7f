// The typed C++ API, on the host and in a kernel.
#include <symheap/symheap.hpp>

#include "gpu/runtime.hpp"

namespace symheap::test {
namespace {

// The first half comes from the left neighbour, and the second is the largest of all PEs' values.
__global__ void exchange(View<float> values, View<float> results, Team team) {
  const std::size_t count = values.size();
  values[threadIdx.x] = static_cast<float>(100 * team.rank() + threadIdx.x);
  put(results, values, (team.rank() + 1) % team.size(), by_block{});
  reduce<Op::kMax>(team, results.slice(count, count), values, by_block{});
  barrier(team, by_block{});
}

TEST(Typed, AKernelTakesViewsAndTeamsByValue) {
  Array<float> results(1);
  results = Array<float>(128);
  const Array<float> values(64);
  exchange<<<1, 64>>>(values, results, Team());
  finish_kernels();
  std::vector<float> fetched(results.size());
  get(fetched, results, shmem_my_pe());
  EXPECT_EQ(fetched[63], 100 * left_pe() + 63);
  EXPECT_EQ(fetched[127], 100 * (shmem_n_pes() - 1) + 63);
}

TEST(Typed, FailuresAreExceptionsOnEveryPe) {
  EXPECT_THROW(Array<double>(SIZE_MAX / 4), std::bad_alloc);
  EXPECT_THROW(Subteam(Team(), 0, 1, shmem_n_pes() + 1), std::invalid_argument);
}

}  // namespace
}  // namespace symheap::test

// Collectives, teams, contexts and atomics inside kernels.
#include "gpu/support.hpp"
#include "support/collective_model.hpp"

namespace symheap::test {
namespace {

struct ThreadApi : core::Thread {
  SYMHEAP_TEST_COLLECTIVES(__device__, shmem_, , );
};
struct WaveApi : core::Wave {
  SYMHEAP_TEST_COLLECTIVES(__device__, shmemx_, _wave, );
};
struct BlockApi : core::Block {
  SYMHEAP_TEST_COLLECTIVES(__device__, shmemx_, _block, );
};

struct Teams {
  shmem_team_t of_block[3];
};

template <class Api>
__global__ void __launch_bounds__(1024)
    run_rounds(Teams teams, uint32_t* memory, unsigned rounds, size_t most, int* errors) {
  const Api api{{}, teams.of_block[blockIdx.x]};
  const int rank = shmem_team_my_pe(api.team);
  if (rank < 0) return;
  const size_t words = Round::capacity(shmem_n_pes(), most);
  for (unsigned number = 0; number < rounds; ++number) {
    const Round round = Round::draw(number + 5000 * blockIdx.x, shmem_team_n_pes(api.team), most);
    uint32_t* dest = memory + 2 * words * blockIdx.x + round.offset;
    for (int i = 0; i < 20 && round.slow_member == rank; ++i) core::pause();
    round.prepare(rank, dest, dest + words, Api::rank(), Api::size());
    round.call(api, rank, dest, dest + words);
    atomicAdd(errors, round.wrong(rank, dest, Api::rank(), Api::size()));
    Api::sync();
  }
}

// Three blocks work at once: on the world, on every other PE backwards, and on a team that has come
// too late for a roomy buffer.
class KernelCollectives : public testing::Test {
 protected:
  KernelCollectives() {
    const int pes = shmem_n_pes();
    shmem_team_split_strided(SHMEM_TEAM_WORLD, pes - 1, -2, (pes + 1) / 2, nullptr, 0, &alternate_);
    for (shmem_team_t& team : copies_)
      shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes, nullptr, 0, &team);
  }

  ~KernelCollectives() override {
    shmem_team_destroy(alternate_);
    for (shmem_team_t team : copies_) shmem_team_destroy(team);
  }

  template <class Api>
  void expect_agreement(dim3 threads, unsigned rounds, size_t most) {
    const Symmetric<uint32_t> memory(6 * Round::capacity(shmem_n_pes(), most));
    const Symmetric<int> errors(1);
    const Teams teams{{SHMEM_TEAM_WORLD, alternate_, copies_[19]}};
    EXPECT_EQ(shmemx_launch(run_rounds<Api>, 3, threads, 0, nullptr, teams, memory.get(), rounds,
                            most, errors.get()),
              0);
    finish_kernels();
    EXPECT_EQ(errors.values()[0], 0) << threads.x << " threads, up to " << most << " words";
  }

  shmem_team_t alternate_{};
  shmem_team_t copies_[20]{};
};

TEST_F(KernelCollectives, AgreeWithTheModelAtEveryScope) {
  expect_agreement<ThreadApi>(1, 100, 1024);
  expect_agreement<WaveApi>(32, 500, 1024);
  expect_agreement<WaveApi>(32, 50, 20'000);
  for (const dim3 threads : {dim3(5), dim3(5, 3, 7), dim3(1024)})
    expect_agreement<BlockApi>(threads, 500, 1024);
  expect_agreement<BlockApi>(256, 100, 300'000);
}

TEST_F(KernelCollectives, PesMayUseBlocksOfDifferentSizes) {
  expect_agreement<BlockApi>(shmem_my_pe() % 2 == 0 ? 64 : 512, 300, 10'000);
}

__global__ void count_through_a_context(shmem_team_t team, long* counts) {
  shmem_ctx_t context = SHMEM_CTX_INVALID;
  if (shmem_team_create_ctx(team, 0, &context) != 0) return;
  shmem_atomic_inc(context, counts, 0);
  for (long seen = 0, old = -1; seen != old;) {
    old = seen;
    seen = shmem_ctx_long_atomic_compare_swap(context, counts + 1, old, old + (1L << 33), 0);
  }
  shmem_team_t owner = SHMEM_TEAM_INVALID;
  shmem_ctx_get_team(context, &owner);
  if (shmem_team_translate_pe(owner, 0, SHMEM_TEAM_WORLD) != shmem_n_pes() - 1 ||
      shmem_team_ptr(owner, counts, 0) != shmem_ptr(counts, shmem_n_pes() - 1)) {
    shmem_atomic_set(context, counts + 2, 1L, 0);
  }
  shmem_ctx_destroy(context);
}

TEST_F(KernelCollectives, AContextNumbersPesAsItsTeamDoes) {
  const Symmetric<long> counts(3);
  count_through_a_context<<<2, 64>>>(alternate_, counts.get());
  finish_kernels();
  shmem_barrier_all();
  const long callers = 128L * ((shmem_n_pes() + 1) / 2);
  EXPECT_EQ(counts.values(shmem_n_pes() - 1), (std::vector<long>{callers, callers << 33, 0}));
}

__global__ void mark(int* blocks) { atomicAdd(blocks, threadIdx.x == 0 ? 1 : 0); }

TEST(LaunchHelper, RefusesMoreBlocksThanFit) {
  const Symmetric<int> blocks(1);
  const int most = shmemx_max_blocks(mark, 1024);
  EXPECT_NE(shmemx_launch(mark, most + 1, 1024, 0, nullptr, blocks.get()), 0);
  EXPECT_EQ(shmemx_launch(mark, most, 1024, 0, nullptr, blocks.get()), 0);
  finish_kernels();
  EXPECT_EQ(blocks.values()[0], most);
}

}  // namespace
}  // namespace symheap::test

// Teams and contexts.
#include <gtest/gtest.h>

#include "support/symmetric.hpp"

namespace symheap::test {
namespace {

shmem_team_t split(shmem_team_t parent, int start, int stride, int size,
                   bool expect_success = true) {
  shmem_team_t team = SHMEM_TEAM_WORLD;
  EXPECT_EQ(shmem_team_split_strided(parent, start, stride, size, nullptr, 0, &team) == 0,
            expect_success);
  return team;
}

// The sum of the members' world numbers, by a collective on the team.
int sum_of_members(shmem_team_t team) {
  static int value;
  value = shmem_my_pe();
  EXPECT_EQ(shmem_int_sum_reduce(team, &value, &value, 1), 0);
  return value;
}

TEST(Teams, NestAndTranslateAndCarryContexts) {
  const int pes = shmem_n_pes();
  const Symmetric<int> block(1);
  shmem_team_t backwards = split(SHMEM_TEAM_WORLD, pes - 1, -1, pes);
  shmem_team_t alternate = split(backwards, 0, 2, (pes + 1) / 2);
  const int distance = pes - 1 - shmem_my_pe();
  EXPECT_EQ(shmem_team_my_pe(alternate), distance % 2 == 0 ? distance / 2 : -1);
  EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, shmem_my_pe(), alternate),
            shmem_team_my_pe(alternate));
  EXPECT_EQ(shmem_team_translate_pe(backwards, pes, SHMEM_TEAM_WORLD), -1);
  EXPECT_EQ(shmem_team_ptr(backwards, block.get(), 0), shmem_ptr(block.get(), pes - 1));

  shmem_ctx_t context = SHMEM_CTX_DEFAULT;
  shmem_team_t owner = SHMEM_TEAM_WORLD;
  const int failed = alternate == SHMEM_TEAM_INVALID ? 1 : 0;
  EXPECT_EQ(shmem_team_create_ctx(alternate, SHMEM_CTX_PRIVATE, &context), failed);
  EXPECT_EQ(shmem_ctx_get_team(context, &owner), failed);
  EXPECT_EQ(owner, alternate);
  const shmem_ctx_session_config_t hint{1};
  shmem_ctx_session_start(context, SHMEM_CTX_SESSION_BATCH, &hint, SHMEM_CTX_SESSION_TOTAL_OPS);
  if (failed == 0) shmem_atomic_inc(context, block.get(), 0);
  shmem_ctx_session_stop(context);
  shmem_ctx_destroy(context);
  EXPECT_EQ(shmem_sync(alternate), failed);
  shmem_barrier_all();
  EXPECT_EQ(block.values(pes - 1)[0], (pes + 1) / 2);
  shmem_team_destroy(alternate);
  shmem_team_destroy(backwards);
}

TEST(Teams, AnInvalidTripletFailsOnEveryPe) {
  const int pes = shmem_n_pes();
  const int only_on_the_last = shmem_my_pe() == pes - 1 ? pes + 1 : pes;
  for (const auto& [start, stride, size] : {std::tuple{-1, 1, 1},
                                            {pes, 1, 1},
                                            {0, 1, 0},
                                            {0, 0, 2},
                                            {0, -1, 2},
                                            {0, INT32_MAX, 3},
                                            {0, 1, only_on_the_last}}) {
    EXPECT_EQ(split(SHMEM_TEAM_WORLD, start, stride, size, false), SHMEM_TEAM_INVALID);
  }
  EXPECT_EQ(split(SHMEM_TEAM_INVALID, 0, 1, 1, false), SHMEM_TEAM_INVALID);
  EXPECT_NE(shmem_broadcastmem(SHMEM_TEAM_INVALID, nullptr, nullptr, 1, 0), 0);
  EXPECT_EQ(shmem_team_n_pes(SHMEM_TEAM_INVALID), -1);
}

TEST(Teams, OneSplitMayMakeDisjointTeams) {
  const int first = shmem_my_pe() / 2 * 2;
  const int size = std::min(2, shmem_n_pes() - first);
  shmem_team_t pair = split(SHMEM_TEAM_WORLD, first, 1, size);
  EXPECT_EQ(sum_of_members(pair), size == 2 ? 2 * first + 1 : first);
  shmem_team_destroy(pair);
}

TEST(Teams, ATwoDimensionalSplitGivesRowsAndColumns) {
  for (const int xrange : {1, 2, 3, 100}) {
    const shmem_team_config_t config{7};
    shmem_team_t row = SHMEM_TEAM_INVALID;
    shmem_team_t column = SHMEM_TEAM_INVALID;
    ASSERT_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, xrange, &config, SHMEM_TEAM_NUM_CONTEXTS, &row,
                                  nullptr, 0, &column),
              0);
    int row_sum = 0;
    int column_sum = 0;
    for (int pe = 0; pe < shmem_n_pes(); ++pe) {
      row_sum += pe / xrange == shmem_my_pe() / xrange ? pe : 0;
      column_sum += pe % xrange == shmem_my_pe() % xrange ? pe : 0;
    }
    EXPECT_EQ(sum_of_members(row), row_sum);
    EXPECT_EQ(sum_of_members(column), column_sum);
    shmem_team_config_t kept{};
    EXPECT_EQ(shmem_team_get_config(row, SHMEM_TEAM_NUM_CONTEXTS, &kept), 0);
    EXPECT_EQ(kept.num_contexts, 7);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
  }
}

TEST(Teams, ExhaustionIsUniformAndRecoverable) {
  const int pes = shmem_n_pes();
  std::vector<shmem_team_t> teams;
  for (shmem_team_t team{};
       shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes, nullptr, 0, &team) == 0;)
    teams.push_back(team);
  EXPECT_EQ(teams.size(), 1022);
  EXPECT_EQ(sum_of_members(teams.back()), pes * (pes - 1) / 2);
  shmem_team_destroy(teams[500]);
  teams[500] = split(SHMEM_TEAM_WORLD, 0, 1, pes);
  for (shmem_team_t team : teams) shmem_team_destroy(team);
}

TEST(Teams, TenThousandComeAndGo) {
  for (int i = 0; i < 10'000 && !HasFailure(); ++i) {
    shmem_team_t team = split(SHMEM_TEAM_WORLD, i % shmem_n_pes(), -1, 1 + i % shmem_n_pes());
    EXPECT_EQ(shmem_team_sync(team), shmem_my_pe() <= i % shmem_n_pes() ? 0 : 1);
    shmem_team_destroy(team);
  }
}

}  // namespace
}  // namespace symheap::test

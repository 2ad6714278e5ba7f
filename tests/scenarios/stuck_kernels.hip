// Kernels that wait for what never comes.
#include <unistd.h>

#include <csignal>

#include "port/hip.hpp"
#include "scenarios/scenario.hpp"
#include "support/symmetric.hpp"

namespace symheap::test {
namespace {

int* start() {
  shmem_init();
  return static_cast<int*>(shmem_calloc(1 << 20, sizeof(int)));
}

void finish() { REQUIRE(hipDeviceSynchronize() == hipSuccess); }

__global__ void meet() { shmemx_barrier_all_block(); }

__global__ void broadcast(int* dest, const int* source, std::size_t count, int root) {
  shmemx_int_broadcast_block(SHMEM_TEAM_WORLD, dest, source, count, root);
}

__global__ void wait_in(unsigned block, int* word) {
  if (blockIdx.x >= block) shmem_int_wait_until(word, SHMEM_CMP_LT, -2);
}

SCENARIO(kernel_roots_differ) {
  int* words = start();
  broadcast<<<1, 64>>>(words, words, 3, shmem_my_pe());
  finish();
}

SCENARIO(kernel_sizes_differ) {
  int* words = start();
  broadcast<<<1, 64>>>(words, words, shmem_my_pe() == 0 ? 3 : 50'000, 0);
  finish();
}

SCENARIO(kernel_buffers_differ) {
  int* words = start();
  broadcast<<<1, 64>>>(words, words + 100'000 + 128 * shmem_my_pe(), 50'000, 0);
  finish();
}

__global__ void broadcast_by_a_thread(int* words) {
  shmem_int_broadcast(SHMEM_TEAM_WORLD, words, words, 1000, 0);
}

SCENARIO(kernel_scopes_differ) {
  int* words = start();
  if (shmem_my_pe() == 0) broadcast_by_a_thread<<<1, 1>>>(words);
  if (shmem_my_pe() != 0) broadcast<<<1, 64>>>(words, words, 1000, 0);
  finish();
}

SCENARIO(stream_sum_meets_barrier) {
  int* words = start();
  if (shmem_my_pe() == 0)
    shmemx_int_sum_reduce_on_stream(SHMEM_TEAM_WORLD, words, words, 50'000, nullptr);
  if (shmem_my_pe() == 1) meet<<<1, 64>>>();
  finish();
}

SCENARIO(two_blocks_in_one_barrier) {
  start();
  if (shmem_my_pe() == 1) ::pause();
  meet<<<2, 64>>>();
  finish();
}

__global__ void meet_and_then_broadcast(int* word) {
  if (blockIdx.x == 0) return shmemx_barrier_all_block();
  for (int i = 0; i < 10'000; ++i) core::pause();
  shmemx_int_broadcast_block(SHMEM_TEAM_WORLD, word, word, 1, 0);
}

SCENARIO(a_second_block_joins_later) {
  int* word = start();
  if (shmem_my_pe() == 1) ::pause();
  meet_and_then_broadcast<<<2, 64>>>(word);
  finish();
}

__global__ void use_contexts(shmem_ctx_t hosts, int* word) {
  shmem_ctx_t mine{};
  shmem_ctx_create(0, &mine);
  shmem_ctx_int_p(mine, word, 1, 0);
  shmem_ctx_destroy(mine);
  shmem_ctx_int_atomic_inc(hosts == SHMEM_CTX_INVALID ? mine : hosts, word, 0);
}

SCENARIO(kernel_uses_its_destroyed_context) {
  use_contexts<<<1, 1>>>(SHMEM_CTX_INVALID, start());
  finish();
}

SCENARIO(kernel_uses_the_hosts_destroyed_context) {
  int* word = start();
  shmem_ctx_t ctx{};
  shmem_ctx_create(0, &ctx);
  use_contexts<<<64, 256>>>(ctx, word);
  finish();
  std::printf("was alive;");
  shmem_ctx_destroy(ctx);
  use_contexts<<<1, 1>>>(ctx, word);
  finish();
}

SCENARIO(kernel_is_late_for_a_barrier) {
  start();
  if (shmem_my_pe() == 1) sleep(2);
  meet<<<1, 64>>>();
  finish();
}

__global__ void sum(shmem_team_t team, int* words, std::size_t count) {
  shmemx_int_sum_reduce_block(team, words, words, count);
}

// Each wait is still on show when the next begins, and when the late PE leaves.
SCENARIO(long_waits_have_ended) {
  int* words = start();
  for (const int round : {1, 2, 3}) {
    shmem_team_t team{};
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, nullptr, 0, &team);
    if (shmem_my_pe() == 0) usleep(round == 3 ? 2'500'000 : 500'000);
    sum<<<1, 64>>>(team, words, round);
    finish();
    if (round < 3) shmem_team_destroy(team);
  }
  if (shmem_my_pe() == 1) usleep(1'200'000);
}

SCENARIO(kernels_short_waits_add_up) {
  start();
  for (int round = 0; round < 6; ++round) {
    if (shmem_my_pe() == 1) usleep(450'000);
    meet<<<1, 64>>>();
    finish();
  }
}

SCENARIO(kernel_and_stream_wait_for_words) {
  int* word = start();
  if (shmem_my_pe() == 0) wait_in<<<6, 1>>>(5, word);
  if (shmem_my_pe() == 1) shmemx_int_wait_until_on_stream(word, SHMEM_CMP_EQ, 9, nullptr);
  finish();
}

void spin_while_one(void (*fate)()) {
  int* word = start();
  if (shmem_my_pe() == 1) {
    usleep(200'000);
    fate();
  }
  wait_in<<<1024, 256>>>(0, word);
  finish();
}

SCENARIO(killed_while_kernels_spin) {
  spin_while_one([] { static_cast<void>(std::raise(SIGKILL)); });
}

SCENARIO(exits_with_3_while_kernels_spin) {
  spin_while_one([] { std::exit(3); });
}

SCENARIO(exits_with_0_while_kernels_spin) {
  spin_while_one([] { std::exit(0); });
}

SCENARIO(skips_a_kernels_barrier) {
  start();
  if (shmem_my_pe() == 0) meet<<<1, 64>>>();
  finish();
  shmem_finalize();
}

}  // namespace
}  // namespace symheap::test

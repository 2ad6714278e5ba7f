// rocSHMEM's dialect from kernels and streams.
#include <rocshmem/rocshmem.hpp>

#include "port/hip.hpp"
#include "scenarios/scenario.hpp"

namespace symheap::test {
namespace {

using namespace rocshmem;

constexpr int kMostPes = 4;
constexpr int kCount = 100;
constexpr int kRoom = kMostPes * kCount;

// Each call has a dest of its own, which starts as zeros.
struct Shared {
  int mine[kRoom];
  int inbox[kRoom];
  int late[kRoom];
  int fetched[kRoom];
  int broadcast[kRoom];
  int exchanged[kRoom];
  int gathered[kRoom];
  int sums[kRoom];
  int scattered[kRoom];
  uint64_t signal;
  uint64_t counter;
};

__device__ int failed_line;

#define EXPECT(condition) static_cast<void>((condition) || atomicCAS(&failed_line, 0, __LINE__))

__host__ __device__ int value(int rank, int i) { return 1000 * (rank + 1) + i; }

__global__ void fill(Shared* shared, rocshmem_team_t team) {
  for (int i = threadIdx.x; i < kRoom; i += blockDim.x)
    shared->mine[i] = value(rocshmem_team_my_pe(team), i);
}

__global__ void report(int* line) { *line = failed_line; }

__global__ void meet(int me, int pes) {
  EXPECT(rocshmem_my_pe() == me && rocshmem_n_pes() == pes);
  EXPECT(rocshmem_team_n_pes(ROCSHMEM_TEAM_WORLD) == pes && rocshmem_query_lds_stage_bytes() == 0);
  rocshmem_set_lds_stage(nullptr, 0);
  rocshmem_barrier_all_wg();
}

__global__ void by_thread(Shared* shared) {
  const int me = rocshmem_my_pe();
  const int next = (me + 1) % rocshmem_n_pes();
  const int previous = (me + rocshmem_n_pes() - 1) % rocshmem_n_pes();
  rocshmem_int_put_nbi(shared->inbox, shared->mine, 2, next);
  rocshmem_fence(next);
  rocshmem_signal_add(&shared->signal, 3, next);
  EXPECT(rocshmem_signal_wait_until(&shared->signal, ROCSHMEM_CMP_NE, 0) == 3);
  EXPECT(shared->inbox[1] == value(previous, 1) && shared->inbox[2] == 0);
  EXPECT(rocshmem_int_wait_until_any(shared->inbox, 3, nullptr, ROCSHMEM_CMP_EQ, 0) == 2);

  auto* half = reinterpret_cast<__half*>(shared->late);
  rocshmem_ctx_half_p(ROCSHMEM_CTX_DEFAULT, half, __float2half(-1.5F), next);
  rocshmem_pe_quiet(&next, 1);
  EXPECT(__half2float(rocshmem_half_g(half, next)) == -1.5F);
  EXPECT(rocshmem_uint64_atomic_fetch_add(&shared->counter, 4, next) == 0);
  rocshmem_barrier();
  EXPECT(rocshmem_signal_fetch(&shared->counter) == 4);
}

// A wave's collectives return a status, where a block's moves return nothing.
#define BY_GROUP(name, ...) (kByWave ? name##_wave(__VA_ARGS__) : name##_wg(__VA_ARGS__))
#define MOVE(name, ...) \
  EXPECT((kByWave ? name##_wave(__VA_ARGS__) : (name##_wg(__VA_ARGS__), 0)) == 0)

// The block is one group. The context numbers PEs as its team does.
template <bool kByWave>
__global__ void by_group(Shared* s, rocshmem_team_t team) {
  __shared__ rocshmem_ctx_t ctx;
  ctx = ROCSHMEM_CTX_DEFAULT;
  __syncthreads();
  const int status = rocshmem_wg_team_create_ctx(team, 0, &ctx);
  if (team == ROCSHMEM_TEAM_INVALID) {
    EXPECT(status != 0 && ctx == ROCSHMEM_CTX_INVALID);
    rocshmem_wg_ctx_destroy(&ctx);
    return;
  }
  const int me = rocshmem_ctx_my_pe(ctx);
  const int pes = rocshmem_ctx_n_pes(ctx);
  const int next = (me + 1) % pes;
  EXPECT(status == 0 && me == rocshmem_team_my_pe(team) && pes == rocshmem_team_n_pes(team));

  BY_GROUP(rocshmem_ctx_int_put_signal, ctx, s->inbox, s->mine, kCount, &s->signal, 1,
           ROCSHMEM_SIGNAL_ADD, next);
  rocshmem_uint64_wait_until(&s->signal, ROCSHMEM_CMP_GE, 1);
  EXPECT(s->inbox[kCount - 1] == value((me + pes - 1) % pes, kCount - 1));
  BY_GROUP(rocshmem_ctx_getmem, ctx, s->fetched, s->mine, kCount * sizeof(int), next);
  MOVE(rocshmem_ctx_int_broadcast, ctx, team, s->broadcast, s->mine, kCount, pes - 1);
  MOVE(rocshmem_alltoallmem, team, s->exchanged, s->mine, kCount * sizeof(int));
  MOVE(rocshmem_ctx_int_fcollect, ctx, team, s->gathered, s->mine, kCount);
  EXPECT(BY_GROUP(rocshmem_ctx_int_sum_reduce, ctx, team, s->sums, s->mine, kCount) == 0);
  EXPECT(BY_GROUP(rocshmem_ctx_int_max_reduce_scatter, ctx, team, s->scattered, s->mine, kCount) ==
         0);
  BY_GROUP(rocshmem_ctx_barrier, ctx, team);
  BY_GROUP(rocshmem_ctx_int_put_nbi, ctx, s->late, s->mine, kCount, next);
  rocshmem_wg_ctx_destroy(&ctx);
}

void expect_no_failure() {
  int* slot = nullptr;
  int line = 0;
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
  REQUIRE(hipMalloc(&slot, sizeof line) == hipSuccess);
  report<<<1, 1>>>(slot);
  REQUIRE(hipMemcpy(&line, slot, sizeof line, hipMemcpyDefault) == hipSuccess);
  REQUIRE(hipFree(slot) == hipSuccess);
  if (line != 0) std::printf("a kernel failed in line %d\n", line);
  REQUIRE(line == 0);
}

Shared* filled_for(rocshmem_team_t team) {
  auto* shared = static_cast<Shared*>(rocshmem_calloc(1, sizeof(Shared)));
  fill<<<1, 64>>>(shared, team);
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
  rocshmem_barrier_all();
  return shared;
}

// The root of a broadcast gets a copy too, and nothing is written beyond a count.
void expect_results(const Shared* shared, rocshmem_team_t team, bool has_all) {
  expect_no_failure();
  rocshmem_barrier_all();
  if (team == ROCSHMEM_TEAM_INVALID) return;
  const int me = rocshmem_team_my_pe(team);
  const int pes = rocshmem_team_n_pes(team);
  const int previous = (me + pes - 1) % pes;
  Shared s{};
  REQUIRE(hipMemcpy(&s, shared, sizeof s, hipMemcpyDefault) == hipSuccess);
  for (int i = 0; i < kRoom; ++i) {
    const int part = i / kCount;
    const auto first = [&](int expected) { return part == 0 ? expected : 0; };
    const auto each = [&](int expected) { return part < pes ? expected : 0; };
    REQUIRE(s.inbox[i] == first(value(previous, i)));
    REQUIRE(s.late[i] == first(value(previous, i)));
    REQUIRE(s.fetched[i] == first(value((me + 1) % pes, i)));
    REQUIRE(s.broadcast[i] == first(value(pes - 1, i)));
    REQUIRE(s.exchanged[i] == each(value(part, me * kCount + i % kCount)));
    REQUIRE(s.sums[i] == first((value(0, i) + value(pes - 1, i)) * pes / 2));
    if (!has_all) continue;
    REQUIRE(s.gathered[i] == each(value(part, i % kCount)));
    REQUIRE(s.scattered[i] == first(value(pes - 1, me * kCount + i)));
  }
}

void start() {
  REQUIRE(hipSetDevice(0) == hipSuccess);
  rocshmem_init();
  REQUIRE(rocshmem_n_pes() >= 2 && rocshmem_n_pes() <= kMostPes);
}

SCENARIO(rocshmem_in_kernels) {
  start();
  const int pes = rocshmem_n_pes();
  meet<<<1, 64>>>(rocshmem_my_pe(), pes);  // Nothing has been allocated yet.
  expect_no_failure();
  Shared* shared = filled_for(ROCSHMEM_TEAM_WORLD);
  by_thread<<<1, 1>>>(shared);
  expect_no_failure();

  int lanes = 0;
  rocshmem_team_t rest{};
  REQUIRE(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0) == hipSuccess);
  REQUIRE(rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 1, 1, pes - 1, nullptr, 0, &rest) == 0);
  for (rocshmem_team_t team : {ROCSHMEM_TEAM_WORLD, rest}) {
    shared = filled_for(team);
    by_group<true><<<1, lanes>>>(shared, team);
    expect_results(shared, team, true);
    shared = filled_for(team);
    by_group<false><<<1, 128>>>(shared, team);
    expect_results(shared, team, true);
  }
  rocshmem_finalize();
}

SCENARIO(rocshmem_on_streams) {
  start();
  constexpr size_t kBytes = kCount * sizeof(int);
  const int pes = rocshmem_n_pes();
  const int next = (rocshmem_my_pe() + 1) % pes;
  rocshmem_team_t world = ROCSHMEM_TEAM_WORLD;
  Shared* s = filled_for(world);
  hipStream_t stream{};
  REQUIRE(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking) == hipSuccess);

  rocshmem_putmem_signal_on_stream(s->inbox, s->mine, kBytes, &s->signal, 1, ROCSHMEM_SIGNAL_SET,
                                   next, stream);
  rocshmem_signal_wait_until_on_stream(&s->signal, ROCSHMEM_CMP_EQ, 1, stream);
  rocshmem_getmem_on_stream(s->fetched, s->mine, kBytes, next, stream);
  rocshmem_putmem_on_stream(s->late, s->mine, kBytes, next, stream);
  rocshmem_signal_set_on_stream(&s->counter, 5, next, stream);
  rocshmem_quiet_on_stream(stream);
  rocshmem_signal_add_on_stream(&s->counter, 2, next, stream);
  rocshmem_barrier_on_stream(ROCSHMEM_TEAM_INVALID, stream);
  rocshmem_broadcastmem_on_stream(world, s->broadcast, s->mine, kBytes, pes - 1, stream);
  rocshmem_alltoallmem_on_stream(world, s->exchanged, s->mine, kBytes, stream);
  REQUIRE(rocshmem_ctx_int_sum_reduce_on_stream(ROCSHMEM_CTX_DEFAULT, world, s->sums, s->mine,
                                                kCount, stream) == 0);
  rocshmem_barrier_all_on_stream(stream);
  REQUIRE(hipStreamSynchronize(stream) == hipSuccess);
  REQUIRE(rocshmem_signal_fetch(&s->counter) == 7);
  expect_results(s, world, false);
  rocshmem_finalize();
}

}  // namespace
}  // namespace symheap::test

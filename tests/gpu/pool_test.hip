// Malloc and free inside kernels, and an arena over a symmetric block.
#include <gmock/gmock.h>

#include <symheap/arena.hpp>
#include <symheap/pool.hpp>

#include "gpu/support.hpp"

namespace symheap::test {
namespace {

constexpr unsigned kMillion = 1U << 20;
constexpr std::size_t kMiB = std::size_t{1} << 20;

struct Tally {
  unsigned nulls;
  unsigned errors;
};

__device__ unsigned mix(unsigned number) {
  number *= 0x9e3779b1U;
  return (number ^ number >> 15) * 0x85ebca6bU >> 4;
}

// `most` if `spread` is one; otherwise from a range of that many powers of two below it.
struct Sizes {
  unsigned most;
  unsigned spread;

  [[nodiscard]] __device__ unsigned words_for(unsigned seed) const {
    return spread == 1 ? most / 4 : 2 + mix(seed) % (most / 4 >> mix(~seed) % spread);
  }
};

// A block's first word says who made it, and all others follow from that.
__device__ unsigned* make_block(PoolView pool, Sizes sizes, unsigned seed, Tally* tally) {
  auto* block = static_cast<unsigned*>(pool.malloc(4 * std::size_t{sizes.words_for(seed)}));
  if (block == nullptr) atomicAdd(&tally->nulls, 1);
  if (reinterpret_cast<std::uintptr_t>(block) % 16 != 0) atomicAdd(&tally->errors, 1);
  for (unsigned i = 0; block != nullptr && i < sizes.words_for(seed); ++i)
    block[i] = seed + i * mix(seed);
  return block;
}

__device__ void check_and_free(PoolView pool, Sizes sizes, unsigned* block, Tally* tally) {
  if (block == nullptr) return;
  const unsigned seed = block[0];
  bool right = true;
  for (unsigned i = 0; i < sizes.words_for(seed); ++i) right &= block[i] == seed + i * mix(seed);
  if (!pool.free(block) || !right) atomicAdd(&tally->errors, 1);
}

__global__ void make_all(PoolView pool, Sizes sizes, View<unsigned*> blocks, Tally* tally) {
  const unsigned me = core::Grid::rank();
  if (me < blocks.size()) blocks[me] = make_block(pool, sizes, me, tally);
}

__global__ void free_all(PoolView pool, Sizes sizes, View<unsigned*> blocks, Tally* tally,
                         bool in_place) {
  const unsigned me = core::Grid::rank();
  if (me >= blocks.size()) return;
  const unsigned other = blocks.size() - 1 - me;
  if (in_place && blocks[other] != nullptr && *blocks[other] != other) atomicAdd(&tally->errors, 1);
  check_and_free(pool, sizes, blocks[other], tally);
  blocks[other] = nullptr;
}

// Every thread swaps its new block for whatever another has left on the shelf.
__global__ void churn(PoolView pool, Sizes sizes, View<unsigned*> shelf, Tally* tally) {
  for (unsigned round = 0; round < 4; ++round) {
    const unsigned seed = core::Grid::rank() * 4 + round;
    if (mix(seed + 1) % 4 == 0) continue;
    unsigned* mine = make_block(pool, sizes, seed, tally);
    __threadfence();
    auto* place = reinterpret_cast<unsigned long long*>(&shelf[mix(seed + 2) % shelf.size()]);
    auto* theirs =
        reinterpret_cast<unsigned*>(atomicExch(place, reinterpret_cast<std::uintptr_t>(mine)));
    __threadfence();
    check_and_free(pool, sizes, theirs, tally);
  }
}

class KernelPool : public testing::Test {
 protected:
  // Returns the count of nulls.
  unsigned fill_and_empty(const Pool& pool, Sizes sizes, std::size_t threads) {
    const Array<unsigned*> blocks(threads, heap_);
    make_all<<<threads / 250 + 1, 250>>>(pool, sizes, blocks, tally_.data());
    return empty(pool, sizes, blocks, true);
  }

  unsigned empty(const Pool& pool, Sizes sizes, const Array<unsigned*>& blocks, bool in_place) {
    free_all<<<blocks.size() / 256 + 1, 256>>>(pool, sizes, blocks, tally_.data(), in_place);
    finish_kernels();
    const Tally tally = read(tally_.data(), 1)[0];
    write(tally_.data(), {Tally{}});
    EXPECT_EQ(tally.errors, 0);
    EXPECT_EQ(pool.used(), 0);
    return tally.nulls;
  }

  TeamHeap heap_{SHMEM_TEAM_WORLD};
  Array<Tally> tally_{1, heap_};
};

TEST_F(KernelPool, AMillionThreadsWriteAndCheckTheirBlocks) {
  const Pool pool(512 * kMiB, heap_);
  for (const Sizes sizes : {Sizes{16, 1}, Sizes{256, 1}, Sizes{2048, 8}})
    EXPECT_EQ(fill_and_empty(pool, sizes, kMillion), 0) << sizes.most;
  EXPECT_EQ(fill_and_empty(pool, {1 << 18, 5}, 3000), 0);
}

TEST_F(KernelPool, EverySizeInTurnFillsItExactlyAndThenGetsNull) {
  const Pool pool(16 * kMiB, heap_);
  for (const unsigned bytes : {16, 4096, 64, 32768, 65536, 256}) {
    const std::size_t fit = pool.capacity() / bytes;
    EXPECT_EQ(fill_and_empty(pool, {bytes, 1}, fit), 0) << bytes;
    EXPECT_EQ(fill_and_empty(pool, {bytes, 1}, fit + 50'000), 50'000) << bytes;
  }
  EXPECT_EQ(fill_and_empty(pool, {16 * kMiB, 1}, 3), 2);
}

TEST_F(KernelPool, ThreadsFreeEachOthersBlocksWhileOthersAllocate) {
  const Array<unsigned*> shelf(20'000, heap_);
  for (const auto& [bytes, sizes] :
       {std::pair{512 * kMiB, Sizes{1024, 7}}, {4 * kMiB, {1024, 7}}, {32 * kMiB, {1 << 17, 12}}}) {
    const Pool pool(bytes, heap_);
    const unsigned blocks = sizes.most > 1024 ? 64 : kMillion / 256;
    churn<<<blocks, 256>>>(pool, sizes, shelf, tally_.data());
    EXPECT_EQ(empty(pool, sizes, shelf, false) == 0, bytes == 512 * kMiB);
  }
}

__global__ void offer_block(PoolView pool, int** offer, int* got) {
  const int me = shmem_my_pe();
  const int right = (me + 1) % shmem_n_pes();
  for (int i = 0; i < me; ++i) static_cast<void>(pool.malloc(sizeof(int)));
  *offer = static_cast<int*>(pool.malloc(sizeof(int)));
  shmem_barrier_all();
  int* theirs = nullptr;
  shmem_getmem(&theirs, offer, sizeof theirs, right);
  shmem_int_p(pool.from_peer(theirs, right), me, right);
  shmem_barrier_all();
  *got = **offer;
}

TEST_F(KernelPool, PeersReachABlockByItsAddress) {
  const Pool pool(1, heap_);
  const Array<int*> offer(1, heap_);
  const Array<int> got(1, heap_);
  offer_block<<<1, 1>>>(pool, offer.data(), got.data());
  finish_kernels();
  EXPECT_EQ(read(got.data(), 1)[0], left_pe());
}

// Every thread makes the same calls, and then each block takes a part for itself.
__global__ void pass_through_arena(Arena arena, int* errors) {
  const int me = shmem_my_pe();
  const int pes = shmem_n_pes();
  static_cast<void>(arena.allocate(100));
  const Arena::Mark mark = arena.mark();
  static_cast<void>(arena.allocate(1000));
  arena.rewind(mark);
  Arena mine = arena.part(blockIdx.x, gridDim.x);
  int* inbox = mine.allocate<int>(blockDim.x);
  auto* arrived = mine.allocate<std::uint64_t>(1);
  shmem_int_put_signal(inbox + threadIdx.x, &me, 1, arrived, 1, SHMEM_SIGNAL_ADD, (me + 1) % pes);
  shmem_signal_wait_until(arrived, SHMEM_CMP_EQ, blockDim.x);
  if (inbox[threadIdx.x] != (me + pes - 1) % pes || mine.allocate(mine.size()) != nullptr)
    atomicAdd(errors, 1);
}

TEST(KernelArena, TheSameCallsGiveSymmetricBlocks) {
  const Symmetric<char> memory(10'000);
  const Symmetric<int> errors(1);
  pass_through_arena<<<3, 64>>>(Arena(memory.get(), 10'000), errors.get());
  finish_kernels();
  EXPECT_EQ(errors.values()[0], 0);
}

}  // namespace
}  // namespace symheap::test

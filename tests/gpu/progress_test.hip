// Host calls complete while kernels run, even when those fill the GPU.
#include <thread>

#include "gpu/support.hpp"

namespace symheap::test {
namespace {

using std::size_t;
using std::uint64_t;
using std::uint8_t;

__global__ void __launch_bounds__(1024, 2)
    wait_for_signal(uint64_t* flag, volatile int* started, bool by_testing) {
  *started = 1;
  while (by_testing && shmemx_uint64_test_block(flag, SHMEM_CMP_EQ, 1) == 0) {
  }
  shmemx_signal_wait_until_block(flag, SHMEM_CMP_EQ, 1);
}

// Queues far more waiting blocks than the GPU can hold.
class FullGpu : public testing::Test {
 protected:
  void fill(bool by_testing = false) {
    wait_for_signal<<<4096, 1024>>>(flag_.get(), started_.get(), by_testing);
    while (*static_cast<volatile int*>(started_.get()) == 0) usleep(100);
    usleep(2000);
    shmem_barrier_all();
  }

  void release(int sig_op) {
    shmem_barrier_all();
    shmem_putmem_signal(nullptr, nullptr, 0, flag_.get(), 1, sig_op, right_pe());
    finish_kernels();
  }

  Symmetric<uint64_t> flag_{1};
  Pinned<int> started_;
};

TEST_F(FullGpu, HostPutsAndGetsLandFromHostAndGpuBuffers) {
  constexpr size_t kBytes = 3'000'001;
  const Symmetric<uint8_t> dest(2 * kBytes);
  uint8_t* plain = nullptr;
  expect_ok(hipMalloc(&plain, kBytes));
  const Bytes mine = random_bytes(kBytes, shmem_my_pe());
  fill();
  shmem_putmem(dest.get(), mine.data(), kBytes, right_pe());
  shmem_quiet();
  shmem_getmem(plain, dest.get(), kBytes, right_pe());
  shmem_putmem(dest.get() + kBytes, plain, kBytes, right_pe());
  shmem_barrier_all();
  EXPECT_TRUE(read(dest.get() + kBytes, kBytes) == random_bytes(kBytes, left_pe()));

  // The kernel that was queued for the get above must not run late and undo this.
  shmem_putmem(dest.get(), Bytes(kBytes).data(), kBytes, shmem_my_pe());
  release(SHMEM_SIGNAL_SET);
  Bytes kept(kBytes);
  expect_ok(hipMemcpy(kept.data(), plain, kBytes, hipMemcpyDefault));
  EXPECT_TRUE(kept == mine);
  expect_ok(hipFree(plain));
}

TEST_F(FullGpu, SoDoSmallAndStridedOnes) {
  constexpr size_t kCount = 3000;
  const Symmetric<uint8_t> words(4 * kCount);
  const Bytes mine = random_bytes(kCount, shmem_my_pe());
  write(words.get(), mine);
  fill();
  shmem_putmem(words.get() + kCount, words.get(), kCount, shmem_my_pe());
  shmem_uint8_iput(words.get() + 2 * kCount, mine.data(), 2, 1, kCount, shmem_my_pe());
  shmem_quiet();
  Bytes seen(kCount);
  shmem_uint8_iget(seen.data(), words.get() + 2 * kCount, 1, 2, kCount, shmem_my_pe());
  EXPECT_TRUE(seen == mine);

  // The kernel that was queued for the first put must not run late and copy this.
  write(words.get(), Bytes(kCount));
  release(SHMEM_SIGNAL_SET);
  EXPECT_TRUE(read(words.get() + kCount, kCount) == mine);
}

TEST_F(FullGpu, AWaitingKernelAppliesTheHostsAtomic) {
  fill();
  release(SHMEM_SIGNAL_ADD);
  EXPECT_EQ(flag_.values()[0], 1);
}

TEST_F(FullGpu, SoDoesAKernelThatLoopsOnATest) {
  fill(true);
  release(SHMEM_SIGNAL_ADD);
  EXPECT_EQ(flag_.values()[0], 1);
}

TEST_F(FullGpu, AllocationCallsComplete) {
  constexpr size_t kBytes = size_t{40} << 20;
  fill();
  auto* block = static_cast<uint8_t*>(shmem_calloc(kBytes, 1));
  void* neighbour = shmem_malloc(kBytes);
  shmem_uint8_p(block + kBytes - 1, 7, shmem_my_pe());
  block = static_cast<uint8_t*>(shmem_realloc(block, 2 * kBytes));
  EXPECT_TRUE(read(block + kBytes - 3, 3) == (Bytes{0, 0, 7}));
  shmem_free(block);
  shmem_free(neighbour);
  release(SHMEM_SIGNAL_SET);
}

__global__ void put_when_told(uint64_t* address, int pe) {
  auto* dest = reinterpret_cast<int*>(shmem_signal_wait_until(address, SHMEM_CMP_NE, 0));
  const int values[2] = {41, 42};
  shmem_int_put(dest, values, 2, pe);
  if (auto* mapped = static_cast<int*>(shmem_ptr(dest + 2, pe))) {
    *mapped = 43;
  } else {
    shmem_int_p(dest + 2, 43, pe);
  }
}

__global__ void __launch_bounds__(1024, 2) signal_once_all_run(unsigned* arrivals, uint64_t* flag) {
  if (threadIdx.x == 0) {
    atomicAdd(arrivals, 1);
    while (*static_cast<volatile unsigned*>(arrivals) != gridDim.x) {
    }
    if (blockIdx.x == 0) shmem_signal_set(flag, 1, shmem_my_pe());
  }
  __syncthreads();
}

// The host's polls keep a kernel of the library's busy, whose room the grid needs.
TEST(PollingHost, LetsAGridTakeTheWholeGpu) {
  if (shmem_n_pes() > 1) GTEST_SKIP() << "runs on one PE, which has the GPU to itself";
  const Symmetric<unsigned> arrivals(1);
  const Symmetric<uint64_t> flag(1);
  const int blocks = shmemx_max_blocks(signal_once_all_run, 1024);
  std::thread launcher([&] {
    usleep(2000);
    signal_once_all_run<<<blocks, 1024>>>(arrivals.get(), flag.get());
  });
  EXPECT_EQ(shmem_signal_wait_until(flag.get(), SHMEM_CMP_EQ, 1), 1);
  launcher.join();
  finish_kernels();
}

// With 56 registers, 1,024 threads leave room for little more than a wave.
#if defined(__CUDACC__)
#define FIFTY_SIX_REGISTERS __maxnreg__(56)
#else
#define FIFTY_SIX_REGISTERS
#endif
__global__ void FIFTY_SIX_REGISTERS spin_until(const volatile uint64_t* word, uint64_t value,
                                               volatile int* started) {
  float busy[40];
  for (int i = 0; i < 40; ++i) busy[i] = static_cast<float>(i * threadIdx.x);
  *started = 1;
  while (*word != value) {
    for (int i = 0; i < 40; ++i) busy[i] = busy[i] * busy[(i + 1) % 40] + 1;
  }
  for (const float result : busy) {
    if (result == -1) *started = 2;
  }
}

__global__ void add_one(uint64_t* word) { shmem_uint64_atomic_inc(word, shmem_my_pe()); }

TEST(CrowdedGpu, SmallHostCallsHoldUpNoKernelThatFits) {
  if (shmem_n_pes() > 1) GTEST_SKIP() << "runs on one PE, which has the GPU to itself";
  const Symmetric<uint64_t> words(4);
  const Pinned<int> started;
  hipStream_t other{};
  expect_ok(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
  expect_ok(hipFuncSetAttribute(reinterpret_cast<const void*>(add_one),
                                hipFuncAttributePreferredSharedMemoryCarveout, 0));
  add_one<<<1, 1, 0, other>>>(words.get());
  finish_kernels();
  int multiprocessors = 0;
  expect_ok(hipDeviceGetAttribute(&multiprocessors, hipDeviceAttributeMultiprocessorCount, 0));
  spin_until<<<multiprocessors, 1024>>>(words.get(), 3, started.get());
  while (*static_cast<volatile int*>(started.get()) == 0) usleep(100);
  usleep(2000);
  for (int i = 1; i <= 20; ++i) shmem_uint64_p(words.get() + 1, i, 0);
  shmem_uint64_get(words.get() + 2, words.get() + 1, 1, 0);
  shmem_uint64_atomic_inc(words.get(), 0);
  add_one<<<1, 1, 0, other>>>(words.get());
  finish_kernels();
  EXPECT_EQ(words.values(), (std::vector<uint64_t>{3, 20, 20, 0}));
  expect_ok(hipStreamDestroy(other));
}

TEST(RunningKernel, ReachesMemoryAddedAfterItStarted) {
  const Symmetric<uint64_t> address(1);
  put_when_told<<<1, 1>>>(address.get(), right_pe());
  const shmemx_heap_stats_t stats = heap_stats();
  const bool can_grow = stats.committed < stats.size;
  void* block = shmem_malloc(can_grow ? stats.committed + 4096 : 4096);
  int* dest = can_grow
                  ? reinterpret_cast<int*>(static_cast<char*>(stats.base) + stats.committed) - 1
                  : static_cast<int*>(block);
  shmem_uint64_p(address.get(), reinterpret_cast<uint64_t>(dest), shmem_my_pe());
  finish_kernels();
  shmem_barrier_all();
  EXPECT_EQ(read(dest, 3), (std::vector{41, 42, 43}));
  shmem_free(block);
}

}  // namespace
}  // namespace symheap::test

// The parts that are not symmetric. This program starts neither the library nor MPI.
#include <gmock/gmock.h>

#include <array>
#include <set>
#include <symheap/arena.hpp>
#include <symheap/caching_allocator.hpp>
#include <symheap/host_buffer.hpp>
#include <symheap/mirrored_buffer.hpp>
#include <thread>

#include "gpu/runtime.hpp"

extern "C" int mirror_round_trip_in_c(shmemx_heap_t heap);

namespace symheap::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t kMiB = std::size_t{1} << 20;

CachingDeviceAllocator global_allocator;  // Made before main, and destroyed after it.

__global__ void write_when_told(const int* told, int* block, int value) {
  while (core::load_relaxed(told) == 0) {
  }
  *block = value;
}

__global__ void add_one(int* values) { ++values[core::Grid::rank()]; }

hipStream_t new_stream() {
  hipStream_t stream{};
  expect_ok(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

std::size_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  expect_ok(hipMemGetInfo(&free, &total));
  return free;
}

class Caching : public testing::Test {
 protected:
  ~Caching() override {
    finish_slow_kernel();
    expect_ok(hipStreamDestroy(first_));
    expect_ok(hipStreamDestroy(second_));
  }

  void* allocate(hipStream_t stream, std::size_t bytes = 1000) {
    void* block = nullptr;
    expect_ok(allocator_.DeviceAllocate(&block, bytes, stream));
    return block;
  }

  // Leaves a block in the cache that a kernel on the first stream has yet to write.
  void* free_under_slow_kernel() {
    void* block = allocate(first_);
    write_when_told<<<1, 1, 0, first_>>>(told_.get(), static_cast<int*>(block), 1);
    expect_ok(allocator_.DeviceFree(block));
    return block;
  }

  void finish_slow_kernel() {
    core::store_relaxed(told_.get(), 1);
    finish_kernels();
  }

  // A mark takes the GPU a moment, so not the very first request need see the block.
  bool soon_gets(hipStream_t stream, void* block) {
    for (int i = 0; i < 10; ++i, std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
      if (allocate(stream) == block) return true;
    }
    return false;
  }

  Pinned<int> told_;
  hipStream_t first_ = new_stream();
  hipStream_t second_ = new_stream();
  CachingDeviceAllocator allocator_{2, 8, 30};
};

TEST_F(Caching, ABlockIsReusedAtOnceOnItsStreamAndOnOthersAfterTheWork) {
  void* block = free_under_slow_kernel();
  EXPECT_EQ(allocate(first_), block);
  expect_ok(allocator_.DeviceFree(0, block));
  EXPECT_FALSE(soon_gets(second_, block));
  EXPECT_FALSE(soon_gets(nullptr, block));
  finish_slow_kernel();
  EXPECT_TRUE(soon_gets(second_, block));
}

TEST_F(Caching, AnIdleGpuHandsABlockOnAtTheFirstRequest) {
  for (int i = 0; i < 100; ++i)
    expect_ok(allocator_.DeviceFree(allocate(i % 2 == 0 ? first_ : second_)));
  EXPECT_LE(allocator_.usage(0).cached, 2 * 1024);
}

#if defined(SYMHEAP_HIP_ON_CUDA)  // On AMD, destroying a stream waits for its work.
TEST_F(Caching, ANewStreamWithADestroyedOnesHandleIsAnotherStream) {
  void* still_live = allocate(first_, 5000);
  void* block = free_under_slow_kernel();
  expect_ok(hipStreamDestroy(first_));
  expect_ok(allocator_.DeviceFree(still_live));
  first_ = new_stream();
  EXPECT_FALSE(soon_gets(first_, block));
  EXPECT_NE(allocate(first_, 5000), still_live);
  finish_slow_kernel();
  EXPECT_TRUE(soon_gets(first_, block));
}
#endif

TEST_F(Caching, EachThreadsDefaultStreamIsItsOwn) {
  void* block = allocate(hipStreamPerThread);
  write_when_told<<<1, 1, 0, hipStreamPerThread>>>(told_.get(), static_cast<int*>(block), 1);
  expect_ok(allocator_.DeviceFree(block));
  std::thread([&] { EXPECT_FALSE(soon_gets(hipStreamPerThread, block)); }).join();
}

TEST_F(Caching, ItFlushesWhenMemoryRunsOutAndKeepsToItsCap) {
  const std::size_t before = free_memory();
  std::vector<void*> blocks(before / (1024 * kMiB) - 1);
  for (void*& block : blocks) block = allocate(first_, 1024 * kMiB);
  for (void* block : blocks) expect_ok(allocator_.DeviceFree(block));
  expect_ok(allocator_.SetMaxCachedBytes(before - 4096 * kMiB));
  EXPECT_LE(allocator_.usage(0).cached, before - 4096 * kMiB);
  expect_ok(allocator_.DeviceFree(allocate(second_, before / 2)));
  EXPECT_EQ(allocator_.usage(0).cached, 0);

  expect_ok(allocator_.DeviceFree(allocate(first_, 512 * kMiB)));
  expect_ok(allocator_.FreeAllCached());
  EXPECT_GT(free_memory(), before - 64 * kMiB);
}

TEST_F(Caching, MistakesGiveTheVendorsStatusAndSpoilNothing) {
  void* block = this;
  EXPECT_EQ(allocator_.DeviceAllocate(&block, 2 * free_memory()), hipErrorOutOfMemory);
  EXPECT_EQ(block, nullptr);
  EXPECT_EQ(allocator_.DeviceAllocate(99, &block, 1), hipErrorInvalidDevice);
  EXPECT_EQ(allocator_.DeviceAllocate(nullptr, 1), hipErrorInvalidValue);
  EXPECT_EQ(allocator_.DeviceFree(this), hipErrorInvalidValue);
  expect_ok(global_allocator.DeviceAllocate(0, &block, 1));
  expect_ok(global_allocator.DeviceFree(block));
  EXPECT_EQ(global_allocator.DeviceFree(block), hipErrorInvalidValue);

  expect_ok(allocator_.DeviceFree(allocate(first_)));
  expect_ok(hipStreamBeginCapture(first_, hipStreamCaptureModeGlobal));
  EXPECT_EQ(allocator_.DeviceAllocate(&block, 1000, first_), hipErrorStreamCaptureUnsupported);
  hipGraph_t graph{};
  expect_ok(hipStreamEndCapture(first_, &graph));
  expect_ok(hipGraphDestroy(graph));
}

TEST(DeviceArenas, EachGpuHasOneAndAFailureChangesNothing) {
  DeviceArena& arena = DeviceArena::of();
  EXPECT_EQ(&arena, &DeviceArena::of(0));
  EXPECT_THROW(DeviceArena::of(99), std::runtime_error);
  arena.set_size(1000);
  int* values = arena.allocate<int>(32);
  const Arena::Mark mark = arena.mark();
  EXPECT_THAT([&] { return arena.allocate(745); },
              ThrowsMessage<OutOfMemory>(HasSubstr("744 bytes of its 1000")));
  EXPECT_THROW(static_cast<void>(arena.allocate<int>(SIZE_MAX / 4 + 2)), OutOfMemory);
  EXPECT_THROW(static_cast<void>(arena.allocate(8, 3)), std::invalid_argument);
  EXPECT_THROW(arena.set_size(2000), std::invalid_argument);
  EXPECT_EQ(arena.allocate(0), nullptr);
  EXPECT_EQ(arena.allocate(arena.available()), values + 64);
  add_one<<<1, 250>>>(values);
  finish_kernels();

  arena.rewind(mark);
  EXPECT_EQ(std::pair(arena.used(), arena.peak()), std::pair(std::size_t{128}, std::size_t{1000}));
  arena.reset();
  EXPECT_THROW(arena.rewind(mark), std::invalid_argument);
  const std::size_t free = free_memory();
  EXPECT_THROW(arena.set_size(2 * free), OutOfMemory);
  EXPECT_EQ(arena.allocate(1000), values);
  arena.reset();
  arena.set_size(free / 10 * 6);
  arena.set_size(free / 10 * 7);
  arena.set_size(0);
  EXPECT_GE(free_memory(), free);
}

TEST(DeviceArenas, ThreadsGetBlocksOfTheirOwn) {
  DeviceArena::of().set_size(4000 * 256);
  std::vector<void*> blocks(4000);
  std::array<std::thread, 4> threads;
  for (std::size_t t = 0; t < threads.size(); ++t) {
    threads[t] = std::thread([&, t] {
      for (std::size_t i = t; i < blocks.size(); i += 4)
        blocks[i] = DeviceArena::of().allocate(200);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(std::set(blocks.begin(), blocks.end()).size(), blocks.size());
  DeviceArena::of().reset();
}

TEST(PinnedBuffer, KernelsReachItAfterEveryChange) {
  HostBuffer<int> buffer(kMiB, Paging::kPinned);
  for (int round = 1; round <= 3; ++round, buffer.shrink(buffer.size() / 64)) {
    add_one<<<buffer.size() / 256, 256>>>(buffer.data());
    finish_kernels();
    EXPECT_THAT(buffer.copy(), Each(round));
  }
}

TEST(LocalMirror, BlockingCallsFollowKernels) {
  MirroredBuffer<int> mirror(kMiB);
  mirror.fill(70'000, 256);
  mirror.host()[0] = mirror.host()[1] = 5;
  mirror.upload(0, 1);
  add_one<<<kMiB / 256, 256>>>(mirror.device());
  mirror.download(0, kMiB - 1);
  const int* host = mirror.host();
  EXPECT_EQ((std::array{host[0], host[1], host[256], host[kMiB - 2], host[kMiB - 1]}),
            (std::array{6, 1, 70'001, 70'001, 70'000}));
  EXPECT_THROW(MirroredBuffer<char>(2 * free_memory()), OutOfMemory);
  EXPECT_EQ(mirror_round_trip_in_c(SHMEMX_HEAP_INVALID), 0) << "is the line that failed";
}

TEST(LocalMirror, StreamCallsTakeTheirTurn) {
  using Wide = std::array<int, 75>;
  Wide value{};
  value[0] = value[74] = 9;
  MirroredBuffer<Wide> mirror(3);
  const Pinned<int> told;
  hipStream_t stream = new_stream();
  mirror.upload_on_stream(stream);
  write_when_told<<<1, 1, 0, stream>>>(told.get(), mirror.device()->data(), 4);
  mirror.fill_on_stream(stream, value, 2);
  mirror.download_on_stream(stream, 0, 1);
  EXPECT_EQ(mirror.host()[2], Wide{});
  core::store_relaxed(told.get(), 1);
  expect_ok(hipStreamSynchronize(stream));
  EXPECT_EQ(mirror.host()[0][0], 4);
  EXPECT_EQ(mirror.host()[1], Wide{});
  EXPECT_EQ(mirror.host()[2], value);
  expect_ok(hipStreamDestroy(stream));
}

}  // namespace
}  // namespace symheap::test

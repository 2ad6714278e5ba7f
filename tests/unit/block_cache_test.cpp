// The caching allocator's rules, on a GPU that is only a model.
#include "toolkit/block_cache.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <random>
#include <thread>

#include "base/sizes.hpp"

namespace symheap::core {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Work is numbered as it is queued, and finishes in that order when the test says so.
class ModelGpu final : public GpuRuntime {
 public:
  int checked_gpu(int gpu) override { return std::max(gpu, 0); }
  StreamId identify(int gpu, void* stream) override {
    return {checked_gpu(gpu), *static_cast<std::uint64_t*>(stream)};
  }
  void require_stream_of(int /*gpu*/, void* /*stream*/) override {}

  void* allocate(int /*gpu*/, std::size_t bytes) override {
    const std::scoped_lock lock(mutex);
    if (bytes > room) return nullptr;
    room -= bytes;
    return sizes.emplace(reinterpret_cast<void*>(++allocations << 12), bytes).first->first;
  }
  std::size_t free_memory(int /*gpu*/) override { return room; }

  void free(int /*gpu*/, void* address) noexcept override {
    const std::scoped_lock lock(mutex);
    const auto gone = sizes.extract(address);
    ASSERT_FALSE(gone.empty());
    room += gone.mapped();
  }

  Mark mark_all_streams(int /*gpu*/) override {
    ++marks;
    return [this, before = queued.load()] { return finished >= before; };
  }

  Undo pin(int /*gpu*/, void* /*pages*/, std::size_t /*bytes*/) override {
    throw Error("not in the model");
  }
  void copy(int, void*, void*, const void*, std::size_t) override {
    throw Error("not in the model");
  }
  void fill(int, void*, void*, std::size_t, std::span<const std::byte>) override {
    throw Error("not in the model");
  }
  void prepare_fill(int /*gpu*/) override { throw Error("not in the model"); }
  void wait(int /*gpu*/, void* /*stream*/) override { throw Error("not in the model"); }

  std::mutex mutex;
  std::map<void*, std::size_t> sizes;
  std::size_t room = kGiB;
  std::uintptr_t allocations = 0;
  int marks = 0;
  std::atomic<std::uint64_t> queued = 0;
  std::atomic<std::uint64_t> finished = 0;
};

class CacheTest : public testing::Test {
 protected:
  static constexpr CacheOptions kOptions{2, 8, 20, ~std::size_t{0}};

  CacheTest() { gpu = std::make_unique<ModelGpu>(); }
  static GpuRuntime& runtime() { return *gpu; }

  static inline std::unique_ptr<ModelGpu> gpu;
  std::uint64_t first_ = 1;
  std::uint64_t second_ = 2;
  BlockCache cache_{runtime, kOptions};
};

TEST_F(CacheTest, NoBlockReachesAnotherStreamBeforeItsWorkIsDone) {
  struct Use {
    std::uint64_t stream;
    std::uint64_t last_work = 0;
    bool live = true;
  };
  std::mt19937_64 random(1);
  std::array<std::uint64_t, 4> handles{1, 2, 3, 4};
  std::map<void*, Use> uses;
  std::vector<void*> live;
  int crossings = 0;
  for (int step = 0; step < 50'000 && !HasFailure(); ++step) {
    const auto choice = random() % 100;
    std::uint64_t& stream = handles.at(random() % handles.size());
    if (choice < 2) {
      stream = 10 + step;  // Destroyed, and a new one has its handle.
    } else if (choice < 6) {
      gpu->finished += random() % (gpu->queued - gpu->finished + 1);
    } else if (choice == 6) {
      const std::size_t cap = random() % (8 * kMiB);
      cache_.set_cap(cap);
      EXPECT_LE(cache_.usage(0).cached, cap);
    } else if (live.size() < random() % 60) {
      const std::size_t bytes = 1 + random() % (std::size_t{1} << random() % 22);
      void* block = live.emplace_back(cache_.allocate(kCurrentGpu, bytes, &stream));
      ASSERT_EQ(gpu->sizes.at(block),
                bytes > kMiB ? bytes : std::bit_ceil(std::max<std::size_t>(bytes, 256)));
      if (const auto before = uses.find(block); before != uses.end()) {
        ASSERT_FALSE(before->second.live);
        ASSERT_TRUE(before->second.stream == stream || before->second.last_work <= gpu->finished);
        crossings += before->second.stream != stream ? 1 : 0;
      }
      uses[block] = {stream};
    } else if (!live.empty()) {
      std::swap(live[random() % live.size()], live.back());
      uses[live.back()].last_work = ++gpu->queued;
      uses[live.back()].live = false;
      cache_.free(live.back());
      live.pop_back();
    }
    ASSERT_EQ(cache_.usage(0).live + cache_.usage(0).cached, kGiB - gpu->room);
  }
  EXPECT_GT(crossings, 500);
}

TEST_F(CacheTest, ItsOwnStreamReusesABlockAtOnceAndQueuesNothing) {
  void* block = cache_.allocate(0, 1000, &first_);
  ++gpu->queued;
  cache_.free(block);
  EXPECT_EQ(cache_.allocate(0, 513, &first_), block);
  EXPECT_EQ(gpu->marks, 0);
}

TEST_F(CacheTest, AnotherStreamGetsItOnceTheWorkIsDoneButAnotherGpuNever) {
  void* block = cache_.allocate(0, 1000, &first_);
  ++gpu->queued;
  cache_.free(block);
  EXPECT_NE(cache_.allocate(0, 1000, &second_), block);
  ++gpu->finished;
  EXPECT_NE(cache_.allocate(1, 1000, &first_), block);
  EXPECT_EQ(cache_.allocate(0, 1000, &second_), block);
}

TEST_F(CacheTest, OutOfMemoryFlushesThenDropsTheRoundingThenFails) {
  gpu->room = kMiB + 600 * kKiB;
  cache_.free(cache_.allocate(0, kMiB, &first_));
  cache_.free(cache_.allocate(0, 512 * kKiB, &first_));
  void* large = cache_.allocate(0, kMiB + 1, &first_);
  EXPECT_EQ(cache_.usage(0).cached, 0);
  EXPECT_EQ(gpu->sizes.at(cache_.allocate(0, 550 * kKiB, &first_)), 550 * kKiB);
  EXPECT_THAT([&] { cache_.allocate(0, kMiB, &first_); },
              ThrowsMessage<GpuError>(HasSubstr("no room for 1048576 bytes")));
  EXPECT_THROW(cache_.allocate(0, ~std::size_t{0}, &first_), GpuError);
  cache_.free(large);
  EXPECT_NE(cache_.allocate(0, kMiB, &first_), nullptr);
}

TEST_F(CacheTest, MistakesAreNamedAndChangeNothing) {
  EXPECT_EQ(cache_.allocate(0, 0, &first_), nullptr);
  cache_.free(nullptr);
  void* block = cache_.allocate(0, 1, &first_);
  cache_.free(block);
  EXPECT_THAT([&] { cache_.free(block); }, ThrowsMessage<GpuError>(HasSubstr("freed already")));
  EXPECT_THAT([&] { cache_.free(this); }, ThrowsMessage<GpuError>(HasSubstr("no live block")));
  EXPECT_EQ(cache_.allocate(0, 1, &first_), block);
  EXPECT_NE(cache_.allocate(0, 1, &first_), block);
  EXPECT_THROW(BlockCache(runtime, {1, 1, 5, 0}), std::invalid_argument);
  EXPECT_THROW(BlockCache(runtime, {2, 6, 5, 0}), std::invalid_argument);
}

TEST_F(CacheTest, BinsArePowersOfAnyGrowthAndTheDestructorEmptiesThem) {
  {
    BlockCache cache(runtime, {3, 2, ~0U, ~std::size_t{0}});
    for (std::size_t bytes = 1, bin = 9; bytes < 3000; ++bytes) {
      if (bytes > bin) bin *= 3;
      void* block = cache.allocate(0, bytes, &first_);
      ASSERT_EQ(gpu->sizes.at(block), bin);
      cache.free(block);
    }
  }
  EXPECT_THAT(gpu->sizes, testing::IsEmpty());
}

TEST_F(CacheTest, ThreadsNeverShareABlock) {
  std::vector<std::atomic<int>> owners(100'000);
  std::vector<std::jthread> threads;
  for (std::uint64_t id = 1; id <= 4; ++id) {
    threads.emplace_back([&, id]() mutable {
      std::minstd_rand random(id);
      for (int i = 0; i < 20'000; ++i) {
        void* block = cache_.allocate(0, 1 + random() % 5000, &id);
        std::atomic<int>& owner = owners.at(reinterpret_cast<std::uintptr_t>(block) >> 12);
        ASSERT_EQ(++owner, 1);
        if (i % 500 == 0) cache_.flush();
        --owner;
        cache_.free(block);
      }
    });
  }
  threads.clear();
  cache_.flush();
  EXPECT_EQ(gpu->room, kGiB);
}

}  // namespace
}  // namespace symheap::core

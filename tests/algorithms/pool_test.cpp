// The pool's algorithm on CPU threads. ThreadSanitizer sees any block that two owners touch.
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <random>
#include <symheap/algorithms/pool.hpp>
#include <thread>
#include <vector>

namespace symheap::core {
namespace {

using Freed = PagePool::Freed;

// Hops between cursors, as the waves of a kernel do.
struct Wanderer : LoneThread {
  static std::uint32_t number() {
    static thread_local std::uint32_t calls = 0;
    return LoneThread::number() + ++calls / 8;
  }
};

class TestPool {
 public:
  explicit TestPool(unsigned pages)
      : layout_{nullptr, pages}, memory_(std::calloc(layout_.bytes() + 64, 1), std::free) {
    layout_.base =
        static_cast<char*>(memory_.get()) + -reinterpret_cast<std::uintptr_t>(memory_.get()) % 64;
  }

  [[nodiscard]] char* allocate(std::size_t bytes) const {
    return static_cast<char*>(PagePool(layout_).allocate<Wanderer>(bytes));
  }
  [[nodiscard]] Freed free(const void* block) const { return PagePool(layout_).free(block); }
  [[nodiscard]] const PoolLayout& layout() const { return layout_; }

  void expect_empty() const {
    EXPECT_EQ(layout_.header().used_pages, 0);
    char* all = allocate(layout_.capacity());
    EXPECT_EQ(all, layout_.base);
    EXPECT_EQ(free(all), Freed::kYes);
  }

 private:
  PoolLayout layout_;
  std::unique_ptr<void, void (*)(void*)> memory_;
};

template <class Work>
void on_threads(int count, const Work& work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(work, i);
}

TEST(Pool, AClassIsTheSmallestAlignedOneThatFits) {
  for (unsigned bytes = 1; bytes <= kPoolPageBytes / 2; ++bytes) {
    const unsigned size_class = class_of(bytes);
    ASSERT_LT(size_class, kRunClass);
    ASSERT_GE(slot_bytes(size_class), bytes);
    ASSERT_EQ(slot_bytes(size_class) % 16, 0);
    ASSERT_TRUE(size_class == 0 || slot_bytes(size_class - 1) < (bytes + 15) / 16 * 16);
  }
}

TEST(Pool, RandomCallsNeverOverlapAndFailOnlyWhenNoRunIsFree) {
  const TestPool pool(150);
  const PoolLayout& layout = pool.layout();
  std::mt19937_64 random(5);
  std::map<char*, std::size_t> live;
  int failures = 0;
  for (int step = 0; step < 20'000; ++step) {
    if (const auto victim = live.lower_bound(layout.base + random() % layout.capacity());
        random() % 3 == 0 && victim != live.end()) {
      ASSERT_EQ(pool.free(victim->first), Freed::kYes);
      live.erase(victim);
      continue;
    }
    const std::size_t bytes = 1 + random() % (std::size_t{1} << random() % 21);
    char* block = pool.allocate(bytes);
    if (block == nullptr) {
      ++failures;
      for (unsigned page = 0, run = 0; page < layout.pages; ++page) {
        run = (layout.taken().words[page / 64] >> page % 64 & 1) == 0 ? run + 1 : 0;
        ASSERT_LT(std::size_t{run} * kPoolPageBytes, bytes);
      }
      continue;
    }
    const auto [at, is_new] = live.emplace(block, bytes);
    ASSERT_TRUE(is_new && block >= layout.base);
    ASSERT_TRUE(at == live.begin() || std::prev(at)->first + std::prev(at)->second <= block);
    ASSERT_LE(block + bytes,
              std::next(at) == live.end() ? layout.base + layout.capacity() : std::next(at)->first);
  }
  EXPECT_GT(failures, 100);
  for (const auto& block : live) ASSERT_EQ(pool.free(block.first), Freed::kYes);
  pool.expect_empty();
}

TEST(Pool, ThreadsFillItExactlyAtOneSizeAfterAnother) {
  const TestPool pool(130);
  for (const std::size_t bytes : {256, 4096, 24576, 65536}) {
    std::vector<char*> blocks(pool.layout().pages * (kPoolPageBytes / bytes));
    std::atomic<std::size_t> next = 0;
    on_threads(4, [&](int) {
      for (std::size_t i = 0; (i = next++) < blocks.size();) blocks[i] = pool.allocate(bytes);
    });
    EXPECT_EQ(pool.allocate(bytes), nullptr);
    std::ranges::sort(blocks);
    ASSERT_NE(blocks.front(), nullptr);
    ASSERT_EQ(std::ranges::adjacent_find(blocks), blocks.end());
    on_threads(4, [&](int thread) {
      for (std::size_t i = thread; i < blocks.size(); i += 4)
        EXPECT_EQ(pool.free(blocks[i]), Freed::kYes);
    });
    pool.expect_empty();
  }
}

TEST(Pool, ThreadsFreeEachOthersBlocks) {
  for (const unsigned pages : {6, 200}) {
    const TestPool pool(pages);
    std::vector<std::atomic<char*>> shelf(64);
    on_threads(4, [&](int thread) {
      std::mt19937_64 random(thread);
      for (int i = 0; i < 15'000; ++i) {
        const std::size_t bytes = 16 + random() % (std::size_t{1} << (random() % 8 + 10));
        char* mine = pool.allocate(bytes);
        if (mine != nullptr) {
          std::memcpy(mine, &bytes, sizeof bytes);
          mine[bytes - 1] = static_cast<char>(bytes);
        }
        char* theirs = shelf[random() % shelf.size()].exchange(mine);
        if (theirs == nullptr) continue;
        std::size_t size = 0;
        std::memcpy(&size, theirs, sizeof size);
        ASSERT_EQ(theirs[size - 1], static_cast<char>(size));
        ASSERT_EQ(pool.free(theirs), Freed::kYes);
      }
    });
    for (char* block : shelf) EXPECT_TRUE(block == nullptr || pool.free(block) == Freed::kYes);
    pool.expect_empty();
  }
}

TEST(Pool, BadCallsChangeNothing) {
  const TestPool pool(4);
  EXPECT_EQ(pool.allocate(0), nullptr);
  EXPECT_EQ(pool.allocate(SIZE_MAX), nullptr);
  char* small = pool.allocate(48);
  char* kept = pool.allocate(48);
  char* run = pool.allocate(2 * kPoolPageBytes);
  EXPECT_EQ(pool.free(&pool), Freed::kForeign);
  EXPECT_EQ(pool.free(pool.layout().base + pool.layout().capacity()), Freed::kForeign);
  for (const char* inside :
       {small + 16, kept + 48, small + 1365 * 48, run + 16, run + kPoolPageBytes})
    EXPECT_EQ(pool.free(inside), Freed::kNotLive);
  for (const char* block : {small, run, kept}) {
    EXPECT_EQ(pool.free(block), Freed::kYes);
    EXPECT_EQ(pool.free(block), Freed::kNotLive);
  }
  pool.expect_empty();
}

}  // namespace
}  // namespace symheap::core

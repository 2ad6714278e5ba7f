#include <gtest/gtest.h>

#include <array>
#include <random>
#include <symheap/arena.hpp>
#include <vector>

namespace symheap {
namespace {

alignas(4096) std::array<char, 100'000> memory;

TEST(Arena, BlocksAreAlignedAndApartAndAFailureChangesNothing) {
  std::mt19937_64 random(3);
  Arena arena(memory.data() + 3, 50'001);
  std::vector<Arena::Mark> marks;
  std::size_t peak = 0;
  for (int step = 0; step < 20'000; ++step) {
    const std::size_t used = arena.used();
    const std::size_t alignment = std::size_t{1} << random() % 12;
    const std::size_t start = (3 + used + alignment - 1) / alignment * alignment - 3;
    const std::size_t bytes = 1 + random() % 3000;
    const bool fits = start + bytes <= arena.size();
    marks.push_back(arena.mark());
    ASSERT_EQ(arena.allocate(bytes, alignment), fits ? memory.data() + 3 + start : nullptr);
    ASSERT_EQ(arena.used(), fits ? start + bytes : used);
    peak = std::max(peak, arena.used());
    ASSERT_EQ(arena.peak(), peak);
    if (random() % 40 != 0) continue;
    marks.resize(1 + random() % marks.size());
    ASSERT_TRUE(arena.rewind(marks.back()));
    ASSERT_EQ(arena.used(), marks.back().used);
  }
}

TEST(Arena, AnExactFitSucceeds) {
  Arena arena(memory.data(), 1000);
  EXPECT_EQ(arena.allocate(1000, 4096), memory.data());
  arena.reset();
  ASSERT_NE(arena.allocate(1), nullptr);
  EXPECT_EQ(arena.allocate(arena.available(64) + 1, 64), nullptr);
  EXPECT_EQ(arena.allocate(arena.available(64), 64), memory.data() + 64);
  EXPECT_EQ(arena.available(1), 0);
}

TEST(Arena, BadRequestsGiveNull) {
  Arena arena(memory.data(), 1000);
  EXPECT_EQ(arena.allocate(0), nullptr);
  EXPECT_EQ(arena.allocate(SIZE_MAX), nullptr);
  EXPECT_EQ(arena.allocate<double>(SIZE_MAX / 8 + 2), nullptr);
  EXPECT_EQ(arena.allocate(8, 24), nullptr);
  EXPECT_EQ(arena.allocate(8, 0), nullptr);
  EXPECT_EQ(arena.allocate(8, std::size_t{1} << 63), nullptr);
  EXPECT_FALSE(arena.rewind({1}));
  EXPECT_EQ(arena.peak(), 0);
  EXPECT_EQ(Arena(nullptr, 1000).allocate(1), nullptr);
}

TEST(Arena, PartsShareOutWhatIsLeft) {
  Arena arena(memory.data(), 1000);
  ASSERT_NE(arena.allocate(1), nullptr);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(arena.part(i, 3).size(), 320);
    EXPECT_EQ(arena.part(i, 3).allocate(320), memory.data() + 16 + 320 * i);
  }
  EXPECT_EQ(arena.part(3, 3).size(), 0);
  EXPECT_EQ(arena.part(0, 0).size(), 0);
}

}  // namespace
}  // namespace symheap

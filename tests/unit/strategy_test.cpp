// The contract of a placement strategy, checked against a map of the live blocks.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <symheap/placement/tlsf.hpp>

#include "base/sizes.hpp"

namespace symheap {
namespace {

using core::round_up;
using std::uint64_t;

constexpr uint64_t kGranule = 64;

std::unique_ptr<Strategy> tlsf_of(uint64_t capacity) {
  auto strategy = make_tlsf(kGranule);
  strategy->grow(capacity);
  return strategy;
}

struct Model {
  uint64_t capacity = 0;
  std::map<uint64_t, uint64_t> blocks;

  template <class Visit>
  void for_each_gap(const Visit& visit) const {
    uint64_t start = 0;
    for (const auto& [offset, size] : blocks) {
      visit(start, offset);
      start = offset + size;
    }
    visit(start, capacity);
  }

  [[nodiscard]] bool fits(uint64_t size, uint64_t alignment) const {
    bool found = false;
    for_each_gap(
        [&](uint64_t from, uint64_t to) { found |= round_up(from, alignment) + size <= to; });
    return found;
  }

  [[nodiscard]] uint64_t room_at(uint64_t offset) const {
    const auto next = blocks.upper_bound(offset);
    return (next == blocks.end() ? capacity : next->first) - offset;
  }

  void expect_equal_to(const Strategy& strategy) const {
    uint64_t free = 0;
    uint64_t largest = 0;
    uint64_t frontier = 0;
    for_each_gap([&](uint64_t from, uint64_t to) {
      ASSERT_LE(from, to) << "blocks overlap";
      free += to - from;
      largest = std::max(largest, to - from);
      frontier = from;
    });
    EXPECT_EQ(strategy.used(), capacity - free);
    EXPECT_EQ(strategy.largest_gap(), largest);
    EXPECT_EQ(strategy.frontier(), frontier);
  }
};

void take_random_step(Strategy& strategy, Model& model, std::mt19937_64& random) {
  const uint64_t size = 1 + random() % (uint64_t{1} << random() % 18);
  const uint64_t rounded = round_up(size, kGranule);
  const uint64_t choice = random() % 100;
  const auto victim = model.blocks.lower_bound(random() % (model.capacity + 1));
  if (choice == 0) {
    model.capacity += rounded;
    strategy.grow(model.capacity);
  } else if (choice < 50 || victim == model.blocks.end()) {
    const uint64_t alignment = uint64_t{1} << random() % 15;
    const auto offset = strategy.allocate(size, alignment);
    ASSERT_EQ(offset.has_value(), model.fits(rounded, alignment));
    if (!offset) return;
    ASSERT_EQ(*offset % alignment, 0);
    ASSERT_TRUE(model.blocks.emplace(*offset, rounded).second);
    EXPECT_GE(strategy.find(*offset).value_or(Strategy::Block{}).alignment, alignment);
  } else if (choice < 65) {
    const bool fits = rounded <= model.room_at(victim->first);
    ASSERT_EQ(strategy.resize(victim->first, size), fits);
    if (fits) victim->second = rounded;
  } else {
    strategy.release(victim->first);
    model.blocks.erase(victim);
  }
}

TEST(Tlsf, AgreesWithTheModelAndFailsOnlyWhenNothingFits) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Model model{core::kMiB, {}};
    const auto strategy = tlsf_of(model.capacity);
    for (int step = 0; step < 5000 && !HasFailure(); ++step) {
      take_random_step(*strategy, model, random);
      model.expect_equal_to(*strategy);
      if (step % 100 == 0) strategy->check();
    }
    for (const auto& block : model.blocks) strategy->release(block.first);
    EXPECT_EQ(strategy->largest_gap(), model.capacity);
  }
}

TEST(Tlsf, TakesAnExactFitOfAnySize) {
  for (const uint64_t size :
       {kGranule, 1001 * kGranule, 5 * core::kGiB + kGranule, uint64_t{1} << 63}) {
    const auto strategy = tlsf_of(size);
    EXPECT_EQ(strategy->allocate(size + 1, 1), std::nullopt);
    EXPECT_EQ(strategy->allocate(~uint64_t{0}, 1), std::nullopt);
    EXPECT_EQ(strategy->allocate(size, uint64_t{1} << 63), 0);
    EXPECT_FALSE(strategy->resize(0, ~uint64_t{0}));
    strategy->check();
  }
}

TEST(Tlsf, RefusesBadArgumentsAndStaysUsable) {
  const auto strategy = tlsf_of(4096);
  ASSERT_EQ(strategy->allocate(256, 1), 0);
  EXPECT_THROW(strategy->release(64), std::invalid_argument);
  EXPECT_THROW(strategy->allocate(8, 3), std::invalid_argument);
  EXPECT_THROW(strategy->allocate(0, 1), std::invalid_argument);
  strategy->release(0);
  EXPECT_THROW(strategy->release(0), std::invalid_argument);
  EXPECT_EQ(strategy->allocate(4096, 1), 0);
  EXPECT_THROW(make_tlsf(48), std::invalid_argument);
}

TEST(Tlsf, HoldsAMillionBlocks) {
  constexpr uint64_t kBlocks = 1'000'000;
  const auto strategy = tlsf_of(kBlocks * kGranule);
  for (uint64_t i = 0; i < kBlocks; ++i) ASSERT_EQ(strategy->allocate(1, 1), i * kGranule);
  for (uint64_t i = 0; i < kBlocks; i += 2) strategy->release(i * kGranule);
  strategy->check();
  EXPECT_EQ(strategy->allocate(kGranule + 1, 1), std::nullopt);
  for (uint64_t i = 1; i < kBlocks; i += 2) strategy->release(i * kGranule);
  EXPECT_EQ(strategy->largest_gap(), kBlocks * kGranule);
}

}  // namespace
}  // namespace symheap

// The contract of every placement strategy, checked against a map of the live blocks.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <map>
#include <random>
#include <symheap/placement/buddy.hpp>
#include <symheap/placement/bump.hpp>
#include <symheap/placement/tlsf.hpp>

#include "base/sizes.hpp"
#include "support/first_fit.hpp"

namespace symheap {
namespace {

using core::round_up;
using std::uint64_t;

constexpr uint64_t kGranule = 64;

// Where a strategy promises to find room.
enum class Reach : std::uint8_t { kAnyGap, kAlignedPowers, kAboveAll };

struct Kind {
  const char* name;
  std::unique_ptr<Strategy> (*make)(uint64_t granule);
  Reach reach;
  bool resizes = true;
};

std::unique_ptr<Strategy> make_first_fit(uint64_t granule) {
  return std::make_unique<test::FirstFit>(granule);
}

constexpr Kind kTlsf{"Tlsf", make_tlsf, Reach::kAnyGap};
constexpr Kind kBuddy{"Buddy", make_buddy, Reach::kAlignedPowers};
constexpr Kind kBump{"Bump", make_bump, Reach::kAboveAll};
constexpr Kind kUsers{"Users", make_first_fit, Reach::kAnyGap, false};

struct Model {
  Reach reach;
  uint64_t capacity = 0;
  std::map<uint64_t, uint64_t> blocks;

  [[nodiscard]] uint64_t rounded(uint64_t size) const {
    size = round_up(size, kGranule);
    return reach == Reach::kAlignedPowers ? std::bit_ceil(size) : size;
  }

  [[nodiscard]] uint64_t frontier() const {
    return blocks.empty() ? 0 : blocks.rbegin()->first + blocks.rbegin()->second;
  }

  [[nodiscard]] bool fits(uint64_t size, uint64_t alignment) const {
    size = rounded(size);
    if (reach == Reach::kAlignedPowers) alignment = std::max(alignment, size);
    uint64_t from = 0;
    for (const auto& [offset, bytes] : blocks) {
      const uint64_t needed = reach == Reach::kAlignedPowers ? alignment : size;
      if (reach != Reach::kAboveAll && round_up(from, alignment) + needed <= offset) return true;
      from = offset + bytes;
    }
    return round_up(from, alignment) + size <= capacity;
  }

  [[nodiscard]] uint64_t room_at(uint64_t offset) const {
    const auto next = blocks.upper_bound(offset);
    return (next == blocks.end() ? capacity : next->first) - offset;
  }

  void expect_equal_to(const Strategy& strategy) const {
    std::map<uint64_t, uint64_t> listed;
    strategy.for_each_block([&](uint64_t offset, uint64_t size) { listed[offset] = size; });
    ASSERT_EQ(listed, blocks);
    uint64_t used = 0;
    for (const auto& [offset, size] : blocks) {
      ASSERT_LE(size, room_at(offset)) << "blocks overlap";
      used += size;
    }
    EXPECT_EQ(strategy.used(), used);
    EXPECT_EQ(strategy.frontier(), frontier());
    const uint64_t largest = strategy.largest_gap();
    EXPECT_TRUE(largest == 0 || fits(largest, 1));
    EXPECT_FALSE(fits(largest + 1, 1));
    strategy.check();
  }
};

class StrategyContract : public testing::TestWithParam<Kind> {
 protected:
  static std::unique_ptr<Strategy> make(uint64_t capacity) {
    auto strategy = GetParam().make(kGranule);
    strategy->grow(capacity);
    return strategy;
  }

  static void resize(Strategy& strategy, Model& model, uint64_t offset, uint64_t size) {
    const uint64_t rounded = model.rounded(size);
    const bool may = rounded <= model.room_at(offset) &&
                     (model.reach != Reach::kAlignedPowers || offset % rounded == 0);
    // A bump strategy need not reuse the space of a released neighbour.
    const bool must = may && GetParam().resizes &&
                      (model.reach != Reach::kAboveAll || rounded <= model.blocks[offset] ||
                       offset == model.blocks.rbegin()->first);
    const bool resized = strategy.resize(offset, size);
    ASSERT_TRUE(resized ? may : !must);
    if (resized) model.blocks[offset] = rounded;
  }

  static void take_random_step(Strategy& strategy, Model& model, std::mt19937_64& random) {
    const uint64_t size = 1 + random() % (uint64_t{1} << random() % 18);
    const uint64_t choice = random() % 100;
    const auto victim = model.blocks.lower_bound(random() % (model.frontier() + 1));
    if (choice == 0) {
      model.capacity += round_up(size, kGranule);
      strategy.grow(model.capacity);
    } else if (choice < 50 || victim == model.blocks.end()) {
      const uint64_t alignment = uint64_t{1} << random() % 15;
      const auto offset = strategy.allocate(size, alignment);
      ASSERT_EQ(offset.has_value(), model.fits(size, alignment));
      if (!offset) return;
      ASSERT_EQ(*offset % alignment, 0);
      ASSERT_TRUE(model.blocks.emplace(*offset, model.rounded(size)).second);
      EXPECT_GE(strategy.find(*offset).value_or(Strategy::Block{}).alignment, alignment);
    } else if (choice < 65) {
      resize(strategy, model, victim->first, size);
    } else {
      strategy.release(victim->first);
      EXPECT_FALSE(strategy.find(victim->first));
      model.blocks.erase(victim);
    }
  }
};

TEST_P(StrategyContract, AgreesWithTheModelAndFailsOnlyWhenNothingFits) {
  for (int seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    Model model{GetParam().reach, core::kMiB, {}};
    const auto strategy = make(model.capacity);
    for (int step = 0; step < 3000 && !HasFailure(); ++step) {
      take_random_step(*strategy, model, random);
      if (step % 10 == 0) model.expect_equal_to(*strategy);
    }
    for (const auto& block : std::exchange(model.blocks, {})) strategy->release(block.first);
    model.expect_equal_to(*strategy);
  }
}

TEST_P(StrategyContract, TakesAnExactFitAndRefusesOverflow) {
  for (uint64_t size : {kGranule, 1001 * kGranule, 5 * core::kGiB + kGranule, uint64_t{1} << 63}) {
    size = Model{GetParam().reach, 0, {}}.rounded(size);
    const auto strategy = make(size);
    EXPECT_EQ(strategy->allocate(size + 1, 1), std::nullopt);
    EXPECT_EQ(strategy->allocate(~uint64_t{0}, 1), std::nullopt);
    EXPECT_EQ(strategy->allocate(size, uint64_t{1} << 63), 0);
    EXPECT_FALSE(strategy->resize(0, ~uint64_t{0}));
    strategy->check();
  }
}

TEST_P(StrategyContract, RefusesBadArgumentsAndStaysUsable) {
  const auto strategy = make(4096);
  ASSERT_EQ(strategy->allocate(256, 1), 0);
  EXPECT_THROW(strategy->release(64), std::invalid_argument);
  EXPECT_THROW(strategy->allocate(8, 3), std::invalid_argument);
  EXPECT_THROW(strategy->allocate(0, 1), std::invalid_argument);
  strategy->release(0);
  EXPECT_THROW(strategy->release(0), std::invalid_argument);
  EXPECT_EQ(strategy->allocate(4096, 1), 0);
}

using BuiltIn = StrategyContract;

TEST_P(BuiltIn, HoldsAMillionBlocks) {
  constexpr uint64_t kBlocks = 1 << 20;
  const auto strategy = make(kBlocks * kGranule);
  for (uint64_t i = 0; i < kBlocks; ++i) ASSERT_EQ(strategy->allocate(1, 1), i * kGranule);
  for (uint64_t i = 0; i < kBlocks; i += 2) strategy->release(i * kGranule);
  strategy->check();
  EXPECT_EQ(strategy->allocate(kGranule + 1, 1), std::nullopt);
  for (uint64_t i = 1; i < kBlocks; i += 2) strategy->release(i * kGranule);
  EXPECT_EQ(strategy->largest_gap(), kBlocks * kGranule);
}

TEST_P(BuiltIn, NeedsAPowerOfTwoAsItsGranule) {
  EXPECT_THROW(GetParam().make(48), std::invalid_argument);
}

std::string name_of(const testing::TestParamInfo<Kind>& kind) { return kind.param.name; }

INSTANTIATE_TEST_SUITE_P(, StrategyContract, testing::Values(kTlsf, kBuddy, kBump, kUsers),
                         name_of);
INSTANTIATE_TEST_SUITE_P(, BuiltIn, testing::Values(kTlsf, kBuddy, kBump), name_of);

// A heap commits memory wherever a block lands.
TEST(Tlsf, PrefersAnyGapToTheSpaceAboveAllBlocks) {
  const auto strategy = make_tlsf(kGranule);
  strategy->grow(1000 * kGranule);
  ASSERT_EQ(strategy->allocate(900 * kGranule, 1), 0);
  ASSERT_TRUE(strategy->allocate(1, 1));
  strategy->release(0);
  EXPECT_EQ(strategy->allocate(50 * kGranule, 1), 0);
}

}  // namespace
}  // namespace symheap

// The kernels' loop of reductions, run on the host.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <symheap/algorithms/combine.hpp>
#include <vector>

namespace symheap::core {
namespace {

constexpr int kMembers = 5;

struct Member {
  unsigned member;
  unsigned members;

  [[nodiscard]] unsigned rank() const { return member; }
  [[nodiscard]] unsigned size() const { return members; }
};

template <class T, Op kOp>
void expect_exact_totals(unsigned threads, std::size_t to, std::size_t from, std::size_t count) {
  const std::size_t pitch = (count + 47) / 16 * 16;
  std::vector<T> sources(kMembers * pitch);
  std::ranges::generate(sources, std::minstd_rand(count + 1));
  std::vector<T> actual(sources.size(), 7);
  std::vector<T> expected = actual;
  for (std::size_t i = 0; i < count; ++i) {
    T total = sources[from + i];
    for (int m = 1; m < kMembers; ++m) total = apply<kOp>(total, sources[m * pitch + from + i]);
    for (int m = 0; m < kMembers; ++m) expected[m * pitch + to + i] = total;
  }

  const auto starts = [pitch](T* first) {
    return [=](int member) { return reinterpret_cast<char*>(first + member * pitch); };
  };
  for (unsigned thread = 0; thread < threads; ++thread) {
    Reducer<T, kOp>::template combine<Appetite<16, 4, 2>>(
        Member{thread, threads},
        columns(Spread::kToAll, kMembers, 0, starts(&sources[from]), starts(&actual[to])), count);
  }
  ASSERT_TRUE(actual == expected) << count << " elements of " << sizeof(T) << " bytes from +"
                                  << from << " to +" << to;
}

TEST(Combine, ChangesExactlyItsElementsAtEveryShortLengthAndAlignment) {
  for (std::size_t count = 0; count <= 40 && !HasFailure(); ++count) {
    for (std::size_t ends = 0; ends < 64; ++ends) {
      expect_exact_totals<std::uint8_t, Op::kMax>(1, ends / 8, ends % 8, count);
      expect_exact_totals<std::uint8_t, Op::kSum>(3, ends / 8, ends % 8, count);
      expect_exact_totals<std::uint16_t, Op::kSum>(2, ends / 8, ends % 8, count);
      expect_exact_totals<std::uint32_t, Op::kXor>(1, ends / 8, ends % 8, count);
      expect_exact_totals<std::uint64_t, Op::kMin>(2, ends / 8, ends % 8, count);
    }
  }
}

TEST(Combine, WorksOnArraysThatAreLongEnoughToStartOnALine) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 8; ++trial) {
    expect_exact_totals<std::uint16_t, Op::kSum>(1 + random() % 300, random() % 16, random() % 16,
                                                 140'000 + random() % 1000);
  }
}

}  // namespace
}  // namespace symheap::core

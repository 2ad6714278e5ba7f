// The kernels' copy loop, run on the host with the wave widths of real GPUs.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>
#include <symheap/algorithms/copy.hpp>
#include <symheap/algorithms/strided_copy.hpp>
#include <vector>

namespace symheap::core {
namespace {

// The members run one after another, twice: first to record what each sends to its neighbour, then
// to receive it. That is exact, since nothing sent depends on anything received.
template <unsigned kWidth>
struct ReplayedGroup {
  static constexpr unsigned kLanes = kWidth;
  static constexpr bool kOneWave = false;
  unsigned member;
  std::vector<std::deque<std::uint32_t>>& sent;
  bool recording;

  [[nodiscard]] unsigned rank() const { return member; }
  [[nodiscard]] unsigned lane() const { return member % kLanes; }
  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(sent.size()); }

  [[nodiscard]] std::uint32_t word_of_lane(std::uint32_t word, unsigned lane) const {
    if (recording) return sent[member].emplace_back(word);
    auto& words = sent.at(member - member % kLanes + lane);
    const std::uint32_t received = words.at(0);
    words.pop_front();
    return received;
  }
};

struct BoundedReader : LocalReader {
  static inline const char* first = nullptr;
  static inline const char* last = nullptr;

  template <class T>
  static T load(const T* address) {
    const auto* bytes = reinterpret_cast<const char*>(address);
    if (bytes < first || bytes + sizeof(T) > last || address_of(address) % sizeof(T) != 0) {
      throw std::out_of_range("a load is outside the source, or misaligned");
    }
    return *address;
  }

  template <class T>
  static T load_if(bool wanted, const T* address) {
    return wanted ? load(address) : T{};
  }
};

// `size` is bytes or Strides.
template <unsigned kLanes, class Size>
void expect_exact_copy(unsigned members, std::size_t to, std::size_t from, Size size) {
  static const std::vector<char> source = [] {
    std::vector<char> noise(300'000);
    std::ranges::generate(noise, std::minstd_rand(1));
    return noise;
  }();
  const auto [bytes, blocks, to_stride, from_stride] = Strides{size};
  std::vector<char> actual(to + blocks * to_stride + bytes + 64, '#');
  std::vector<char> expected = actual;
  for (std::size_t i = 0; i < blocks; ++i)
    std::copy_n(&source[from + i * from_stride], bytes, &expected[to + i * to_stride]);
  BoundedReader::first = &source[from];
  BoundedReader::last = &source[from + (blocks - 1) * from_stride + bytes];

  std::vector<std::deque<std::uint32_t>> sent(members);
  for (const bool recording : {true, false}) {
    for (unsigned member = 0; member < members; ++member) {
      copy<BoundedReader>(ReplayedGroup<kLanes>{member, sent, recording}, &actual[to],
                          &source[from], size);
    }
  }
  ASSERT_TRUE(actual == expected) << members << " members, " << blocks << " x " << bytes
                                  << " bytes from +" << from << " to +" << to;
}

TEST(Copy, ChangesExactlyItsBytesAtEveryShortLengthAndAlignment) {
  for (std::size_t bytes = 0; bytes <= 300 && !HasFailure(); ++bytes) {
    for (std::size_t ends = 0; ends < 256; ++ends) {
      expect_exact_copy<1>(1, ends / 16, ends % 16, bytes);
      expect_exact_copy<2>(5, ends / 16, ends % 16, bytes);
    }
  }
}

TEST(Copy, WorksForAnyGroupSizeAndLongLengths) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    const unsigned members = 1 + random() % (trial % 2 == 0 ? 70 : 1024);
    // Lengths near a whole number of tiles are where the predicates change.
    const std::size_t bytes =
        trial % 3 == 0 ? 4096 * (1 + random() % 40) - 40 + random() % 80 : random() % 200'000;
    expect_exact_copy<32>(members, random() % 256, random() % 256, bytes);
    expect_exact_copy<64>(members, random() % 256, random() % 256, bytes);
  }
}

TEST(Copy, MovesExactlyItsStridedBlocks) {
  std::mt19937 random(3);
  for (int trial = 0; trial < 3000 && !HasFailure(); ++trial) {
    const unsigned members = 1 + random() % (trial % 2 == 0 ? 3 : 70);
    const std::size_t element = std::size_t{1} << random() % 5;
    const std::size_t bytes = element * (trial % 3 == 0 ? 1 + random() % 3 : 1);
    const auto some = [&] { return element * (random() % 4); };
    const Strides strides{bytes, 1 + random() % (std::size_t{10} * members), bytes + some(),
                          bytes + some()};
    expect_exact_copy<32>(members, some() + (trial % 7 == 0 ? 1 : 0), some(), strides);
  }
}

}  // namespace
}  // namespace symheap::core

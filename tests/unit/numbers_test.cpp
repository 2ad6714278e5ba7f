#include <gtest/gtest.h>

#include <cmath>
#include <symheap/port/numbers.hpp>

namespace symheap::core {
namespace {

TEST(Half, ConvertsAsTheCompilerDoes) {
  for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
    const Half half{static_cast<std::uint16_t>(bits)};
    const auto expected = static_cast<float>(bit_cast<_Float16>(half));
    ASSERT_TRUE(std::isnan(expected) ? std::isnan(half.widen()) : half.widen() == expected) << bits;
  }
  for (std::uint64_t bits = 0; bits >> 32 == 0; bits += bits % 2 == 0 ? 0xfff : 1) {
    const auto value = bit_cast<float>(static_cast<std::uint32_t>(bits));
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(Half::narrow(value).widen()));
    } else {
      ASSERT_EQ(Half::narrow(value).bits, bit_cast<std::uint16_t>(static_cast<_Float16>(value)))
          << value;
    }
  }
}

TEST(BFloat16, RoundsTiesToEvenAndKeepsNan) {
  EXPECT_EQ(BFloat16::narrow(257).widen(), 256);
  EXPECT_EQ(BFloat16::narrow(259).widen(), 260);
  EXPECT_EQ(BFloat16::narrow(-257.1F).widen(), -258);
  EXPECT_TRUE(std::isnan(BFloat16::narrow(bit_cast<float>(0x7f800001U)).widen()));
}

}  // namespace
}  // namespace symheap::core

// Byte counts: rounding them, reading them as people type them, and printing them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace symheap::core {

inline constexpr std::uint64_t kKiB = 1024;
inline constexpr std::uint64_t kMiB = 1024 * kKiB;
inline constexpr std::uint64_t kGiB = 1024 * kMiB;
inline constexpr std::uint64_t kTiB = 1024 * kGiB;

// All PEs' heaps must fit in one process's 128 TiB of addresses.
inline constexpr std::uint64_t kMaxHeapBytes = 32 * kTiB;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Too much for any allocator, if it overflows.
constexpr std::uint64_t saturated_product(std::uint64_t count, std::uint64_t size) {
  std::uint64_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? ~std::uint64_t{0} : bytes;
}

// Empty unless the text is one size from 0 to kMaxHeapBytes.
std::optional<std::uint64_t> parse_size(std::string_view text);

// Such as "12 bytes" or "1572864 bytes (1.5 MiB)".
std::string format_size(std::uint64_t bytes);

}  // namespace symheap::core

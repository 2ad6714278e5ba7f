// What the sweep's buffers hold, before and after one call.
#pragma once

#include <cstddef>

#include "operations.hpp"

namespace bench {

inline constexpr char kUntouched = -1;

// Whole numbers, so that a sum is exact in any order. They repeat after a prime count.
inline constexpr std::size_t kPeriod = 1'000'003;
float source_value(int pe, std::size_t index);
char source_byte(int pe, std::size_t offset);

// One call, as the PE that receives its data sees it.
struct Outcome {
  Op op;
  std::size_t bytes;
  std::size_t source_offset;
  int me;
  int pes;
  int peer;

  [[nodiscard]] std::size_t source_bytes() const;
  [[nodiscard]] std::size_t dest_bytes() const;
  [[nodiscard]] std::size_t traffic() const;  // The least that all PEs must read and write.
  [[nodiscard]] char dest_byte(std::size_t at) const;

  // For a call on a word that held `before`.
  [[nodiscard]] long word(long before) const;
  [[nodiscard]] long fetched(long before) const;
};

}  // namespace bench

// Where the host hands small work to a kernel that is already running, and so saves a launch.
// As in a small collective, each word carries its order's number, and vouches for itself.
#pragma once

#include <cstdint>

#include "transport/kernels.hpp"

namespace symheap::core {

inline constexpr unsigned kOrderWords = sizeof(Work) / sizeof(std::uint32_t);
static_assert(kOrderWords <= 2 * 32, "one wave reads an order at once");

// In pinned memory.
struct Desk {
  alignas(128) std::uint64_t order[kOrderWords];
  alignas(128) WordPair answer;
  std::uint64_t presence;  // Twice the visits that have ended, plus one during the next.
};

struct Visit {
  Desk* desk;
  std::uint64_t earlier_visits;
  std::uint32_t first_order;
};

// In GPU cycles: about 20 us and 500 us. A visit must end even if orders keep coming, since a
// kernel of the program's may need its multiprocessor.
inline constexpr std::uint32_t kLongestIdle = 40'000;
inline constexpr std::uint32_t kLongestVisit = 1'000'000;
inline constexpr std::uint32_t kBetweenLooks = 1200;  // About half of a trip over the bus.

}  // namespace symheap::core

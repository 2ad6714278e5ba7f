// What the loops over small units share.
#pragma once

#include <cstdint>
#include <symheap/port/vector.hpp>

namespace symheap::core {

// Shares out `total` items, with several fetches in flight before the first is used.
template <unsigned kBatch = 4, class Index, class Group, class Fetch, class Use>
SYMHEAP_INLINE void in_batches(const Group& group, Index total, const Fetch& fetch,
                               const Use& use) {
  const Index step = group.size();
  SYMHEAP_NO_UNROLL
  for (Index first = group.rank(); first < total; first += kBatch * step) {
    decltype(fetch(first)) fetched[kBatch] = {};
    SYMHEAP_UNROLL
    for (unsigned k = 0; k < kBatch; ++k) {
      if (k == 0 || first + k * step < total) fetched[k] = fetch(first + k * step);
    }
    SYMHEAP_UNROLL
    for (unsigned k = 0; k < kBatch; ++k) {
      if (k == 0 || first + k * step < total) use(first + k * step, fetched[k]);
    }
  }
}

// Calls `action` with the widest unit, up to `Widest`, that divides every number in `low_bits`.
template <class Widest, class Action>
SYMHEAP_INLINE void with_widest_unit(unsigned low_bits, const Action& action) {
  if constexpr (sizeof(Widest) > 1) {
    if (low_bits % sizeof(Widest) != 0)
      return with_widest_unit<Bits<sizeof(Widest) / 2>>(low_bits, action);
  }
  action(Widest{});
}

// Moves one unit of up to 8 bytes. Each access is predicated, as a branch would take longer.
template <class Reader>
SYMHEAP_INLINE void copy_unit(char* to, const char* from, unsigned unit) {
  const auto load = [&](auto zero) {
    return Reader::load_if(unit == sizeof zero, reinterpret_cast<const decltype(zero)*>(from));
  };
  const auto store = [&](auto value) {
    if (unit == sizeof value) *reinterpret_cast<decltype(value)*>(to) = value;
  };
  const auto eight = load(std::uint64_t{});
  const auto four = load(std::uint32_t{});
  const auto two = load(std::uint16_t{});
  const auto one = load(std::uint8_t{});
  store(eight);
  store(four);
  store(two);
  store(one);
}

// The widest of up to 8 bytes that divides every number in `low_bits`.
SYMHEAP_INLINE unsigned widest_unit(unsigned low_bits) { return (low_bits | 8) & -(low_bits | 8); }

}  // namespace symheap::core

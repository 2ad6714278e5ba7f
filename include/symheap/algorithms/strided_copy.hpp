// The copy loop of strided puts and gets in a kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/call.hpp>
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
      if (first + k * step < total) fetched[k] = fetch(first + k * step);
    }
    SYMHEAP_UNROLL
    for (unsigned k = 0; k < kBatch; ++k) {
      if (first + k * step < total) use(first + k * step, fetched[k]);
    }
  }
}

template <class Unit, class Reader, class Group>
SYMHEAP_INLINE void copy_blocks_as(const Group& group, char* to, const char* from,
                                   const Strides& strides) {
  struct Move {
    Unit unit;
    char* to;
  };
  const std::size_t units = strides.bytes / sizeof(Unit);
  in_batches<sizeof(Unit) == sizeof(Vector) ? 3 : 4>(
      group, units * strides.blocks,
      [&](std::size_t i) {
        const std::size_t block = units == 1 ? i : i / units;
        const std::size_t within = (i - block * units) * sizeof(Unit);
        return Move{
            Reader::load(reinterpret_cast<const Unit*>(from + block * strides.from + within)),
            to + block * strides.to + within};
      },
      [](std::size_t /*i*/, const Move& move) { *reinterpret_cast<Unit*>(move.to) = move.unit; });
}

template <class Reader, class Group>
SYMHEAP_INLINE void copy(const Group& group, void* destination, const void* source,
                         const Strides& strides) {
  auto* to = static_cast<char*>(destination);
  const auto* from = static_cast<const char*>(source);
  Reader::begin();
  const auto low_bits = static_cast<unsigned>(address_of(to) | address_of(from) | strides.bytes |
                                              strides.to | strides.from);
  if (low_bits % 16 == 0) {
    copy_blocks_as<Vector, Reader>(group, to, from, strides);
  } else if (low_bits % 8 == 0) {
    copy_blocks_as<std::uint64_t, Reader>(group, to, from, strides);
  } else if (low_bits % 4 == 0) {
    copy_blocks_as<std::uint32_t, Reader>(group, to, from, strides);
  } else if (low_bits % 2 == 0) {
    copy_blocks_as<std::uint16_t, Reader>(group, to, from, strides);
  } else {
    copy_blocks_as<std::uint8_t, Reader>(group, to, from, strides);
  }
}

}  // namespace symheap::core

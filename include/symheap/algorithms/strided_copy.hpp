// The copy loop of strided puts and gets in a kernel.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/batches.hpp>
#include <symheap/algorithms/call.hpp>
#include <symheap/port/vector.hpp>

namespace symheap::core {

// Blocks of one unit, as in an iput, need no division.
template <class Unit, class Reader, class Group>
SYMHEAP_INLINE void copy_units(const Group& group, char* to, const char* from,
                               const Strides& strides) {
  constexpr unsigned kBatch = sizeof(Unit) == sizeof(Vector) ? 3 : sizeof(Unit) == 8 ? 6 : 8;
  const unsigned step = Frugal<Group>{group}.size();
  const unsigned rank = Frugal<Group>{group}.rank();
  to += rank * strides.to;
  from += rank * strides.from;
  SYMHEAP_NO_UNROLL
  for (auto left = static_cast<std::ptrdiff_t>(strides.blocks - rank); left > 0;
       left -= kBatch * step) {
    const unsigned reach = left < kBatch * step ? static_cast<unsigned>(left) : kBatch * step;
    Unit units[kBatch] = {};
    SYMHEAP_UNROLL
    for (unsigned k = 0; k < kBatch; ++k, from += step * strides.from) {
      if (k == 0 || k * step < reach) units[k] = Reader::load(reinterpret_cast<const Unit*>(from));
    }
    SYMHEAP_UNROLL
    for (unsigned k = 0; k < kBatch; ++k, to += step * strides.to) {
      if (k == 0 || k * step < reach) *reinterpret_cast<Unit*>(to) = units[k];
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
  if (!kIsFrugal<Group> && units == 1) return copy_units<Unit, Reader>(group, to, from, strides);
  in_batches<sizeof(Unit) == sizeof(Vector) ? 3 : 4>(
      Frugal<Group>{group}, units * strides.blocks,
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
  if (const unsigned unit = widest_unit(low_bits);
      both(unit == strides.bytes, strides.blocks <= group.size())) {
    const unsigned block = group.rank();
    if (block < static_cast<unsigned>(strides.blocks))
      copy_unit<Reader>(to + block * strides.to, from + block * strides.from,
                        static_cast<unsigned>(strides.bytes));
    return;
  }
  with_widest_unit<Vector>(low_bits, [&](auto unit) {
    copy_blocks_as<decltype(unit), Reader>(group, to, from, strides);
  });
}

}  // namespace symheap::core

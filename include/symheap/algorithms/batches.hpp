// What the loops over small units share.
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
      if (k == 0 || first + k * step < total) fetched[k] = fetch(first + k * step);
    }
    SYMHEAP_UNROLL
    for (unsigned k = 0; k < kBatch; ++k) {
      if (k == 0 || first + k * step < total) use(first + k * step, fetched[k]);
    }
  }
}

// Where the vectors of so many bytes should start at their destination.
SYMHEAP_INLINE unsigned boundary_for(std::size_t bytes) {
  constexpr unsigned kLine = 128;
  constexpr std::size_t kWorthWholeLines = std::size_t{256} << 10;
  return bytes < kWorthWholeLines ? sizeof(Vector) : kLine;
}

// An array as packs that are aligned at its destination, and the single units on both sides of
// them. A store that covers only part of a cache sector costs far more than such a load.
template <class Pack, class Unit>
struct Packing {
  std::size_t head;  // In bytes, as are the offsets.
  std::size_t packs;
  std::size_t units;

  SYMHEAP_INLINE Packing(const void* dest, std::size_t bytes) {
    const unsigned boundary = alignof(Pack) < sizeof(Vector) ? alignof(Pack) : boundary_for(bytes);
    head = -address_of(dest) & (boundary - 1);
    packs = head < bytes && head % sizeof(Unit) == 0 ? (bytes - head) / sizeof(Pack) : 0;
    units = (bytes - packs * sizeof(Pack)) / sizeof(Unit);
  }

  [[nodiscard]] SYMHEAP_INLINE std::size_t unit_at(std::size_t i) const {
    return i * sizeof(Unit) + (i * sizeof(Unit) < head ? 0 : packs * sizeof(Pack));
  }

  [[nodiscard]] SYMHEAP_INLINE bool aligns(const void* source) const {
    return (address_of(source) + head) % alignof(Pack) == 0;
  }
};

// Reads a pack from an address that is only aligned for its units. Narrow ones come in the aligned
// words that hold them.
template <class Pack, class Unit>
SYMHEAP_INLINE Pack load_unaligned(const char* from) {
  constexpr unsigned kWords = sizeof(Pack) / 4;
  const unsigned past = alignof(Unit) < 4 ? address_of(from) % 4 : 0;
  const auto* words = reinterpret_cast<const std::uint32_t*>(from - past);
  std::uint32_t seen[kWords + 1];
  SYMHEAP_UNROLL
  for (unsigned i = 0; i <= kWords; ++i) seen[i] = i < kWords || past != 0 ? words[i] : 0;
  struct {
    std::uint32_t word[kWords];
  } pack;
  SYMHEAP_UNROLL
  for (unsigned i = 0; i < kWords; ++i) pack.word[i] = funnel_shift(seen[i], seen[i + 1], 8 * past);
  return bit_cast<Pack>(pack);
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

// One unit of up to 8 bytes, or none, on its way. Each access is predicated, as a branch would take
// longer.
template <class Reader>
struct Carried {
  unsigned unit;
  std::uint64_t eight;
  std::uint32_t four;
  std::uint16_t two;
  std::uint8_t one;

  SYMHEAP_INLINE Carried(const char* from, unsigned unit)
      : unit(unit),
        eight(load<std::uint64_t>(from)),
        four(load<std::uint32_t>(from)),
        two(load<std::uint16_t>(from)),
        one(load<std::uint8_t>(from)) {}

  SYMHEAP_INLINE void store(char* to) const {
    store(to, eight);
    store(to, four);
    store(to, two);
    store(to, one);
  }

 private:
  template <class T>
  SYMHEAP_INLINE T load(const char* from) const {
    return Reader::load_if(unit == sizeof(T), reinterpret_cast<const T*>(from));
  }

  template <class T>
  SYMHEAP_INLINE void store(char* to, T value) const {
    if (unit == sizeof value) *reinterpret_cast<T*>(to) = value;
  }
};

template <class Reader>
SYMHEAP_INLINE void copy_unit(char* to, const char* from, unsigned unit) {
  Carried<Reader>(from, unit).store(to);
}

// The widest of up to 8 bytes that divides every number in `low_bits`.
SYMHEAP_INLINE unsigned widest_unit(unsigned low_bits) { return (low_bits | 8) & -(low_bits | 8); }

}  // namespace symheap::core

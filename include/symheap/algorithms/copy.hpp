// The copy loop of every put and get in a kernel. It touches no byte outside either buffer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/batches.hpp>
#include <symheap/algorithms/call.hpp>
#include <symheap/port/vector.hpp>

namespace symheap::core {

// A copy is a head, a body of vectors that are aligned at the destination, and a tail.
struct CopyPlan {
  std::size_t head;
  std::size_t body;
  unsigned shift;  // How far the body's source is past a vector boundary.
};

SYMHEAP_INLINE CopyPlan plan_copy(const char* to, const char* from, std::size_t bytes) {
  constexpr unsigned kVector = sizeof(Vector);
  const unsigned boundary = boundary_for(bytes);
  const auto shift = static_cast<unsigned>((address_of(from) - address_of(to)) % kVector);
  auto head = static_cast<unsigned>(-address_of(to) & (boundary - 1));
  // A shifted body reads whole vectors on both sides of its bytes.
  if (head < shift) head += boundary;
  const std::size_t overread = -shift % kVector;
  return {head, (bytes - head - overread) / kVector * kVector, shift};
}

// For what is too short to have a body, and for a group that is less than a wave.
template <class Unit, class Reader, class Group>
SYMHEAP_INLINE void copy_without_vectors(const Group& group, char* to, const char* from,
                                         std::size_t bytes) {
  constexpr int kEach = Group::kLanes > 1 || kIsFrugal<Group> ? 4 : sizeof(Unit) < 4 ? 12 : 6;
  const Frugal<Group> rare{group};
  const unsigned step = rare.size() * sizeof(Unit);
  const unsigned first = rare.rank() * sizeof(Unit);
  to += first;
  from += first;
  SYMHEAP_NO_UNROLL
  for (auto left = static_cast<std::ptrdiff_t>(bytes - first); left > 0;
       left -= kEach * step, to += kEach * step, from += kEach * step) {
    const unsigned reach = left < kEach * step ? static_cast<unsigned>(left) : kEach * step;
    Unit units[kEach];
    SYMHEAP_UNROLL
    for (unsigned k = 0; k < kEach; ++k)
      units[k] = Reader::load_if(k * step < reach, reinterpret_cast<const Unit*>(from + k * step));
    SYMHEAP_UNROLL
    for (unsigned k = 0; k < kEach; ++k) {
      if (k * step < reach) *reinterpret_cast<Unit*>(to + k * step) = units[k];
    }
  }
}

// Head and tail go side by side. The last members come first, so that in a block other waves start
// on the body meanwhile.
template <class Unit, class Reader, class Group>
SYMHEAP_INLINE void copy_edges(const Group& group, char* to, const char* from, std::size_t bytes,
                               const CopyPlan& plan) {
  constexpr int kEach = Group::kLanes > 1 ? 1 : kIsFrugal<Group> ? 2 : 4;
  constexpr int kUnit = sizeof(Unit);
  const unsigned size = Frugal<Group>{group}.size();
  const unsigned rank = Frugal<Group>{group}.rank();
  const unsigned first = (Group::kOneWave ? rank : size - 1 - rank) * kUnit;
  const unsigned step = size * kEach * kUnit;
  const std::size_t apart = plan.head + plan.body;
  auto head = static_cast<std::ptrdiff_t>(plan.head - first);
  auto tail = static_cast<std::ptrdiff_t>(bytes - apart - first);
  to += first;
  from += first;
  SYMHEAP_NO_UNROLL
  for (; head > 0 || tail > 0; head -= step, tail -= step, to += step, from += step) {
    const auto* source = reinterpret_cast<const Unit*>(from);
    Unit heads[kEach];
    Unit tails[kEach];
    SYMHEAP_UNROLL
    for (int k = 0; k < kEach; ++k) {
      heads[k] = Reader::load_if(k * kUnit < head, source + k);
      tails[k] = Reader::load_if(k * kUnit < tail, reinterpret_cast<const Unit*>(from + apart) + k);
    }
    SYMHEAP_UNROLL
    for (int k = 0; k < kEach; ++k) {
      if (k * kUnit < head) reinterpret_cast<Unit*>(to)[k] = heads[k];
      if (k * kUnit < tail) reinterpret_cast<Unit*>(to + apart)[k] = tails[k];
    }
  }
}

// Moves what keeps the length from being as well aligned as the addresses, and returns its size. A
// lone thread would otherwise move every byte by itself.
template <class Reader>
SYMHEAP_INLINE unsigned copy_odd_end(char* to, const char* from, std::size_t bytes) {
  const unsigned odd =
      bytes & (widest_unit(static_cast<unsigned>(address_of(to) | address_of(from))) - 1);
  if (odd == 0 || bytes < 8) return 0;
  SYMHEAP_NO_UNROLL
  for (unsigned rest = odd; rest != 0; rest &= rest - 1) {
    const unsigned unit = rest & -rest;
    bytes -= unit;
    copy_unit<Reader>(to + bytes, from + bytes, unit);
  }
  return odd;
}

// One lane's walk over its wave's tiles, each of kRows by kLanes vectors. All of a tile's loads are
// issued before its first store, because the rate is the bytes in flight over the memory's latency.
template <class Reader, class Group, bool kShifted>
struct TileWalk {
  static constexpr int kLanes = Group::kLanes;
  static constexpr bool kPrefetches =
      Reader::kCanPrefetch && !kIsFrugal<Group> && (Group::kOneWave || !kShifted);
  // The most that leave registers for 1,024 threads a block.
  static constexpr int kRows = kIsFrugal<Group>       ? (kShifted || kLanes == 1 ? 4 : 6)
                               : !kShifted            ? 8
                               : Reader::kHoldsSignal ? 5
                               : kPrefetches          ? 7
                                                      : 8;
  static constexpr int kTile = kRows * kLanes;

  Vector* to;
  const Vector* from;
  std::ptrdiff_t rest;  // From the start of the tile.
  unsigned step;
  int lane;

  // The full waves take tiles in turn; a short last wave gets none.
  SYMHEAP_INLINE TileWalk(const Group& group, char* dest, const char* source, std::size_t bytes)
      : step((Group::kOneWave ? 1 : Frugal<Group>{group}.size() / kLanes) * kTile),
        lane(static_cast<int>(group.lane())) {
    const unsigned first = Group::kOneWave ? 0 : group.rank() / kLanes * kTile;
    to = reinterpret_cast<Vector*>(dest) + (first + lane);
    from = reinterpret_cast<const Vector*>(source) + (first + lane);
    rest = first < step ? static_cast<std::ptrdiff_t>(bytes / sizeof(Vector) - first) : 0;
  }

  // This lane has a vector in row r if r * kLanes is below this.
  [[nodiscard]] SYMHEAP_INLINE int reach() const {
    return (rest < kTile ? static_cast<int>(rest) : kTile) - lane;
  }

  // Each lane asks for one line of the next tile; a shifted tile, or a thread, reaches a line
  // further. Once many waves are under way they hide each other's latency, and prefetches would
  // only slow the stores.
  SYMHEAP_INLINE void look_ahead() const {
    if constexpr (kPrefetches) {
      const unsigned ahead = step + (kShifted || kLanes == 1 ? 8 : 0) + lane * kRows;
      if (ahead < rest && (Group::kOneWave || rest <= 2 * step))
        Reader::prefetch(from + (ahead - lane));
    }
  }

  SYMHEAP_INLINE void advance() {
    to += step;
    from += step;
    rest -= step;
  }
};

template <class Reader, class Group>
SYMHEAP_INLINE void copy_aligned(TileWalk<Reader, Group, false> walk) {
  using Walk = decltype(walk);
  Vector row[Walk::kRows] = {};
  SYMHEAP_NO_UNROLL
  for (; walk.rest > 0; walk.advance()) {
    SYMHEAP_UNROLL
    for (int r = 0; r < Walk::kRows; ++r) {
      if (r * Walk::kLanes < walk.reach()) row[r] = Reader::load(walk.from + r * Walk::kLanes);
    }
    walk.look_ahead();
    SYMHEAP_UNROLL
    for (int r = 0; r < Walk::kRows; ++r) {
      if (r * Walk::kLanes < walk.reach()) walk.to[r * Walk::kLanes] = row[r];
    }
  }
}

// The 16 bytes that start `kWords` words and `bits` bits into a pair of vectors. `own` is the one
// that holds most of them, and the neighbouring lane has the other: as its own, or if it wraps as
// its `adjacent`.
template <int kWords, class Group>
SYMHEAP_INLINE Vector realign(const Group& group, const Vector& own, const Vector& adjacent,
                              bool wraps, unsigned neighbour, unsigned bits) {
  std::uint32_t window[5];
  SYMHEAP_UNROLL
  for (int w = 0; w < 5; ++w) {
    const int index = (kWords + w) % 4;
    window[w] = (kWords + w < 4) == (kWords < 2)
                    ? own.word[index]
                    : group.word_of_lane(wraps ? adjacent.word[index] : own.word[index], neighbour);
  }
  Vector result;
  SYMHEAP_UNROLL
  for (int w = 0; w < 4; ++w) result.word[w] = funnel_shift(window[w], window[w + 1], bits);
  return result;
}

// For a source that is off a vector boundary. Loads stay aligned, and each byte is read once. The
// lane at one end of a row serves the lane at the other end of the adjacent row.
template <int kWords, class Reader, class Group>
SYMHEAP_INLINE void copy_shifted(const Group& group, TileWalk<Reader, Group, true> walk,
                                 unsigned bits) {
  using Walk = decltype(walk);
  constexpr int kAhead = kWords < 2 ? 1 : 0;
  constexpr int kBehind = 1 - kAhead;
  const auto neighbour = static_cast<unsigned>(walk.lane + kAhead - kBehind) % Walk::kLanes;
  const bool wraps = walk.lane == kBehind * (Walk::kLanes - 1);
  SYMHEAP_NO_UNROLL
  for (; walk.rest > 0; walk.advance()) {
    // One more row, of which only the wrapping lane loads its vector.
    Vector row[Walk::kRows + 1] = {};
    SYMHEAP_UNROLL
    for (int r = 0; r <= Walk::kRows; ++r) {
      const int at = (r - kBehind) * Walk::kLanes;
      if (at < 0 ? wraps : at < walk.reach() + kAhead)
        row[r] = Reader::load(walk.from + at + kBehind);
    }
    walk.look_ahead();
    SYMHEAP_UNROLL
    for (int r = 0; r < Walk::kRows; ++r) {
      const Vector result =
          realign<kWords>(group, row[r + kBehind], row[r + kAhead], wraps, neighbour, bits);
      if (r * Walk::kLanes < walk.reach()) walk.to[r * Walk::kLanes] = result;
    }
  }
}

// Every member copies its share. The group is not synchronised. A branch costs a lone wave about
// 12 ns, so the aligned cases come first.
template <class Reader, class Group>
SYMHEAP_INLINE void copy(const Group& group, void* destination, const void* source,
                         std::size_t bytes) {
  auto* to = static_cast<char*>(destination);
  const auto* from = static_cast<const char*>(source);
  Reader::begin();
  const bool aligned = (address_of(to) | address_of(from) | bytes) % sizeof(Vector) == 0;
  if (both(aligned, bytes <= group.size() * sizeof(Vector))) {
    if (const unsigned at = group.rank() * sizeof(Vector); at < static_cast<unsigned>(bytes)) {
      *reinterpret_cast<Vector*>(to + at) =
          Reader::load(reinterpret_cast<const Vector*>(from + at));
    }
    return;
  }
  if (!both(aligned, group.size() >= Group::kLanes)) {
    if constexpr (Group::kLanes == 1) bytes -= copy_odd_end<Reader>(to, from, bytes);
    // The widest unit that fits, so that no element is torn under a PE that waits on it.
    const unsigned unit =
        widest_unit(static_cast<unsigned>(address_of(to) | address_of(from) | bytes));
    const Frugal<Group> rare{group};
    if (bytes <= rare.size() * unit) {
      const unsigned at = rare.rank() * unit;
      return copy_unit<Reader>(to + at, from + at, at < static_cast<unsigned>(bytes) ? unit : 0);
    }
    // A whole wave carries an odd end apart, so that the rest can move in wider units.
    const bool is_whole_wave =
        !kIsFrugal<Group> && Group::kLanes >= 8 && rare.size() >= Group::kLanes;
    const unsigned wide =
        is_whole_wave ? widest_unit(static_cast<unsigned>(address_of(to) | address_of(from)))
                      : unit;
    if (bytes <= 3 * sizeof(Vector) || bytes <= 4 * wide * rare.size() ||
        rare.size() < Group::kLanes) {
      const std::size_t whole = bytes & -std::size_t{wide};
      const std::size_t odd = whole + rare.rank() * unit;
      const Carried<Reader> end(from + odd, is_whole_wave && odd < bytes ? unit % 8 : 0);
      with_widest_unit<std::uint64_t>(wide, [&](auto zero) {
        copy_without_vectors<decltype(zero), Reader>(group, to, from, whole);
      });
      return end.store(to + odd);
    }
    const CopyPlan plan = plan_copy(to, from, bytes);
    if constexpr (Reader::kCanPrefetch && Group::kOneWave) {  // The body comes while the edges do.
      if (const unsigned line = rare.rank() * 128; line < plan.body) Reader::prefetch(from + line);
    }
    with_widest_unit<std::uint64_t>(
        unit, [&](auto zero) { copy_edges<decltype(zero), Reader>(group, to, from, bytes, plan); });
    to += plan.head;
    from = from + plan.head - plan.shift;
    bytes = plan.body;
    if (plan.shift != 0) {
      const TileWalk<Reader, Group, true> walk(group, to, from, bytes);
      const unsigned bits = plan.shift % 4 * 8;
      if (plan.shift < 4) return copy_shifted<0>(group, walk, bits);
      if (plan.shift < 8) return copy_shifted<1>(group, walk, bits);
      if (plan.shift < 12) return copy_shifted<2>(group, walk, bits);
      return copy_shifted<3>(group, walk, bits);
    }
  }
  copy_aligned(TileWalk<Reader, Group, false>(group, to, from, bytes));
}

}  // namespace symheap::core

// The arithmetic of reductions and scans. Values are combined in the order of their PEs, whatever
// the size or the scope, so that every PE gets the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/batches.hpp>
#include <symheap/algorithms/call.hpp>
#include <symheap/port/numbers.hpp>
#include <symheap/port/vector.hpp>
#include <type_traits>

namespace symheap::core {

enum class Op : std::uint8_t { kSum, kProd, kMax, kMin, kAnd, kOr, kXor };

template <class T>
inline constexpr bool kComputedInFloat = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

template <Op kOp, class T>
SYMHEAP_INLINE T apply(T a, T b) {
  if constexpr (kOp == Op::kMax) {
    return a < b ? b : a;
  } else if constexpr (kOp == Op::kMin) {
    return b < a ? b : a;
  } else if constexpr (!std::is_integral_v<T>) {
    return kOp == Op::kSum ? a + b : a * b;
  } else {
    // Unsigned, so that an overflow wraps.
    using Wide = Bits<sizeof(T) < 4 ? 4 : sizeof(T)>;
    const auto x = static_cast<Wide>(bit_cast<Bits<sizeof(T)>>(a));
    const auto y = static_cast<Wide>(bit_cast<Bits<sizeof(T)>>(b));
    Wide result = x + y;
    if constexpr (kOp == Op::kProd) result = x * y;
    if constexpr (kOp == Op::kAnd) result = x & y;
    if constexpr (kOp == Op::kOr) result = x | y;
    if constexpr (kOp == Op::kXor) result = x ^ y;
    return static_cast<T>(result);
  }
}

// As many elements as one access moves. Only a CPU's are wider than a vector, and need no
// alignment.
template <class T, std::size_t kBytes>
struct alignas(kBytes == sizeof(T) || kBytes > sizeof(Vector) ? alignof(T) : kBytes) Pack {
  static constexpr int kCount = kBytes / sizeof(T);
  T item[kCount];
};

template <class T, Op kOp, std::size_t kBytes>
struct Total {
  using Packed = Pack<T, kBytes>;
  std::conditional_t<kComputedInFloat<T>, float, T> item[Packed::kCount];

  SYMHEAP_INLINE void add(const Packed& pack, bool is_first) {
    SYMHEAP_UNROLL
    for (int i = 0; i < Packed::kCount; ++i) {
      if constexpr (kComputedInFloat<T>) {
        item[i] = is_first ? pack.item[i].widen() : apply<kOp>(item[i], pack.item[i].widen());
      } else {
        item[i] = is_first ? pack.item[i] : apply<kOp>(item[i], pack.item[i]);
      }
    }
  }

  [[nodiscard]] SYMHEAP_INLINE Packed packed() const {
    Packed pack;
    SYMHEAP_UNROLL
    for (int i = 0; i < Packed::kCount; ++i) {
      if constexpr (kComputedInFloat<T>) {
        pack.item[i] = T::narrow(item[i]);
      } else {
        pack.item[i] = item[i];
      }
    }
    return pack;
  }
};

// Who gets which total.
enum class Spread : std::uint8_t { kToAll, kToOne, kInclusive, kExclusive };

// The same stretch of every member's source and dest. `source(rank)` and `dest(rank)` give its
// start.
template <class Sources, class Dests>
struct Columns {
  Spread spread;
  int members;
  int receiver;  // For Spread::kToOne.
  Sources source;
  Dests dest;
};

template <class Sources, class Dests>
SYMHEAP_INLINE Columns<Sources, Dests> columns(Spread spread, int members, int receiver,
                                               Sources source, Dests dest) {
  return {spread, members, receiver, source, dest};
}

// How much is fetched before any of it is used: kDepth packs of kBytes from each of kMembers.
template <std::size_t kPackBytes, int kMembersAtOnce, int kPacksAtOnce>
struct Appetite {
  static constexpr std::size_t kBytes = kPackBytes;
  static constexpr int kMembers = kMembersAtOnce;
  static constexpr int kDepth = kPacksAtOnce;
};

using InUsersKernel = Appetite<16, 4, 1>;  // Loads in flight hide latency, but take registers.
using ForAPair = Appetite<16, 2, 2>;
using OnCpu = Appetite<64, 1, 1>;  // Any more, and the totals no longer stay in registers.

// Combines `count` packs, which `offset_of` places. An element is read on all members before it is
// written on any whose value is still needed, so dest may be the source.
template <class T, Op kOp, std::size_t kBytes, int kMembersAtOnce, int kDepth, class Group,
          class Shape, class Places>
SYMHEAP_INLINE void combine_packs(const Group& group, const Shape& c, std::size_t count,
                                  const Places& offset_of, bool is_source_aligned) {
  using Packed = Pack<T, kBytes>;
  // Narrow elements would each take a register while they wait.
  using Loaded =
      std::conditional_t<(sizeof(T) < 4 && kBytes == sizeof(Vector)), Vector,
                         std::conditional_t<(sizeof(T) < 4 && kBytes == 8), std::uint64_t, Packed>>;
  const unsigned step = group.size();
  SYMHEAP_NO_UNROLL
  for (std::size_t at = group.rank(); at < count; at += kDepth * step) {
    const auto each_pack = [&](const auto& action) {
      SYMHEAP_UNROLL
      for (int d = 0; d < kDepth; ++d) {
        if (d == 0 || at + d * step < count) action(d, offset_of(at + d * step));
      }
    };
    Total<T, kOp, kBytes> total[kDepth] = {};
    const auto write = [&](int rank) {
      char* dest = c.dest(rank);
      each_pack([&](int d, std::size_t offset) {
        *reinterpret_cast<Packed*>(dest + offset) = total[d].packed();
      });
    };
    SYMHEAP_NO_UNROLL
    for (int base = 0; base < c.members; base += kMembersAtOnce) {
      Loaded loaded[kMembersAtOnce][kDepth] = {};
      const auto load_all = [&](const auto& load) {
        SYMHEAP_UNROLL
        for (int m = 0; m < kMembersAtOnce; ++m) {
          if (base + m >= c.members) break;
          const char* source = c.source(base + m);
          each_pack([&](int d, std::size_t offset) { loaded[m][d] = load(source + offset); });
        }
      };
      if (alignof(Packed) == alignof(T) || is_source_aligned) {
        load_all([](const char* from) { return *reinterpret_cast<const Loaded*>(from); });
      } else if constexpr (alignof(Packed) != alignof(T)) {
        load_all([](const char* from) { return load_unaligned<Loaded, T>(from); });
      }
      SYMHEAP_UNROLL
      for (int m = 0; m < kMembersAtOnce; ++m) {
        if (base + m >= c.members) break;
        if (c.spread == Spread::kExclusive) write(base + m);
        SYMHEAP_UNROLL
        for (int d = 0; d < kDepth; ++d)
          total[d].add(bit_cast<Packed>(loaded[m][d]), base + m == 0);
        if (c.spread == Spread::kInclusive) write(base + m);
      }
    }
    if (c.spread == Spread::kToOne) write(c.receiver);
    if (c.spread == Spread::kToAll) {
      SYMHEAP_NO_UNROLL
      for (int rank = 0; rank < c.members; ++rank) write(rank);
    }
  }
}

// An element type and an operation, as a type.
template <class T, Op kOp>
struct Reducer {
  // Every member takes a share of `count` elements. The group is not synchronised.
  template <class Appetite, class Group, class Shape>
  SYMHEAP_INLINE static void combine(const Group& group, const Shape& c, std::size_t count) {
    // On a GPU each total takes a register, and a comparison another for its widened operand.
    constexpr bool kCompares = std::is_integral_v<T> && (kOp == Op::kMax || kOp == Op::kMin);
    constexpr std::size_t kMostElements =
        Appetite::kBytes / (kCompares && Appetite::kBytes == sizeof(Vector) ? 4 : 2);
    constexpr std::size_t kBytes =
        kMostElements * sizeof(T) < Appetite::kBytes ? kMostElements * sizeof(T) : Appetite::kBytes;
    const Packing<Pack<T, kBytes>, T> packing(c.dest(c.receiver), count * sizeof(T));
    combine_packs<T, kOp, sizeof(T), Appetite::kMembers, 1>(
        group, c, packing.units, [&](std::size_t i) { return packing.unit_at(i); }, true);
    combine_packs<T, kOp, kBytes, Appetite::kMembers, Appetite::kDepth>(
        group, c, packing.packs,
        [head = packing.head](std::size_t i) { return unhoisted(head) + i * kBytes; },
        packing.aligns(c.source(0)));
  }
};

// For the collectives that only move data.
struct NoReducer {};

}  // namespace symheap::core

// The collectives' arguments and checks, and their direct form: between two barriers, each member
// works straight on its peers' buffers. The first barrier means that no dest is written before its
// owner has entered the call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/barrier.hpp>
#include <symheap/algorithms/batches.hpp>
#include <symheap/algorithms/combine.hpp>
#include <symheap/algorithms/rma.hpp>

namespace symheap::core {

enum class Verb : std::uint8_t {
  kBroadcast,
  kCollect,
  kFcollect,
  kAlltoall,
  kAlltoalls,
  kAlltoallv,
  kReduce,
  kReduceScatter,
  kInscan,
  kExscan,
};

struct Collective {
  Verb verb;
  void* dest;
  const void* source;
  std::size_t count;  // Elements from each member, or for each.
  std::uint32_t element;
  int root = 0;
  std::ptrdiff_t dst = 1;
  std::ptrdiff_t sst = 1;
  std::size_t* recv_counts = nullptr;
  const std::size_t* send_counts = nullptr;
  bool root_keeps_dest = false;  // As in the active-set broadcast.

  [[nodiscard]] SYMHEAP_INLINE std::size_t bytes() const { return count * element; }
  [[nodiscard]] SYMHEAP_INLINE bool combines() const { return verb >= Verb::kReduce; }

  [[nodiscard]] SYMHEAP_INLINE bool gathers() const {
    return verb >= Verb::kFcollect && verb <= Verb::kAlltoallv;
  }
  [[nodiscard]] SYMHEAP_INLINE bool scatters() const {
    return (verb >= Verb::kAlltoall && verb <= Verb::kAlltoallv) || verb == Verb::kReduceScatter;
  }

  // With nothing to move, members need not even meet.
  [[nodiscard]] SYMHEAP_INLINE bool is_empty() const {
    return count == 0 && verb != Verb::kCollect && verb != Verb::kAlltoallv;
  }

  // What peers reach besides dest, or null.
  [[nodiscard]] SYMHEAP_INLINE const void* other_shared_buffer() const {
    return combines() || verb == Verb::kBroadcast ? source : recv_counts;
  }

  [[nodiscard]] SYMHEAP_INLINE Spread spread() const {
    if (verb == Verb::kReduceScatter) return Spread::kToOne;
    if (verb == Verb::kReduce) return Spread::kToAll;
    return verb == Verb::kInscan ? Spread::kInclusive : Spread::kExclusive;
  }

  [[nodiscard]] SYMHEAP_INLINE Extent dest_extent(int members) const {
    return {"dest", dest, elements(gathers() ? members : 1, dst), element};
  }
  [[nodiscard]] SYMHEAP_INLINE Extent source_extent(int members) const {
    return {"source", source, elements(scatters() ? members : 1, sst), element};
  }

 private:
  [[nodiscard]] SYMHEAP_INLINE std::size_t elements(int parts, std::ptrdiff_t stride) const {
    if (count >> 48 != 0) return count;  // Beyond any segment, and too large to multiply.
    return verb == Verb::kAlltoalls ? span_of(count * parts, stride, 1) : count * parts;
  }
};

// `call` numbers PEs as the team does.
template <class C>
SYMHEAP_INLINE void check_collective(const C& call, int rank, const Collective& c) {
  const int members = call.pes.size;
  // A heap's PEs are a progression too, so with the first two and the last it has all members.
  const auto check = [&](const Extent& extent) {
    if (extent.count == 0) return;
    const auto peers = call.fabric.peers_of(extent);
    SYMHEAP_NO_UNROLL
    for (int member = 0; member < members; ++member) {
      if (member == 2) member = members - 1;
      const int pe = call.pes.world_pe(member);
      if (SYMHEAP_UNLIKELY(!peers.include(pe)))
        call.fabric.fail({FaultKind::kNotMember, extent.argument, pe});
    }
  };
  if (c.verb == Verb::kBroadcast) static_cast<void>(call.checked_pe(c.root, "PE_root"));
  if (c.verb == Verb::kAlltoalls) {
    check_stride(call, "dst", c.dst, 1);
    check_stride(call, "sst", c.sst, 1);
  }
  if (c.verb == Verb::kAlltoallv) {
    check({"recv_counts", c.recv_counts, static_cast<std::size_t>(members), sizeof(std::size_t)});
    check({"send_counts", c.send_counts, static_cast<std::size_t>(members), sizeof(std::size_t)});
  }
  const Extent dest = c.dest_extent(members);
  const Extent source = c.source_extent(members);
  if (SYMHEAP_UNLIKELY(!both(call.fabric.in_heap(dest), call.fabric.in_heap(source)))) {
    check(dest);
    check(source);
  }

  // An overlap is allowed only where each element stays in its place.
  const std::uintptr_t to = address_of(c.dest);
  const std::uintptr_t from = address_of(c.source);
  const std::size_t mine = rank * c.bytes();
  const bool in_place =
      c.verb == Verb::kFcollect ? from == to + mine : to == from && (!c.scatters() || members == 1);
  if (c.verb != Verb::kAlltoalls && c.verb != Verb::kCollect &&
      SYMHEAP_UNLIKELY(
          both(both(to < from + source.count * c.element, from < to + dest.count * c.element),
               !in_place))) {
    call.fabric.fail({FaultKind::kOverlap, "dest", static_cast<std::int64_t>(to)});
  }
}

SYMHEAP_INLINE char* offset_by(const void* address, std::size_t bytes) {
  return const_cast<char*>(static_cast<const char*>(address)) + bytes;
}

// Checks an alltoallv's counts, and tells each member its own.
template <class C>
SYMHEAP_INLINE void announce_counts(const C& call, int rank, const Collective& c) {
  SYMHEAP_NO_UNROLL
  for (int pe = 0; pe < call.pes.size; ++pe) {
    const auto count =
        call.fabric.template load<std::uint64_t>(call.own_word("send_counts", c.send_counts + pe));
    if (SYMHEAP_UNLIKELY(count > c.count)) {
      call.fabric.fail(
          {FaultKind::kCount, "send_counts[i]", static_cast<std::int64_t>(count), c.count});
    }
    if (call.group.rank() == 0)
      call.fabric.store(call.word("recv_counts", c.recv_counts + rank, pe), count);
  }
}

// Where in dest this member's bytes go. For a collect, `before` is the count of elements that lower
// members contribute.
SYMHEAP_INLINE std::size_t place_in_dest(const Collective& c, int rank, std::size_t before) {
  return (c.verb == Verb::kCollect ? before : rank * c.count) * c.element;
}

// This member's part of a collective that only moves data. Members start with different peers, to
// spread the load.
template <class C>
SYMHEAP_INLINE void move_data(const C& call, int rank, const Collective& c, std::size_t before) {
  const Frugal<decltype(C::group)> group{call.group};
  if (c.verb == Verb::kBroadcast) {
    if (rank == c.root && (c.root_keeps_dest || c.dest == c.source)) return;
    call.fabric.get(group, c.dest,
                    call.fabric.locate(c.source_extent(1), call.pes.world_pe(c.root)), c.bytes());
    return;
  }
  const std::size_t place = place_in_dest(c, rank, before);
  if (c.verb == Verb::kAlltoallv) announce_counts(call, rank, c);
  const auto counts = call.fabric.peers_of(Extent{
      "send_counts", c.send_counts, c.verb == Verb::kAlltoallv ? 1U : 0U, sizeof(std::size_t)});
  const auto dests =
      call.fabric.peers_of(Extent{"dest", offset_by(c.dest, place * c.dst), c.count, c.element});
  SYMHEAP_NO_UNROLL
  for (int step = 1; step <= call.pes.size; ++step) {
    const int pe = rank + step - (rank + step < call.pes.size ? 0 : call.pes.size);
    char* to = offset_by(c.dest, place * c.dst);
    const char* from = offset_by(c.source, unhoisted(c.scatters() ? pe * c.bytes() * c.sst : 0));
    std::size_t count = unhoisted(c.count);
    if (c.verb == Verb::kAlltoallv) {
      const auto sent =
          call.fabric.template load<std::uint64_t>(counts(c.send_counts + pe, call.fabric.my_pe()));
      if (sent < count) count = sent;  // Never more, even if it has changed since its check.
    }
    if (c.verb == Verb::kAlltoalls) {
      const StridedCopy copy{to, from, c.dst, c.sst, 1, count, c.element};
      call.fabric.put(group, strided_remote(call, Direction::kPut, copy, pe), from, copy.strides());
    } else if (pe != rank || to != from) {
      call.fabric.put(group, dests(to, call.pes.world_pe(pe)), from, count * c.element);
    }
  }
}

// The elements that one member combines for all: where they start in the source and in dest, in
// bytes, and how many they are.
struct Stretch {
  std::size_t source;
  std::size_t dest;
  std::size_t count;
};

SYMHEAP_INLINE Stretch stretch_of(const Collective& c, int rank, int members) {
  if (c.verb == Verb::kReduceScatter) return {rank * c.bytes(), 0, c.count};
  constexpr std::size_t kLine = 128;
  const std::size_t share = (c.bytes() / kLine / members + 1) * kLine;
  const std::size_t first = rank * share < c.bytes() ? rank * share : c.bytes();
  const std::size_t left = c.bytes() - first;
  return {first, first, (left < share ? left : share) / c.element};
}

// This member's part of a reduction or a scan, for a fabric whose translations are plain pointers.
template <class Appetite, class C, class R>
SYMHEAP_INLINE void combine_data(const C& call, int rank, const Collective& c, R /*reducer*/) {
  const Stretch mine = stretch_of(c, rank, call.pes.size);
  const auto at = [&call](const char* argument, const void* array, std::size_t offset) {
    return [&call, peers = call.fabric.peers_of(Extent{argument, array, 1, 1}),
            address = offset_by(array, offset)](int member) {
      return peers(address, call.pes.world_pe(static_cast<int>(unhoisted(member))));
    };
  };
  R::template combine<Appetite>(
      call.group,
      columns(c.spread(), call.pes.size, rank, at("source", c.source, mine.source),
              at("dest", c.dest, mine.dest)),
      mine.count);
}

// A broadcast or a collect in which each vector is loaded once and stored on every member. Each
// member hands on one part of a broadcast, which spares the root's link. Returns false, and does
// nothing, unless everything is in whole words.
template <class C>
SYMHEAP_INLINE bool fan_out(const C& call, int rank, const Collective& c, std::size_t before) {
  using Unit = std::uint32_t;
  const bool from_root = c.verb == Verb::kBroadcast;
  const std::size_t place = from_root ? 0 : place_in_dest(c, rank, before);
  if (c.verb > Verb::kFcollect || c.count == 0 ||
      (address_of(c.dest) | address_of(c.source) | c.bytes() | place) % sizeof(Unit) != 0)
    return false;
  const Stretch mine = from_root ? stretch_of(c, rank, call.pes.size) : Stretch{0, place, c.count};
  const char* from = call.fabric.peers_of(c.source_extent(1))(
      offset_by(c.source, mine.source), call.pes.world_pe(from_root ? c.root : rank));
  char* to = offset_by(c.dest, mine.dest);
  const auto dests = call.fabric.peers_of(Extent{"dest", to, mine.count, c.element});
  const auto store = [&](std::size_t offset, auto value) {
    SYMHEAP_NO_UNROLL
    for (int member = 0; member < call.pes.size; ++member)
      *reinterpret_cast<decltype(value)*>(dests(to + offset, call.pes.world_pe(member))) = value;
  };
  const Packing<Vector, Unit> packing(to, mine.count * c.element);
  const Frugal<decltype(C::group)> group{call.group};
  in_batches<1>(
      group, static_cast<unsigned>(packing.units),
      [&](unsigned i) { return *reinterpret_cast<const Unit*>(from + packing.unit_at(i)); },
      [&](unsigned i, Unit unit) { store(packing.unit_at(i), unit); });
  const bool is_aligned = packing.aligns(from);
  from += packing.head;
  to += packing.head;
  in_batches(
      group, packing.packs,
      [&](std::size_t i) {
        const char* at = from + i * sizeof(Vector);
        return is_aligned ? *reinterpret_cast<const Vector*>(at) : load_unaligned<Vector, Unit>(at);
      },
      [&](std::size_t i, const Vector& vector) { store(i * sizeof(Vector), vector); });
  return true;
}

// In a collect, the count of elements that the members below `rank` have offered. `word(member)`
// finds each offer.
template <class C, class Offers>
SYMHEAP_INLINE std::size_t place_in_collect(const C& call, int rank, const Collective& c,
                                            const Offers& word) {
  std::size_t total = 0;
  SYMHEAP_NO_UNROLL
  for (int member = 0; c.verb == Verb::kCollect && member < rank; ++member)
    total += call.fabric.template load<std::uint64_t>(word(member));
  return total;
}

template <class C>
struct TeamOffers {
  const C& call;
  const Team& team;

  SYMHEAP_INLINE auto operator()(int member) const {
    return call.fabric.control(&team.control->offered, team.pes.world_pe(member));
  }
};

template <class C>
SYMHEAP_INLINE TeamOffers<C> offers_of(const C& call, const Team& team) {
  return {call, team};
}

// The frame of every direct collective: `meet(phase)` is the barrier, and `work(before)` this
// member's part.
template <class C, class Offers, class Meet, class Work>
SYMHEAP_INLINE void between_barriers(const C& call, int rank, const Collective& c,
                                     const Offers& offers, const Meet& meet, const Work& work) {
  if (c.verb == Verb::kCollect)
    call.once([&] { call.fabric.store(offers(rank), std::uint64_t{c.count}); });
  meet(kOpens);
  work(place_in_collect(call, rank, c, offers));
  meet(kCloses);
}

}  // namespace symheap::core

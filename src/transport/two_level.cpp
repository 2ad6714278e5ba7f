#include "transport/two_level.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>

#include "transport/host_combine.hpp"

namespace symheap::core {
namespace {

// A lane holds about this much at a time, and is not worth using for less than that.
constexpr std::size_t kRound = 2 * kMiB;
constexpr std::size_t kLeastForALane = 32 * kKiB;
constexpr std::size_t kLine = 64;

template <class Action>
void for_each_neighbour(const Member& member, const Action& action) {
  for (int place = 0; place < member.layout.neighbours.size; ++place)
    action(member.layout.neighbours.world_pe(place));
}

// Runs `exchange` on the members that play, with `merge(theirs, mine_is_lower)` first taking in the
// value of the one that sits out. That one gets the result.
template <class Merge, class Exchange>
void among_players(Member& member, Letter& value, const Merge& merge, const Exchange& exchange) {
  const TeamLayout& layout = member.layout;
  if (layout.agent >= 0) {
    member.send(layout.agent, value);
    value = member.receive(layout.agent);
    return;
  }
  if (layout.client >= 0) merge(member.receive(layout.client), false);
  exchange();
  if (layout.client >= 0) member.send(layout.client, value);
}

template <class Merge>
void merge_in_lane(Member& member, Letter& value, const Merge& merge) {
  among_players(member, value, merge, [&] {
    for (const TeamLayout::Step& step : member.layout.steps) {
      member.send(step.pe, value);
      merge(member.receive(step.pe), step.is_lower);
    }
  });
}

// Pieces of a dest, each after its place.
struct Parcel {
  Letter bytes;

  char* add(std::size_t offset, std::size_t size) {
    const ByteRange range{offset, offset + size};
    bytes.resize(bytes.size() + sizeof range + size);
    char* data = bytes.data() + bytes.size() - size;
    std::memcpy(data - sizeof range, &range, sizeof range);
    return data;
  }

  void share(Member& member) {
    merge_in_lane(member, bytes, [&](Letter theirs, bool /*is_lower*/) {
      if (theirs.size() > bytes.size()) bytes.swap(theirs);
      bytes.insert(bytes.end(), theirs.begin(), theirs.end());
    });
  }

  template <class Use>
  void unpack(std::size_t limit, const Use& use) const {
    for (Reader reader{bytes}; !reader.rest.empty();) {
      const auto [begin, end] = reader.read<ByteRange>();
      if (begin > end || end > limit) throw Refusal("a peer's part lies outside dest");
      use(begin, reader.take(end - begin), end - begin);
    }
  }

  [[nodiscard]] Letter assembled(std::size_t total) const {
    Letter whole(total);
    unpack(total, [&](std::size_t offset, const char* data, std::size_t size) {
      std::copy_n(data, size, whole.data() + offset);
    });
    return whole;
  }
};

// Deals out `bytes` in slices, and calls `work` with each of this member's. Each byte brings
// `weight`.
template <class Work>
void for_my_slices(const Member& member, std::size_t bytes, std::size_t weight, const Work& work) {
  const std::size_t lanes =
      std::clamp<std::size_t>(bytes * weight / kLeastForALane, 1, member.layout.lanes);
  const std::size_t slice =
      round_up(std::min((bytes + lanes - 1) / lanes, kRound / weight + 1), kLine);
  if (member.layout.place >= static_cast<int>(lanes)) return;
  for (std::size_t at = member.layout.place * slice; at < bytes; at += lanes * slice)
    work(at, std::min(slice, bytes - at));
}

void gather(Member& member, const Collective& c) {
  const bool from_root = c.verb == Verb::kBroadcast;
  const std::size_t pitch = from_root ? 0 : c.bytes();
  const std::size_t total = from_root ? c.bytes() : c.bytes() * member.members;
  const bool in_place = c.source == offset_by(c.dest, member.rank * pitch);
  const auto deliver = [&](std::size_t offset, const char* data, std::size_t bytes) {
    for_each_neighbour(member, [&](int rank) {
      if (from_root && rank == c.root && (c.root_keeps_dest || in_place)) return;
      member.write(offset_by(c.dest, offset), data, bytes, rank);
    });
  };
  for_my_slices(member, c.bytes(), total / c.bytes(), [&](std::size_t at, std::size_t bytes) {
    Parcel parcel;
    for_each_neighbour(member, [&](int rank) {
      if (from_root && rank != c.root) return;
      const char* source =
          in_place ? offset_by(c.dest, rank * pitch + at) : offset_by(c.source, at);
      member.read(parcel.add(rank * pitch + at, bytes), source, bytes, rank);
    });
    parcel.share(member);
    // Small parts are joined, as each write to a GPU takes long.
    if (bytes == c.bytes() && bytes < kLeastForALane && !from_root)
      return deliver(0, parcel.assembled(total).data(), total);
    parcel.unpack(total, deliver);
  });
}

// The 16-bit types are combined in float, and rounded once.
struct Widening {
  Arithmetic narrow;

  [[nodiscard]] bool applies() const {
    return narrow.number == Number::kHalf || narrow.number == Number::kBFloat16;
  }

  [[nodiscard]] Arithmetic wide() const {
    Arithmetic wide = narrow;
    if (applies()) std::tie(wide.number, wide.bytes) = std::pair{Number::kReal, sizeof(float)};
    return wide;
  }

  template <class From, class Convert>
  static void convert(Letter& values, const Convert& convert) {
    using To = decltype(convert(From{}));
    Letter result(values.size() / sizeof(From) * sizeof(To));
    std::transform(reinterpret_cast<const From*>(values.data()),
                   reinterpret_cast<const From*>(values.data() + values.size()),
                   reinterpret_cast<To*>(result.data()), convert);
    values = std::move(result);
  }

  void widen(Letter& values) const {
    if (narrow.number == Number::kHalf) convert<Half>(values, std::mem_fn(&Half::widen));
    if (narrow.number == Number::kBFloat16)
      convert<BFloat16>(values, std::mem_fn(&BFloat16::widen));
  }

  void round(Letter& values) const {
    if (narrow.number == Number::kHalf)
      convert<float>(values, [](float x) { return Half::narrow(x); });
    if (narrow.number == Number::kBFloat16)
      convert<float>(values, [](float x) { return BFloat16::narrow(x); });
  }
};

// Large values are halved at each step and then put together again, so that a member sends less
// than twice their size. The order of combining is the same either way.
void reduce_in_lane(Member& member, Letter& values, Arithmetic arithmetic) {
  ByteRange mine{0, values.size()};
  const auto part = [&](ByteRange range) {
    return std::span(values).subspan(range.begin, range.end - range.begin);
  };
  const auto sized = [](Letter letter, std::span<const char> like) {
    if (letter.size() != like.size()) throw Refusal("a peer's part has the wrong size");
    return letter;
  };
  const auto merge = [&](Letter theirs, bool is_lower) {
    combine_pair(arithmetic, part(mine), sized(std::move(theirs), part(mine)).data(), is_lower);
  };
  if (values.size() < kLeastForALane || member.layout.nodes < 4)
    return merge_in_lane(member, values, merge);

  among_players(member, values, merge, [&] {
    std::vector<ByteRange> given;
    for (const TeamLayout::Step& step : member.layout.steps) {
      const std::size_t middle = mine.begin + (mine.end - mine.begin) / 2 / kLine * kLine;
      given.push_back(step.is_lower ? ByteRange{middle, mine.end} : ByteRange{mine.begin, middle});
      (step.is_lower ? mine.end : mine.begin) = middle;
      member.send(step.pe, part(given.back()));
      merge(member.receive(step.pe), step.is_lower);
    }
    for (std::size_t i = given.size(); i-- > 0;) {
      const int pe = member.layout.steps[i].pe;
      member.send(pe, part(mine));
      std::ranges::copy(sized(member.receive(pe), part(given[i])), part(given[i]).begin());
      mine = {std::min(mine.begin, given[i].begin), std::max(mine.end, given[i].end)};
    }
  });
}

void reduce(Member& member, const Collective& c, Arithmetic arithmetic) {
  const Widening widening{arithmetic};
  const std::size_t share = c.scatters() ? c.bytes() : 0;
  const std::size_t total = c.scatters() ? c.bytes() * member.members : c.bytes();
  for_my_slices(member, total, 1, [&](std::size_t at, std::size_t bytes) {
    Letter sum;
    Letter next;
    for_each_neighbour(member, [&](int rank) {
      next.resize(bytes);
      member.read(next.data(), offset_by(c.source, at), bytes, rank);
      widening.widen(next);
      sum.empty() ? sum.swap(next) : combine_pair(widening.wide(), sum, next.data(), true);
    });
    reduce_in_lane(member, sum, widening.wide());
    widening.round(sum);
    if (sum.size() != bytes) throw Refusal("a peer's result has the wrong size");
    for_each_neighbour(member, [&](int rank) {
      const std::size_t begin = std::max(at, rank * share);
      const std::size_t end = std::min(at + bytes, rank * share + c.bytes());
      if (begin < end)
        member.write(offset_by(c.dest, begin - rank * share), &sum[begin - at], end - begin, rank);
    });
  });
}

}  // namespace

bool two_level_barrier(Member& member, bool flag) {
  flag = member.meet_neighbours(flag);
  if (member.layout.nodes == 1) return flag;
  if (member.layout.place == 0) {
    Letter raised{flag ? '\1' : '\0'};
    merge_in_lane(member, raised,
                  [&](const Letter& theirs, bool /*is_lower*/) { raised[0] |= theirs.at(0); });
    flag = raised.at(0) != 0;
  }
  return member.meet_neighbours(flag);
}

Letter gather_in_lane(Member& member, const Letter& values, std::size_t bytes) {
  Parcel parcel;
  const char* next = values.data();
  for_each_neighbour(member, [&](int rank) {
    std::copy_n(std::exchange(next, next + bytes), bytes, parcel.add(rank * bytes, bytes));
  });
  parcel.share(member);
  return parcel.assembled(member.members * bytes);
}

std::uint64_t count_before(Member& member, std::uint64_t count) {
  member.set_offer(member.rank, count);
  member.meet_neighbours(false);
  if (member.layout.place == 0) {
    Letter nearby;
    for_each_neighbour(member, [&](int rank) {
      std::ranges::copy(std::bit_cast<std::array<char, sizeof count>>(member.offer_of(rank)),
                        std::back_inserter(nearby));
    });
    std::vector<std::uint64_t> counts(member.members);
    std::ranges::copy(gather_in_lane(member, nearby, sizeof count),
                      reinterpret_cast<char*>(counts.data()));
    std::exclusive_scan(counts.begin(), counts.end(), counts.begin(), std::uint64_t{0});
    for_each_neighbour(member, [&](int rank) { member.set_offer(rank, counts[rank]); });
  }
  member.meet_neighbours(false);
  return member.offer_of(member.rank);
}

// No dest is written before its owner has entered the call, as only its own node writes it.
void two_level_collective(Member& member, const Collective& c, Arithmetic arithmetic) {
  member.meet_neighbours(false);
  if (member.layout.place < member.layout.lanes)
    c.combines() ? reduce(member, c, arithmetic) : gather(member, c);
  member.meet_neighbours(false);
}

}  // namespace symheap::core

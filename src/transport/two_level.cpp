#include "transport/two_level.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>

#include "transport/host_combine.hpp"

namespace symheap::core {
namespace {

constexpr std::size_t kLeastForALane = 32 * kKiB;
constexpr std::size_t kLine = 64;

// What a lane holds at a time. It should stay in a core's cache, unless the many steps between
// nodes, or a GPU's slow copies, want it larger.
std::size_t round_for(const Member& member, bool is_on_gpu) {
  constexpr std::size_t kMost = 2 * kMiB;
  return is_on_gpu ? kMost : std::min(std::max(member.layout.nodes / 2, 1) * (128 * kKiB), kMost);
}

template <class Action>
void for_each_neighbour(const Member& member, const Action& action) {
  for (int place = 0; place < member.layout.neighbours.size; ++place)
    action(member.layout.neighbours.world_pe(place));
}

// Runs `exchange` on the members that play, with `merge(theirs, mine_is_lower)` first taking in the
// value of the one that sits out. That one gets the result.
template <class Merge, class Exchange>
void among_players(Member& member, Part& value, const Merge& merge, const Exchange& exchange) {
  const TeamLayout& layout = member.layout;
  if (layout.agent >= 0) {
    member.send(layout.agent, value.bytes());
    value = Part(member.receive(layout.agent));
    return;
  }
  if (layout.client >= 0) merge(member.receive(layout.client), false);
  exchange();
  if (layout.client >= 0) member.send(layout.client, value.bytes());
}

template <class Merge>
void merge_in_lane(Member& member, Part& value, const Merge& merge) {
  among_players(member, value, merge, [&] {
    for (const TeamLayout::Step& step : member.layout.steps) {
      member.send(step.pe, value.bytes());
      merge(member.receive(step.pe), step.is_lower);
    }
  });
}

// Gives every member of a lane the slices that one of them has. A member without one sends an empty
// letter, so that calls are compared. The other reads that later, which keeps several under way.
class Relay {
 public:
  explicit Relay(Member& member) : member_(member) {}

  void spread(Part& slice) {
    constexpr std::size_t kMostUnread = 8;  // Bounds what a slow member must hold.
    const TeamLayout& layout = member_.layout;
    const int mate = std::max(layout.agent, layout.client);
    if (mate >= 0) pass(slice, mate);
    const bool mate_lacks_it = mate >= 0 && slice.bytes().empty();
    for (const TeamLayout::Step& step : layout.steps) pass(slice, step.pe);
    if (mate_lacks_it) pass(slice, mate);
    read_all_but(kMostUnread);
  }

  void read_all_but(std::size_t count) {
    const auto read = unread_.end() - std::min(count, unread_.size());
    for (const int pe : std::span(unread_.begin(), read)) member_.receive(pe);
    unread_.erase(unread_.begin(), read);
  }

 private:
  void pass(Part& slice, int pe) {
    member_.send(pe, slice.bytes());
    if (!slice.bytes().empty()) return unread_.push_back(pe);
    slice = Part(member_.receive(pe));
  }

  Member& member_;
  std::vector<int> unread_;
};

void require_size(std::span<const char> part, std::size_t bytes) {
  if (part.size() != bytes) throw Refusal("a peer's part has the wrong size");
}

// Pieces of a dest, each after its place.
struct Parcel {
  Part pieces;

  void add(std::size_t offset, std::span<const char> data) {
    const ByteRange place{offset, offset + data.size()};
    pieces.own().append_range(std::bit_cast<std::array<char, sizeof place>>(place));
    pieces.own().append_range(data);
  }

  void share(Member& member) {
    merge_in_lane(member, pieces, [&](Letter theirs, bool /*is_lower*/) {
      Letter& mine = pieces.own();
      if (theirs.size() > mine.size()) mine.swap(theirs);
      mine.append_range(theirs);
    });
  }

  template <class Use>
  void unpack(std::size_t limit, const Use& use) const {
    for (Reader reader{pieces.bytes()}; !reader.rest.empty();) {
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
void for_my_slices(const Member& member, std::size_t round, std::size_t bytes, std::size_t weight,
                   const Work& work) {
  const std::size_t lanes =
      std::clamp<std::size_t>(bytes * weight / kLeastForALane, 1, member.layout.lanes);
  const std::size_t slice =
      round_up(std::min((bytes + lanes - 1) / lanes, round / weight + 1), kLine);
  if (member.layout.place >= static_cast<int>(lanes)) return;
  for (std::size_t at = member.layout.place * slice; at < bytes; at += lanes * slice)
    work(at, std::min(slice, bytes - at));
}

void broadcast(Member& member, const Collective& c, std::size_t round) {
  const bool root_has_it = c.root_keeps_dest || c.source == c.dest;
  Relay relay(member);
  for_my_slices(member, round, c.bytes(), 1, [&](std::size_t at, std::size_t bytes) {
    Part slice;
    if (member.layout.neighbours.rank_of(c.root) >= 0)
      slice = member.read(offset_by(c.source, at), bytes, c.root);
    relay.spread(slice);
    require_size(slice.bytes(), bytes);
    for_each_neighbour(member, [&](int rank) {
      if (rank != c.root || !root_has_it)
        member.write(offset_by(c.dest, at), slice.bytes().data(), bytes, rank);
    });
  });
  relay.read_all_but(0);
}

void gather(Member& member, const Collective& c, std::size_t round) {
  const std::size_t total = c.bytes() * member.members;
  const bool in_place = c.source == offset_by(c.dest, member.rank * c.bytes());
  const auto deliver = [&](std::size_t offset, const char* data, std::size_t bytes) {
    for_each_neighbour(
        member, [&](int rank) { member.write(offset_by(c.dest, offset), data, bytes, rank); });
  };
  for_my_slices(member, round, c.bytes(), member.members, [&](std::size_t at, std::size_t bytes) {
    Parcel parcel;
    for_each_neighbour(member, [&](int rank) {
      const std::size_t place = rank * c.bytes() + at;
      const char* source = in_place ? offset_by(c.dest, place) : offset_by(c.source, at);
      parcel.add(place, member.read(source, bytes, rank).bytes());
    });
    parcel.share(member);
    // Small parts are joined, as each write to a GPU takes long.
    if (bytes == c.bytes() && bytes < kLeastForALane)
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
  static void convert(Part& part, const Convert& convert) {
    using To = decltype(convert(From{}));
    const std::span<const char> values = part.bytes();
    Letter result(values.size() / sizeof(From) * sizeof(To));
    std::transform(reinterpret_cast<const From*>(values.data()),
                   reinterpret_cast<const From*>(values.data() + values.size()),
                   reinterpret_cast<To*>(result.data()), convert);
    part = Part(std::move(result));
  }

  void widen(Part& values) const {
    if (narrow.number == Number::kHalf) convert<Half>(values, std::mem_fn(&Half::widen));
    if (narrow.number == Number::kBFloat16)
      convert<BFloat16>(values, std::mem_fn(&BFloat16::widen));
  }

  void round(Part& values) const {
    if (narrow.number == Number::kHalf)
      convert<float>(values, [](float x) { return Half::narrow(x); });
    if (narrow.number == Number::kBFloat16)
      convert<float>(values, [](float x) { return BFloat16::narrow(x); });
  }
};

// Large values are halved at each step and then put together again, so that a member sends less
// than twice their size. The order of combining is the same either way.
void reduce_in_lane(Member& member, Part& values, Arithmetic arithmetic) {
  const auto merge = [&](Letter theirs, bool is_lower) {
    require_size(theirs, values.bytes().size());
    combine_pair(arithmetic, theirs, values.bytes().data(), !is_lower);
    values = Part(std::move(theirs));
  };
  if (values.bytes().size() < kLeastForALane || member.layout.nodes < 4)
    return merge_in_lane(member, values, merge);

  among_players(member, values, merge, [&] {
    const std::span<char> all = values.own();
    const auto part = [&](ByteRange range) {
      return all.subspan(range.begin, range.end - range.begin);
    };
    const auto trade = [&](int pe, ByteRange sent, ByteRange wanted) {
      member.send(pe, part(sent));
      Letter theirs = member.receive(pe);
      require_size(theirs, part(wanted).size());
      return theirs;
    };
    ByteRange mine{0, all.size()};
    std::vector<ByteRange> given;
    for (const TeamLayout::Step& step : member.layout.steps) {
      const std::size_t middle = mine.begin + (mine.end - mine.begin) / 2 / kLine * kLine;
      given.push_back(step.is_lower ? ByteRange{middle, mine.end} : ByteRange{mine.begin, middle});
      (step.is_lower ? mine.end : mine.begin) = middle;
      combine_pair(arithmetic, part(mine), trade(step.pe, given.back(), mine).data(),
                   step.is_lower);
    }
    for (std::size_t i = given.size(); i-- > 0;) {
      std::ranges::copy(trade(member.layout.steps[i].pe, mine, given[i]), part(given[i]).begin());
      mine = {std::min(mine.begin, given[i].begin), std::max(mine.end, given[i].end)};
    }
  });
}

void reduce(Member& member, const Collective& c, Arithmetic arithmetic, std::size_t round) {
  const Widening widening{arithmetic};
  const std::size_t share = c.scatters() ? c.bytes() : 0;
  const std::size_t total = c.scatters() ? c.bytes() * member.members : c.bytes();
  for_my_slices(member, round, total, 1, [&](std::size_t at, std::size_t bytes) {
    Part sum;
    for_each_neighbour(member, [&](int rank) {
      Part next = member.read(offset_by(c.source, at), bytes, rank);
      widening.widen(next);
      if (!sum.bytes().empty())
        return combine_pair(widening.wide(), sum.own(), next.bytes().data(), true);
      sum = std::move(next);
    });
    reduce_in_lane(member, sum, widening.wide());
    widening.round(sum);
    require_size(sum.bytes(), bytes);
    for_each_neighbour(member, [&](int rank) {
      const std::size_t begin = std::max(at, rank * share);
      const std::size_t end = std::min(at + bytes, rank * share + c.bytes());
      if (begin >= end) return;
      member.write(offset_by(c.dest, begin - rank * share), &sum.bytes()[begin - at], end - begin,
                   rank);
    });
  });
}

}  // namespace

bool two_level_barrier(Member& member, bool flag) {
  flag = member.meet_neighbours(flag);
  if (member.layout.nodes == 1) return flag;
  if (member.layout.place == 0) {
    Part raised(Letter{flag ? '\1' : '\0'});
    merge_in_lane(member, raised, [&](const Letter& theirs, bool /*is_lower*/) {
      raised.own()[0] |= theirs.at(0);
    });
    flag = raised.own().at(0) != 0;
  }
  return member.meet_neighbours(flag);
}

Letter gather_in_lane(Member& member, const Letter& values, std::size_t bytes) {
  Parcel parcel;
  const char* next = values.data();
  for_each_neighbour(member, [&](int rank) {
    parcel.add(rank * bytes, {std::exchange(next, next + bytes), bytes});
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
      nearby.append_range(std::bit_cast<std::array<char, sizeof count>>(member.offer_of(rank)));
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
void two_level_collective(Member& member, const Collective& c, Arithmetic arithmetic,
                          bool is_on_gpu) {
  const std::size_t round = round_for(member, is_on_gpu);
  member.meet_neighbours(false);
  if (c.combines()) {
    reduce(member, c, arithmetic, round);
  } else {
    (c.verb == Verb::kBroadcast ? broadcast : gather)(member, c, round);
  }
  member.meet_neighbours(false);
}

}  // namespace symheap::core

#include "transport/host_combine.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "transport/topology.hpp"
#include "transport/with_reducer.hpp"

namespace symheap::core {
namespace {

// Each member's stretch: mapped, at `start` plus the distance to its PE, or else one `pitch`
// further on than the last one's. One type for both keeps the arithmetic from being compiled twice.
struct Starts {
  char* start;
  const std::ptrdiff_t* to_peer;
  std::ptrdiff_t step;

  char* operator()(int member) const {
    return start + (to_peer == nullptr ? member * step : to_peer[member * step]);
  }
};

void combine(Arithmetic arithmetic, const Columns<Starts, Starts>& shape, std::size_t count) {
  with_reducer(arithmetic, [&](auto reducer) __attribute__((noinline)) {
    reducer.template combine<OnCpu>(Thread{}, Columns<Starts, Starts>(shape), count);
  });
}

// For buffers that the CPU cannot address, when no kernel can do the work.
void combine_staged(const HostCall& call, int rank, const Collective& c, Arithmetic arithmetic) {
  const Stretch mine = stretch_of(c, rank, call.pes.size);
  const std::size_t chunk = std::min<std::size_t>(mine.count, 256 * kKiB / c.element);
  const std::size_t pitch = round_up(chunk * c.element, sizeof(WordPair));
  std::vector<WordPair> buffer(pitch * call.pes.size / sizeof(WordPair));
  auto* values = reinterpret_cast<char*>(buffer.data());
  const bool is_scan = c.verb == Verb::kInscan || c.verb == Verb::kExscan;
  for (std::size_t done = 0; done < mine.count; done += chunk) {
    const std::size_t count = std::min(chunk, mine.count - done);
    for (int pe = 0; pe < call.pes.size; ++pe) {
      get(call, Completion::kNonBlocking, values + pe * pitch,
          offset_by(c.source, mine.source + done * c.element), count, c.element, pe);
    }
    call.fabric.settle();
    combine_in_buffer(arithmetic, c.spread(), call.pes.size, rank, values, pitch, count);
    for (int pe = 0; pe < call.pes.size; ++pe) {
      if (c.verb == Verb::kReduceScatter && pe != rank) continue;
      put(call, Completion::kNonBlocking, offset_by(c.dest, mine.dest + done * c.element),
          values + (is_scan ? pe : rank) * pitch, count, c.element, pe);
    }
    call.fabric.settle();
  }
}

}  // namespace

void combine_in_buffer(Arithmetic arithmetic, Spread spread, int members, int rank, char* values,
                       std::size_t pitch, std::size_t count) {
  const Starts starts{values, nullptr, static_cast<std::ptrdiff_t>(pitch)};
  combine(arithmetic,
          {spread == Spread::kToAll ? Spread::kToOne : spread, members, rank, starts, starts},
          count);
}

void combine_from_control(const HostCall& call, Arithmetic arithmetic, char* dest, char* values,
                          std::size_t count) {
  const Starts sources{values, call.fabric.view.control_to_peer + call.pes.start, call.pes.stride};
  combine(arithmetic, {Spread::kToOne, call.pes.size, 0, sources, {dest, nullptr, 0}}, count);
}

void combine_pair(Arithmetic arithmetic, std::span<char> mine, const char* theirs,
                  bool mine_first) {
  const int own = mine_first ? 0 : 1;
  std::array<std::ptrdiff_t, 2> distances{};
  distances.at(1 - own) = static_cast<std::ptrdiff_t>(address_of(theirs) - address_of(mine.data()));
  const Starts starts{mine.data(), distances.data(), 1};
  if (!mine.empty())
    combine(arithmetic, {Spread::kToOne, 2, own, starts, starts}, mine.size() / arithmetic.bytes);
}

void work_directly(const HostCall& call, int rank, const Collective& c, Arithmetic arithmetic,
                   std::size_t before) {
  // A kernel's broadcast shares out the work, so a member that fell back would leave a gap.
  const bool may_launch = call.fabric.view.gpu != nullptr && c.count != 0 &&
                          c.verb != Verb::kBroadcast && c.verb != Verb::kAlltoallv;
  if (c.verb == Verb::kCollect && may_launch)
    static_cast<void>(call.fabric.peers_of(Extent{"dest", c.dest, before + c.count, c.element}));
  if (!c.combines() && !may_launch) return move_data(call, rank, c, before);
  const auto by_copies = [&] {
    c.combines() ? combine_staged(call, rank, c, arithmetic) : move_data(call, rank, c, before);
  };
  const Segment& from = *call.fabric.find(c.source_extent(call.pes.size));
  const Segment& to = *call.fabric.find(c.dest_extent(call.pes.size));
  const Stretch mine = stretch_of(c, rank, call.pes.size);
  if (c.combines() && mine.count == 0) return;
  if (call.fabric.view.network != nullptr) {
    const auto is_far = [&](int pe) {
      return from.to_peer[pe] == kFarPeer || to.to_peer[pe] == kFarPeer;
    };
    if (std::ranges::any_of(list_of(call.pes), is_far)) return by_copies();
  }
  if (c.combines() && from.gpu == nullptr && to.gpu == nullptr) {
    const auto starts = [&](const Segment& segment, char* start) {
      return Starts{start, segment.to_peer + call.pes.start, call.pes.stride};
    };
    combine(arithmetic,
            {c.spread(), call.pes.size, rank, starts(from, offset_by(c.source, mine.source)),
             starts(to, offset_by(c.dest, mine.dest))},
            mine.count);
    return;
  }
  const Work work{.kind = Work::Kind::kCollective,
                  .collective = c,
                  .arithmetic = arithmetic,
                  .team = {call.fabric.view.near_gpus.indices_of(call.pes), rank, nullptr},
                  .operand = before};
  if (to.gpu == nullptr || from.gpu != to.gpu || !arithmetic.runs_on_gpu() ||
      !to.gpu->try_kernel(work, bytes_moved(c, call.pes.size)))
    by_copies();
}

}  // namespace symheap::core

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

// The segments of a collective's buffers.
struct Ends {
  const Segment& from;
  const Segment& to;
  bool are_mapped;  // On all members.

  Ends(const HostCall& call, const Collective& c)
      : from(*call.fabric.find(c.source_extent(call.pes.size))),
        to(*call.fabric.find(c.dest_extent(call.pes.size))),
        are_mapped(call.fabric.view.network == nullptr ||
                   std::ranges::none_of(list_of(call.pes), [&](int pe) {
                     return from.to_peer[pe] == kFarPeer || to.to_peer[pe] == kFarPeer;
                   })) {}
};

// False if the GPU cannot do this member's part, or not now.
bool try_kernel(const HostCall& call, int rank, const Collective& c, Arithmetic arithmetic,
                const Ends& ends, std::size_t before) {
  GpuAccess* gpu = ends.to.gpu;
  return ends.are_mapped && gpu != nullptr && ends.from.gpu == gpu && arithmetic.runs_on_gpu() &&
         gpu->try_kernel({.kind = Work::Kind::kCollective,
                          .collective = c,
                          .arithmetic = arithmetic,
                          .team = {call.fabric.view.near_gpus.indices_of(call.pes), rank, nullptr},
                          .operand = before},
                         bytes_moved(c, call.pes.size));
}

void combine_directly(const HostCall& call, int rank, const Collective& c, Arithmetic arithmetic) {
  const Stretch mine = stretch_of(c, rank, call.pes.size);
  if (mine.count == 0) return;
  const Ends ends(call, c);
  if (ends.are_mapped && ends.from.gpu == nullptr && ends.to.gpu == nullptr) {
    const auto starts = [&](const Segment& segment, char* start) {
      return Starts{start, segment.to_peer + call.pes.start, call.pes.stride};
    };
    combine(arithmetic,
            {c.spread(), call.pes.size, rank, starts(ends.from, offset_by(c.source, mine.source)),
             starts(ends.to, offset_by(c.dest, mine.dest))},
            mine.count);
  } else if (!try_kernel(call, rank, c, arithmetic, ends, 0)) {
    combine_staged(call, rank, c, arithmetic);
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
  if (c.combines()) return combine_directly(call, rank, c, arithmetic);
  // A kernel's broadcast shares out the work, so a member that fell back would leave a gap.
  const bool may_launch = call.fabric.view.gpu != nullptr && c.count != 0 &&
                          c.verb != Verb::kBroadcast && c.verb != Verb::kAlltoallv;
  if (c.verb == Verb::kCollect && may_launch)
    static_cast<void>(call.fabric.peers_of(Extent{"dest", c.dest, before + c.count, c.element}));
  if (!may_launch || !try_kernel(call, rank, c, arithmetic, {call, c}, before))
    move_data(call, rank, c, before);
}

}  // namespace symheap::core

#include "runtime/host_team.hpp"

#include <algorithm>
#include <cstring>

namespace symheap::core {
namespace {

struct CallNote {
  Signature signature;
  bool flag;
  decltype(HostTeam::Cargo::bytes) cargo;
};
static_assert(sizeof(BarrierSlot<CallNote>) == 64, "one cache line crosses to each peer");

}  // namespace

std::size_t HostTeam::control_bytes(const HostView& view) {
  return barrier_bytes<CallNote>(view.nodes->node_of(view.my_pe).size) + 2 * kLoanBytes;
}

HostTeam::HostTeam(const HostView& view, const Team& team, std::uint64_t channel)
    : view_(view),
      team_(team),
      layout_(*view.nodes, team.pes, team.rank),
      neighbours_{team.pes.part(layout_.neighbours), layout_.place, team.control},
      channel_(channel),
      party_(party_of(team.pes, channel)),
      cargo_(neighbours_.pes.size) {}

TeamMember HostTeam::member(const HostView& view, const Signature& signature) {
  if (is_busy_.exchange(true, std::memory_order_acquire))
    throw_fault({FaultKind::kTeamInUse, "team"}, view_);
  return {
      {{}, {view, nullptr, &party_}, team_.pes},
      team_.rank,
      layout_,
      channel_,
      signature,
      [this, &signature](bool flag) { return meet_neighbours(signature, flag); },
      [this](int rank) { return HostFabric{view_}.control(&team_.control->offered, pe_of(rank)); },
      Undo([this] { is_busy_.store(false, std::memory_order_release); })};
}

bool HostTeam::barrier(const Signature& signature, bool flag) {
  if (view_.network == nullptr) return meet_neighbours(signature, flag);
  return member(view_, signature).barrier(flag);
}

// Across nodes the usual cargo, which is empty, need not travel.
std::span<HostTeam::Cargo> HostTeam::barrier(const Signature& signature, const Cargo& mine) {
  if (!spans_nodes()) {
    if (view_.network != nullptr) HostFabric{view_}.quiet();
    cargo_[team_.rank] = mine;
    meet_neighbours(signature, false, mine);
  } else if (barrier(signature, mine.bytes != Cargo{}.bytes)) {
    cargo_ = gather(mine);
  } else {
    cargo_.assign(size(), {});
  }
  return cargo_;
}

bool HostTeam::meet_neighbours(const Signature& signature, bool flag, const Cargo& mine) {
  bool any = flag;
  core::barrier(HostCall{{}, {view_, nullptr, &party_}, neighbours_.pes}, neighbours_, kAlone,
                CallNote{signature, flag, mine.bytes}, [&](int place, const CallNote& theirs) {
                  if (theirs.signature != signature) {
                    throw_disagreement(view_.my_pe, signature, neighbours_.pes.world_pe(place),
                                       theirs.signature);
                  }
                  any |= theirs.flag;
                  cargo_[place].bytes = theirs.cargo;
                });
  return any;
}

// Two buffers in turn suffice: a member reads one before it enters the next barrier.
char* HostTeam::lend(const void* bytes, const Strides& packing, const Signature& signature) {
  char* buffer = reinterpret_cast<char*>(team_.control) +
                 barrier_bytes<CallNote>(neighbours_.pes.size) + loans_++ % 2 * kLoanBytes;
  copy_blocks(buffer, static_cast<const char*>(bytes), packing);
  meet_neighbours(signature, false);
  return buffer;
}

const char* HostTeam::lent_by(int place, const char* buffer) const {
  return HostFabric{view_}.control(buffer, neighbours_.pes.world_pe(place)).address;
}

// The first member of each node gathers for it.
void HostTeam::all_gather(void* all, const void* mine, std::size_t bytes) {
  const Signature signature{.kind = Meeting::kSetUp, .size = bytes};
  Letter nearby(spans_nodes() ? bytes * neighbours_.pes.size : 0);
  char* gathered = spans_nodes() ? nearby.data() : static_cast<char*>(all);
  for (std::size_t at = 0; at < bytes; at += kLoanBytes) {
    const std::size_t part = std::min(bytes - at, kLoanBytes);
    const char* buffer = lend(static_cast<const char*>(mine) + at, {part}, signature);
    for (int place = 0; place < neighbours_.pes.size; ++place)
      std::memcpy(gathered + place * bytes + at, lent_by(place, buffer), part);
  }
  if (!spans_nodes()) return;

  auto* whole = static_cast<char*>(all);
  if (layout_.place == 0) {
    TeamMember first = member(view_, signature);
    std::ranges::copy(gather_in_lane(first, nearby, bytes), whole);
  }
  for (std::size_t at = 0; neighbours_.pes.size > 1 && at < bytes * size(); at += kLoanBytes) {
    const std::size_t part = std::min(bytes * size() - at, kLoanBytes);
    const char* buffer = lend(whole + at, {layout_.place == 0 ? part : 0}, signature);
    std::memcpy(whole + at, lent_by(0, buffer), part);
  }
}

}  // namespace symheap::core

#include "runtime/team_member.hpp"

#include "network/network.hpp"
#include "transport/host_combine.hpp"

namespace symheap::core {

bool TeamMember::barrier(bool flag) {
  call_.fabric.quiet();
  return two_level_barrier(*this, flag);
}

void TeamMember::run(const Collective& c, Arithmetic arithmetic) {
  // With one member on each node, a large fcollect has nothing to gain from the first level.
  const bool is_better_direct =
      c.verb == Verb::kFcollect && layout.nodes == members && c.bytes() >= 64 * kKiB;
  if (has_two_levels(c.verb) && !is_better_direct) {
    const Segment& dest = call_.fabric.peers_of(c.dest_extent(members)).segment;
    return two_level_collective(*this, c, arithmetic, dest.gpu != nullptr);
  }
  const std::uint64_t before = c.verb == Verb::kCollect ? count_before(*this, c.count) : 0;
  if (c.verb != Verb::kCollect) two_level_barrier(*this);
  HostCall call = call_;
  call.fabric.more_follows = !c.combines();
  work_directly(call, rank, c, arithmetic, before);
  if (c.combines()) {
    barrier();
  } else {
    await_all_puts();
  }
}

// A letter arrives after the puts that it follows. That takes one trip, where a quiet and a barrier
// take three or more.
void TeamMember::await_all_puts() {
  call_.fabric.fence();
  const auto for_each_far_pe = [&](const auto& action) {
    for (int step = 1; step < members; ++step) {
      const int other = (rank + step) % members;
      if (layout.neighbours.rank_of(other) < 0) action(call_.pes.world_pe(other));
    }
  };
  for_each_far_pe([&](int pe) { send(pe, {}); });
  for_each_far_pe([&](int pe) { receive(pe); });
  call_.fabric.settle();
  meet_neighbours(false);
}

Part TeamMember::read(const void* symmetric, std::size_t bytes, int rank) {
  const HostFabric::Remote from =
      call_.fabric.locate(Extent{"source", symmetric, bytes, 1}, call_.pes.world_pe(rank));
  if (from.indirect == nullptr) return Part(std::span<const char>(from.address, bytes));
  Letter copy(bytes);
  call_.fabric.get({}, copy.data(), from, bytes);
  call_.fabric.settle();
  return Part(std::move(copy));
}

// A neighbour whose GPU is not mapped makes the next meeting a quiet.
void TeamMember::write(void* symmetric, const void* from, std::size_t bytes, int rank) {
  put(call_, Completion::kBlocking, symmetric, from, bytes, 1, rank);
}

void TeamMember::send(int pe, std::span<const char> letter) {
  call_.fabric.view.network->send_letter(
      pe, channel_, letter, {reinterpret_cast<const char*>(&signature_), sizeof signature_});
}

Letter TeamMember::receive(int pe) {
  Letter letter = call_.fabric.view.network->receive_letter(pe, channel_, *call_.fabric.party);
  const std::size_t body = letter.size() - std::min(letter.size(), sizeof(Signature));
  const auto theirs = Reader{std::span(letter).subspan(body)}.read<Signature>();
  if (theirs != signature_) throw_disagreement(call_.fabric.my_pe(), signature_, pe, theirs);
  letter.resize(body);
  return letter;
}

}  // namespace symheap::core

// A collective in a kernel, in its small form or its direct one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/small_collective.hpp>

namespace symheap::core {

template <class C, class R>
SYMHEAP_INLINE void direct_work(const C& call, int rank, const Collective& c, R reducer,
                                std::size_t before) {
  if constexpr (std::is_same_v<R, NoReducer>) {
    // A broadcast is shared out as a stream's is, since members may call from either.
    if (c.verb != Verb::kBroadcast || !fan_out(call, rank, c, before))
      move_data(call, rank, c, before);
  } else if (call.pes.size <= 2) {
    combine_data<ForAPair>(call, rank, c, reducer);
  } else {
    combine_data<InUsersKernel>(call, rank, c, reducer);
  }
}

// Inlined, the two barriers of a call would share values, and hold them in registers across the
// copy.
template <class C>
SYMHEAP_OUT_OF_LINE void barrier_out_of_line(C call, int rank, TeamHeader* control,
                                             std::uint64_t digest) {
  barrier(call, Team{call.pes, rank, control}, digest);
}

// A whole collective by one thread, wave or block of each member.
template <class C, class R = NoReducer>
SYMHEAP_INLINE void group_collective(const C& world_call, const Team& team, const Collective& c,
                                     R reducer = {}) {
  const C call = among(world_call, team.pes);
  check_collective(call, team.rank, c);
  if (c.is_empty()) {
    call.group.sync();
  } else if (is_small(team, c, kMostEffort<decltype(C::group)>)) {
    small_exchange(call, team, c, reducer,
                   [&](const Packets<C>& packets) { receive_packets(packets, c, reducer); });
  } else {
    between_barriers(
        call, team.rank, c, offers_of(call, team),
        [&](Phase phase) {
          barrier_out_of_line(
              call, team.rank, team.control,
              phase | (phase == kOpens ? Digest::with_places(call.fabric, c, reducer) : 0));
        },
        [&](std::size_t before) { direct_work(call, team.rank, c, reducer, before); });
  }
}

}  // namespace symheap::core

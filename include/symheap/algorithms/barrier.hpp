// The barrier: every member stores a word into every other member, and polls at home. It takes one
// one-way trip, uses no remote atomics, and never needs a reset.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/team.hpp>
#include <type_traits>

namespace symheap::core {

// What a barrier carries to every member. A member is at most one barrier ahead of another, so two
// sets of slots, used in turn, keep it until it has been read, and two bits tell it from the last.
template <class Note>
struct alignas(64) BarrierSlot {
  std::uint64_t word;
  Note note;
};

struct NoNote {};

template <>
struct BarrierSlot<NoNote> {
  std::uint64_t word;
};

// The slots follow the team's header.
template <class Note>
SYMHEAP_INLINE constexpr std::size_t barrier_bytes(int members) {
  return sizeof(TeamHeader) + 2 * static_cast<std::size_t>(members) * sizeof(BarrierSlot<Note>);
}

// Completes the group's puts and gets: on mapped memory a plain sync would cost the same.
// Sends `note` to every other member, and calls `read(rank, note)` with each of theirs.
// It passes only if all have the same digest.
template <class C, class Note, class Read>
SYMHEAP_INLINE void barrier(const C& call, const Team& team, std::uint64_t digest, const Note& note,
                            const Read& read) {
  constexpr bool kHasNote = !std::is_same_v<Note, NoNote>;
  const auto& fabric = call.fabric;
  const auto step = static_cast<int>(call.group.size());
  const bool leads = call.group.rank() == 0;

  // The last members deal with the peers, so that their fence overlaps the first one's loads.
  const int first = step - 1 - static_cast<int>(call.group.rank());
  call.group.sync_for_release();
  std::uint64_t counts = leads
                             ? std::uint64_t{load_relaxed(&team.control->small_collectives)} << 32 |
                                   load_relaxed(&team.control->barriers)
                             : 0;
  if (first < team.pes.size) fabric.release();  // Orders the group's stores before the word.
  counts = call.group.broadcast(counts);
  const auto barriers = static_cast<std::uint32_t>(counts);
  const std::uint32_t epoch = barriers / 2 + 1;
  const std::uint32_t my_step = step_of(barriers, counts >> 32);
  const std::uint32_t arrival = leads ? arrive(team) : my_step;
  const auto check_arrival = [&] {
    require_sole_caller(fabric,
                        both(arrival == my_step, barriers % 2 == (digest & kCloses) / kCloses));
  };
  if constexpr (kHasNote) check_arrival();  // A CPU has the count at once.
  if (leads) store_relaxed(&team.control->barriers, 2 * epoch + (digest & kOpens));

  auto* slots = reinterpret_cast<BarrierSlot<Note>*>(team.control + 1) + epoch % 2 * team.pes.size;
  const std::uint64_t word = digest << 2 | epoch % 4;
  const auto for_each_peer = [&](const auto& action) {
    SYMHEAP_NO_UNROLL
    for (int rank = first; rank < team.pes.size; rank += step) {
      if (rank != team.rank) action(rank, team.pes.world_pe(rank));
    }
  };
  // A slot's line would otherwise go back to the polling peer between its note and its word.
  for_each_peer([&](int, int pe) {
    if constexpr (kHasNote) fabric.post(fabric.control(&slots[team.rank].note, pe), note);
    fabric.store(fabric.control(&slots[team.rank].word, pe), word);
  });
  // Before any lane waits, since an AMD wave's run in lockstep.
  if constexpr (!kHasNote) check_arrival();
  if (first < team.pes.size) {
    // A GPU's lone thread would otherwise wait for its memory once for each peer.
    constexpr int kAtOnce = !kHasNote && std::is_same_v<decltype(C::group), Thread> ? 4 : 1;
    SYMHEAP_NO_UNROLL
    for (int base = first; base < team.pes.size; base += kAtOnce * step) {
      if (kAtOnce == 1 && base == team.rank) continue;
      const auto have_come = [&] {
        bool all = true;
        SYMHEAP_UNROLL
        for (int k = 0; k < kAtOnce; ++k) {
          const int rank = kAtOnce == 1 ? base : static_cast<int>(unhoisted(base)) + k;
          const bool is_peer = kAtOnce == 1 || both(rank < team.pes.size, rank != team.rank);
          all = both(all, load_relaxed_if(is_peer, &slots[rank].word) == (is_peer ? word : 0));
        }
        return all;
      };
      fabric.wait(have_come, [&] { return goal_of(team, my_step, word >> 2); });
    }
    fabric.acquire();  // Pairs with the peers' releases.
    if constexpr (kHasNote) for_each_peer([&](int rank, int) { read(rank, slots[rank].note); });
  }
  call.group.sync();
}

template <class C>
SYMHEAP_INLINE void barrier(const C& call, const Team& team, std::uint64_t digest = kAlone) {
  barrier(call, team, digest, NoNote{}, nullptr);
}

}  // namespace symheap::core

// The barrier: every member stores a growing count into every other member, and polls at home.
// It takes one one-way trip, uses no atomics, and never needs a reset.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/team.hpp>
#include <type_traits>

namespace symheap::core {

// What a barrier can carry to every member. A member is at most one barrier ahead of another, so
// two sets of slots, used in turn, keep a note until it has been read.
template <class Note>
struct alignas(64) BarrierSlot {
  std::uint64_t epoch;
  Note note;
};

struct NoNote {};

template <>
struct BarrierSlot<NoNote> {
  std::uint64_t epoch;
};

// The slots follow the team's header. Slot 0 counts the barriers that this member has passed.
template <class Note>
SYMHEAP_INLINE constexpr std::size_t barrier_bytes(int members) {
  return sizeof(TeamHeader) +
         (1 + 2 * static_cast<std::size_t>(members)) * sizeof(BarrierSlot<Note>);
}

// Completes the group's puts and gets: on mapped memory a plain sync would cost the same.
// Sends `note` to every other member, and calls `read(rank, note)` with each of theirs.
template <class C, class Note, class Read>
SYMHEAP_INLINE void barrier(const C& call, const Team& team, const Note& note, const Read& read) {
  constexpr bool kHasNote = !std::is_same_v<Note, NoNote>;
  const auto& fabric = call.fabric;
  auto* passed = reinterpret_cast<BarrierSlot<Note>*>(team.control + 1);
  const auto step = static_cast<int>(call.group.size());
  const bool leads = call.group.rank() == 0;

  // The last members deal with the peers, so that their fence overlaps the first one's load.
  const int first = step - 1 - static_cast<int>(call.group.rank());
  call.group.sync_for_release();
  std::uint64_t epoch = leads ? load_relaxed(&passed->epoch) + 1 : 0;
  if (first < team.pes.size) fabric.release();  // Orders the group's stores before the count.
  epoch = call.group.broadcast(epoch);
  if (leads) store_relaxed(&passed->epoch, epoch);

  if (first < team.pes.size) {
    BarrierSlot<Note>* slots = passed + 1 + epoch % 2 * team.pes.size;
    const auto for_each_peer = [&](const auto& action) {
      SYMHEAP_NO_UNROLL
      for (int rank = first; rank < team.pes.size; rank += step) {
        if (rank != team.rank) action(rank, team.pes.world_pe(rank));
      }
    };
    if constexpr (kHasNote) {
      for_each_peer(
          [&](int, int pe) { fabric.post(fabric.control(&slots[team.rank].note, pe), note); });
      fabric.release();
    }
    for_each_peer(
        [&](int, int pe) { fabric.store(fabric.control(&slots[team.rank].epoch, pe), epoch); });
    for_each_peer([&](int rank, int) {
      fabric.wait([&] { return load_relaxed(&slots[rank].epoch) >= epoch; });
    });
    fabric.acquire();  // Pairs with the peers' releases.
    if constexpr (kHasNote) for_each_peer([&](int rank, int) { read(rank, slots[rank].note); });
  }
  call.group.sync();
}

template <class C>
SYMHEAP_INLINE void barrier(const C& call, const Team& team) {
  barrier(call, team, NoNote{}, nullptr);
}

}  // namespace symheap::core

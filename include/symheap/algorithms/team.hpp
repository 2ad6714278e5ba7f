// Teams and contexts, as the algorithms see them.
#pragma once

#include <symheap/base/constants.h>

#include <cstdint>
#include <symheap/algorithms/call.hpp>

namespace symheap::core {

inline constexpr int kMaxTeams = 1024;
inline constexpr std::uint32_t kWorldHandle = 1;

// A team's handle is its slot plus one, with a serial number above that, so that a destroyed team
// is not taken for its slot's next one. A context is its team's handle under another serial number.
// All contexts share one order, so the only state is a table of those that were destroyed last.
inline constexpr int kSlotBits = 11;
inline constexpr int kTeamHandleBits = 24;
inline constexpr unsigned kTombstones = 4096;

SYMHEAP_INLINE constexpr int slot_of(std::uint32_t handle) {
  return static_cast<int>((handle - 1) % kMaxTeams);
}

SYMHEAP_INLINE std::uint32_t team_handle(const void* team_or_context) {
  return address_of(team_or_context) % (1U << kTeamHandleBits);
}

SYMHEAP_INLINE unsigned tombstone_of(shmem_ctx_t ctx) {
  return (address_of(ctx) >> kTeamHandleBits) % kTombstones;
}

// The start of a team's control memory. That is zeroed at first, and at one offset on all members.
struct alignas(64) TeamHeader {
  std::uint32_t barriers;  // Twice those entered, plus one between the two of a collective.
  std::uint32_t small_collectives;
  std::uint64_t offered;  // For the other members to read after a barrier.
  // Its step again, but counted by an atomic as a caller enters.
  alignas(32) std::uint32_t arrivals;
};

// The low bits of a barrier's digest.
enum Phase : std::uint32_t { kAlone, kOpens, kCloses };

struct Team {
  PeSet pes;
  int rank;
  TeamHeader* control;
  WordPair* packets = nullptr;
  unsigned packets_per_turn = 0;
};

// How far a member has come. It wraps round as the count of barriers does.
SYMHEAP_INLINE std::uint32_t step_of(std::uint32_t barriers, std::uint32_t small_collectives) {
  return (barriers | 1) + 2 * small_collectives;
}

// Two callers in one team's collective show in its counts: one arrives before the other has counted
// its step, or the step moves on while one waits. The atomic travels while the members'
// words do, and nothing is written at the end, where it would hold up the next call.
SYMHEAP_INLINE std::uint32_t arrive(const Team& team) {
  return count_entry(&team.control->arrivals, 2) + 1;
}

template <class Fabric>
SYMHEAP_INLINE void require_sole_caller(const Fabric& fabric, bool is_sole) {
  if (SYMHEAP_UNLIKELY(!is_sole)) fabric.fail({FaultKind::kTeamInUse, "team"});
}

SYMHEAP_INLINE Goal goal_of(const Team& team, std::uint32_t step, std::uint64_t digest) {
  return {Goal::kTeam, 4, 0, Goal::kUnsigned, step, team.control, digest};
}

SYMHEAP_INLINE bool is_overtaken(const Goal& goal) {
  const auto* header = static_cast<const TeamHeader*>(goal.address);
  return goal.kind == Goal::kTeam &&
         step_of(load_relaxed(&header->barriers), load_relaxed(&header->small_collectives)) -
                 goal.step >
             2;
}

template <class C>
SYMHEAP_INLINE Team live_team(const C& call, const void* handle, const char* argument = "team") {
  Team team{};
  if (SYMHEAP_UNLIKELY(!call.fabric.find_team(team_handle(handle), team))) {
    call.fabric.fail({FaultKind::kHandle, argument, static_cast<std::int64_t>(address_of(handle))});
  }
  return team;
}

template <class C>
SYMHEAP_INLINE C among(const C& call, const PeSet& pes) {
  return {call.group, call.fabric, pes};
}

template <class C>
SYMHEAP_INLINE void refuse_buried(const C& call, shmem_ctx_t ctx) {
  if (address_of(ctx) > kWorldHandle && SYMHEAP_UNLIKELY(call.fabric.is_buried(ctx)))
    call.fabric.fail({FaultKind::kDestroyed, "ctx", static_cast<std::int64_t>(address_of(ctx))});
}

template <class C>
SYMHEAP_INLINE C on_context(const C& call, shmem_ctx_t ctx) {
  refuse_buried(call, ctx);
  return among(call, team_handle(ctx) == kWorldHandle ? call.pes : live_team(call, ctx, "ctx").pes);
}

// For the routines that take SHMEM_CTX_INVALID too, and need no more of a context than its life.
template <class C>
SYMHEAP_INLINE C unless_destroyed(const C& call, shmem_ctx_t ctx) {
  refuse_buried(call, ctx);
  if (ctx != SHMEM_CTX_INVALID) live_team(call, ctx, "ctx");
  return call;
}

template <class C>
SYMHEAP_INLINE int team_my_pe(const C& call, shmem_team_t team) {
  return team == SHMEM_TEAM_INVALID ? -1 : live_team(call, team).rank;
}

template <class C>
SYMHEAP_INLINE int team_n_pes(const C& call, shmem_team_t team) {
  return team == SHMEM_TEAM_INVALID ? -1 : live_team(call, team).pes.size;
}

template <class C>
SYMHEAP_INLINE int translate_pe(const C& call, shmem_team_t src_team, int pe,
                                shmem_team_t dest_team) {
  if (src_team == SHMEM_TEAM_INVALID || dest_team == SHMEM_TEAM_INVALID) return -1;
  const PeSet from = live_team(call, src_team, "src_team").pes;
  const PeSet to = live_team(call, dest_team, "dest_team").pes;
  return pe < 0 || pe >= from.size ? -1 : to.rank_of(from.world_pe(pe));
}

template <class C>
SYMHEAP_INLINE void* team_pointer(const C& call, shmem_team_t team, const void* dest, int pe) {
  return team == SHMEM_TEAM_INVALID
             ? nullptr
             : peer_pointer(among(call, live_team(call, team).pes), dest, pe);
}

template <class C>
SYMHEAP_INLINE int create_context(const C& call, shmem_team_t team, long options,
                                  shmem_ctx_t* ctx) {
  constexpr long kOptions = SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE;
  if (ctx == nullptr) call.fabric.fail({FaultKind::kNullBuffer, "ctx", 0, 1});
  *ctx = SHMEM_CTX_INVALID;
  if (team == SHMEM_TEAM_INVALID || (options & ~kOptions) != 0) return 1;
  live_team(call, team);
  *ctx = reinterpret_cast<shmem_ctx_t>(call.fabric.new_context() << kTeamHandleBits |
                                       team_handle(team));
  return 0;
}

// Its team may be gone already.
template <class C>
SYMHEAP_INLINE void destroy_context(const C& call, shmem_ctx_t ctx) {
  refuse_buried(call, ctx);
  quiet(call);
  if (address_of(ctx) > kWorldHandle) call.fabric.bury(ctx);
}

template <class C>
SYMHEAP_INLINE int context_team(const C& call, shmem_ctx_t ctx, shmem_team_t* team) {
  if (team == nullptr) call.fabric.fail({FaultKind::kNullBuffer, "team", 0, 1});
  *team = reinterpret_cast<shmem_team_t>(std::uintptr_t{team_handle(ctx)});
  if (ctx == SHMEM_CTX_INVALID) return 1;
  unless_destroyed(call, ctx);
  return 0;
}

}  // namespace symheap::core

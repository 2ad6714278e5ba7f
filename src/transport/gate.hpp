// A kernel cannot be taken back once queued, and a user's kernel may keep it from ever starting.
// So its first block asks at a gate whether it is still wanted. The kernel claims its ticket, and
// the host revokes it; each then reads the other's word, so at least one sees the other.
// The gate is in GPU memory, where the kernel is quick and only the rare revocation slow.
#pragma once

#include <cstdint>
#include <symheap/port/group.hpp>

namespace symheap::core {

// Tickets only grow.
struct Gate {
  alignas(128) std::uint64_t claimed;
  alignas(128) std::uint64_t revoked;
  alignas(128) std::uint64_t verdict;  // Twice the ticket, plus one if the work runs.
};

// What the host sees of a gate, in pinned memory.
struct Receipt {
  static constexpr unsigned kMostBlocks = 256;  // With more, their fences cost more than they save.

  std::uint64_t verdict;
  alignas(64) std::uint64_t finished[kMostBlocks];
  std::uint64_t revoked;  // The ends of the revocation's copies.
  std::uint64_t claimed;
};

struct Ticket {
  Gate* gate = nullptr;  // Null on a user's stream, where there is nothing to revoke.
  Receipt* receipt = nullptr;
  std::uint64_t number = 0;
};

#if defined(SYMHEAP_GPU_COMPILER)

// For one thread of each block. It waits only for the one that has claimed the ticket, which is
// running.
SYMHEAP_DEVICE_INLINE bool ask_at_gate(const Ticket& ticket) {
  Gate& gate = *ticket.gate;
  const std::uint64_t refusal = 2 * ticket.number;
  std::uint64_t verdict = blockIdx.x == 0 ? 0 : load_relaxed(&gate.verdict);
  if (gridDim.x == 1) store_relaxed(&gate.claimed, ticket.number);
  if (gridDim.x == 1 || (verdict < refusal && apply_atomic(AtomicOp::kSwap, &gate.claimed,
                                                           ticket.number) != ticket.number)) {
    full_fence();  // Pairs with the order of the host's two copies.
    verdict = refusal + (load_relaxed(&gate.revoked) < ticket.number ? 1 : 0);
    store_relaxed(&gate.verdict, verdict);
    store_relaxed(&ticket.receipt->verdict, verdict);
  }
  while (verdict < refusal) verdict = load_relaxed(&gate.verdict);
  return verdict != refusal;
}

// Has a block do `work` if the kernel is still wanted, and tells the host when it has.
template <class Group, class Action>
SYMHEAP_DEVICE_INLINE void through_gate(const Ticket& ticket, const Action& work) {
  const bool is_gated = ticket.gate != nullptr;
  if (is_gated && Group::broadcast(Group::rank() == 0 && ask_at_gate(ticket) ? 1 : 0) == 0) return;
  work();
  if (!is_gated || gridDim.x > Receipt::kMostBlocks) return;
  Group::sync_for_release();
  if (Group::rank() != 0) return;
  release_fence();  // Completes the block's work; pairs with the host's load of its word.
  store_relaxed(ticket.receipt->finished + blockIdx.x, ticket.number);
}

#endif

}  // namespace symheap::core

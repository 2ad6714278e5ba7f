// The kernels behind stream calls and host calls on a GPU heap, and their parameters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/arithmetic.hpp>
#include <symheap/algorithms/collective.hpp>
#include <symheap/transport/device_state.hpp>

#include "transport/gate.hpp"

namespace symheap::core {

// Work for as much of the GPU as pays. It never waits for a peer.
struct Work {
  enum class Kind : std::uint8_t { kCopy, kZero, kCollective, kLoad, kStore, kAtomic, kLeave };

  Kind kind;
  char* to = nullptr;  // To be zeroed, it and the size are multiples of 16.
  const char* from = nullptr;
  Strides strides{};
  Collective collective{};  // This member's part, which runs between two barriers.
  Arithmetic arithmetic{};
  AtomicOp op{};  // Only a Desk takes the kinds that work on one word, at `to`.
  Team team{};    // With no control memory, `operand` is a collect's `before`.
  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
};

struct StreamBarrier {
  shmem_team_t team = SHMEM_TEAM_INVALID;
  std::uint64_t digest = kAlone;
  bool offers = false;  // A collect's count, for the other members to read afterwards.
  std::uint64_t offered = 0;
  const char* routine = nullptr;
};

struct GatedWork {
  Work work;
  Ticket ticket{};
  StreamBarrier opening{};  // With a team, one block does both barriers too.
};

// A whole call by one block, on a user's stream. The host has checked the arguments.
struct StreamStep {
  enum class Kind : std::uint8_t { kStore, kPutSignal, kWait, kQuiet, kSmallCollective };

  Kind kind;
  void* dest = nullptr;
  const void* source = nullptr;
  std::size_t bytes = 0;
  std::uint64_t* sig_addr = nullptr;
  std::uint64_t value = 0;
  int op = 0;  // A SHMEM_SIGNAL_* or a SHMEM_CMP_*.
  int pe = 0;
  bool is_signed = false;
  Collective collective{};
  Arithmetic arithmetic{};
  shmem_team_t team = SHMEM_TEAM_INVALID;  // Looked up on the GPU, as a graph may outlive it.
  const char* routine = nullptr;           // These are marked as the host's.
};

// A call on a stream that needs the network. One block makes the requests.
struct FarStep {
  enum class Kind : std::uint8_t { kPut, kGet, kCollective };

  Kind kind;
  void* dest = nullptr;
  const void* source = nullptr;
  Strides strides{};
  int pe = 0;
  bool local_is_on_host = false;
  Collective collective{};
  Arithmetic arithmetic{};
  shmem_team_t team = SHMEM_TEAM_INVALID;
  const char* routine = nullptr;
};

inline constexpr unsigned kWorkThreads = 256;
inline constexpr unsigned kStepThreads = 512;

// One block moves this much in about the time that a launch takes.
inline constexpr std::size_t kOneBlockBytes = std::size_t{64} << 10;
inline constexpr std::size_t kLargestForOneBlock = 4 * kOneBlockBytes;  // Where it saves more.

// The bytes that a plain copy moves in the same time.
inline std::size_t effort_of(const Strides& strides) {
  return std::max(strides.bytes, sizeof(Vector)) * strides.blocks;
}

// What one member's part of a collective reads or writes, whichever is more.
inline std::size_t bytes_moved(const Collective& c, int members) {
  const bool is_split = c.verb == Verb::kBroadcast || (c.combines() && !c.scatters());
  return (c.verb == Verb::kAlltoalls ? effort_of({c.element, c.count}) : c.bytes()) *
         (is_split ? 1 : members);
}

// The bytes of the stretch that it works on, doubled where a block takes half as much.
inline std::size_t bytes_per_pass(const Collective& c, int members) {
  return (c.scatters() && !c.combines() ? 1 : 2) * bytes_moved(c, members) / members;
}

// One pass of each block's loop for every 32 KiB, so that the GPU balances the load.
inline unsigned blocks_for(std::size_t bytes) {
  constexpr std::size_t kEach = 32 << 10;
  constexpr std::size_t kMost = 1U << 16;
  return static_cast<unsigned>(std::clamp<std::size_t>((bytes + kEach - 1) / kEach, 1, kMost));
}

struct Kernels {
  const void* do_copy;
  const void* do_copy_lightly;
  const void* do_collective;
  const void* do_step;
  const void* do_far_step;
  const void* do_barrier;
  const void* visit_mailbox;
  const void* attend_lightly;
  const void* attend_fully;
  bool (*upload)(const void* state, void* stream);

  [[nodiscard]] const void* for_work(const Work& work) const {
    return work.kind == Work::Kind::kCollective ? do_collective : do_copy;
  }
};

Kernels library_kernels();

}  // namespace symheap::core

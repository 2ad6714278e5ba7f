// The job's symmetric memory, teams and transports, as a host thread sees them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/team.hpp>

#include "transport/gpu_access.hpp"

namespace symheap::core {

class LiveBlocks;
class Network;
class Proxy;
class Topology;

// In place of the distance to a PE that only the network reaches.
inline constexpr std::ptrdiff_t kFarPeer = 2;

// A team heap's key has its first PE, plus one, above its number.
inline constexpr std::uint64_t kDefaultHeapKey = 0;
inline constexpr std::uint64_t kGlobalsKey = std::uint64_t{1} << 63;

// Symmetric memory, as this PE sees it.
struct Segment {
  char* base = nullptr;
  std::size_t bytes = 0;  // Grows while other threads read it.
  const std::ptrdiff_t* to_peer = nullptr;
  GpuAccess* gpu = nullptr;          // Null for host memory.
  std::uint64_t key = 0;             // The same on all its PEs.
  const LiveBlocks* live = nullptr;  // Only under SYMHEAP_CHECK.

  template <class Range>
  [[nodiscard]] SYMHEAP_INLINE bool holds(const Range& range) const {
    const std::size_t limit = load_relaxed(&bytes);
    return range.within(base, limit);
  }
};

inline constexpr int kMaxTeamHeaps = 64;

// Other threads may make and destroy heaps during a search. A free slot has no bytes.
struct SegmentTable {
  int count = 0;
  std::array<Segment, kMaxTeamHeaps> segments{};

  template <class Range>
  [[nodiscard]] SYMHEAP_OUT_OF_LINE const Segment* find(Range range) const {
    const auto holds = [&](const Segment& segment) {
      const std::size_t bytes = load_relaxed(&segment.bytes);
      return range.within(load_relaxed(&segment.base), bytes);
    };
    // The second look rules out a slot's old size under its new base.
    for (int slot = load_relaxed(&count); slot-- > 0;) {
      if (holds(segments[slot]) && holds(segments[slot])) return &segments[slot];
    }
    return nullptr;
  }
};

struct TeamEntry {
  std::uint32_t handle;  // Zero if the slot is free.
  Team team;
};

// All zero outside a job, so that every check fails.
struct HostView {
  int my_pe = 0;
  int n_pes = 0;
  Segment heap;
  std::size_t plain_bytes = 0;  // Of that heap; none if its blocks are checked.
  Segment globals;
  Segment constants;  // Equal on all PEs, so a read of any is a read of this PE's.
  const SegmentTable* team_heaps = nullptr;
  GpuAccess* gpu = nullptr;         // Null unless a GPU is bound.
  Segment host_heap;                // The default heap, where it is out of reach.
  bool gpu_only = false;            // For the checks of kernels and streams.
  bool reaches_own_memory = false;  // An operation on this PE needs no symmetric address.
  const TeamEntry* teams = nullptr;
  const std::ptrdiff_t* control_to_peer = nullptr;
  NearPes near_gpus{};
  std::uint64_t pes_without_atomics = 0;  // One bit for each of those.
  int eager_polls = 0;                    // Zero when PEs outnumber cores.
  const Topology* nodes = nullptr;
  Network* network = nullptr;  // Null if every PE is mapped.
  Proxy* proxy = nullptr;
  bool has_two_ways = false;  // Some PE's host memory is mapped, but not its GPU.

  // A thread that a kernel waits for must not queue behind it. Its view has no `gpu`, and it
  // reaches GPU heaps as the network does.
  [[nodiscard]] bool serves_kernels() const { return gpu == nullptr; }
  [[nodiscard]] bool has_gpu() const { return gpu != nullptr || proxy != nullptr; }
};

// What kernels and streams can reach.
inline HostView gpu_only(HostView view) {
  view.gpu_only = true;
  if (view.heap.gpu == nullptr) {
    view.host_heap = view.heap;
    view.heap.bytes = view.plain_bytes = 0;
  }
  view.globals = view.constants = {};
  return view;
}

}  // namespace symheap::core

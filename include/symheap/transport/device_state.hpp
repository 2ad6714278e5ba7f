// The layouts that kernels and the library share. Kernels are compiled into users' programs, so
// any change here, or in how members share out a collective, needs a new kDeviceLayout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/barrier.hpp>
#include <symheap/base/fault.hpp>
#include <symheap/port/vector.hpp>
#include <symheap/transport/request_ring.hpp>

namespace symheap::core {

// The name also lets the library find the state in a module that is loaded at run time.
#define SYMHEAP_DEVICE_STATE symheap_device_state_8
inline constexpr int kDeviceLayout = 8;
inline constexpr int kMaxGpuPes = 32767;
inline constexpr int kMaxNearPes = 64;  // Those whose GPUs map each other.

// These count the default heap. Each heap takes one distance for every near PE.
inline constexpr int kMaxGpuHeaps = 33;
inline constexpr int kMaxDistances = 5 * kMaxNearPes;

// In place of the distance to a PE that has no part in a heap. Real ones are whole pages.
inline constexpr std::ptrdiff_t kNoPeer = 1;

// A progression of PEs, in a form that finds a member's place with no division: multiplying by the
// inverse of the stride's odd part, and rotating, takes every other number past `count`.
struct NearPes {
  std::uint32_t inverse;
  std::uint32_t bias;
  std::uint32_t shift;
  std::uint32_t count;

  static NearPes of(const PeSet& pes) {
    const auto shift = static_cast<std::uint32_t>(__builtin_ctz(pes.stride));
    const std::uint32_t odd = pes.stride >> shift;
    std::uint32_t inverse = odd;
    while (odd * inverse != 1) inverse *= 2 - odd * inverse;
    return {inverse, -(pes.start * inverse), shift, static_cast<std::uint32_t>(pes.size)};
  }

  [[nodiscard]] SYMHEAP_INLINE std::uint32_t index_of(int pe) const {
    const std::uint32_t product = pe * inverse + bias;
    return funnel_shift(product, product, shift);
  }
  [[nodiscard]] SYMHEAP_INLINE bool include(int pe) const { return index_of(pe) < count; }

  // A progression is inside another if its first two and its last are.
  [[nodiscard]] bool include(const PeSet& pes) const {
    return include(pes.start) && include(pes.world_pe(pes.size > 1 ? 1 : 0)) &&
           include(pes.world_pe(pes.size - 1));
  }

  [[nodiscard]] PeSet indices_of(const PeSet& pes) const {
    const auto first = static_cast<int>(index_of(pes.start));
    return {first, pes.size > 1 ? static_cast<int>(index_of(pes.world_pe(1))) - first : 1,
            pes.size};
  }
};

// Written by the first thread that fails. The host sets `printed` once the message is out.
struct FaultRecord {
  std::uint32_t written;
  std::uint32_t printed;
  Fault fault;
  std::uint64_t place;  // The block, and in the low half the thread.
  RoutineName routine;
  char argument[16];
};

// A long wait tells of itself at every tick. Those that began in different ticks, and those for a
// team and for a word, mostly have different records; of two that meet, the older keeps it.
struct alignas(64) WaitRecord {
  std::uint32_t version;  // Odd while it is written.
  std::uint32_t start;    // The tick, which names the wait.
  Goal goal;
  std::uint64_t seen;
  std::uint64_t place;
  RoutineName routine;
};

inline constexpr unsigned kWaitRecords = 16;

// An atomic that the host asks the GPU to apply. The result replaces the operand.
struct alignas(32) MailedAtomic {
  void* address;
  std::uint64_t operand;
  std::uint64_t expected;
  AtomicOp op;
  std::uint32_t bytes;
};

// The atomics from `served` up to `posted` are outstanding, and are not
// ordered among themselves but on one address.
struct Mailbox {
  static constexpr unsigned kRoom = 256;

  std::uint32_t posted;
  alignas(64) std::uint32_t served;
  alignas(64) MailedAtomic atomics[kRoom];
};

// Pinned host memory that kernels can reach.
struct HostWindow {
  FaultRecord fault;
  FaultRecord notice;  // Of a mistake that a kernel survives.
  WaitRecord waits[kWaitRecords];
  alignas(64) Mailbox mailbox;
};

struct alignas(128) DeviceTeamControl {
  char bytes[barrier_bytes<NoNote>(kMaxNearPes)];
};

// A team of near PEs, by their indices, in one word that a running kernel reads whole.
struct NearTeam {
  std::uint32_t handle;  // Zero if the slot is free, or its team needs the network.
  std::int8_t start;
  std::int8_t stride;
  std::int8_t size;
  std::int8_t rank;
};

// Any team, by its PEs. Both words are written before a kernel can know the handle.
struct PackedTeam {
  std::uint64_t handle;
  std::int16_t start;
  std::int16_t stride;
  std::int16_t size;
  std::int16_t rank;
};

// Room for small collectives, in packets for each of two turns. Few programs have more than a
// handful of teams, and the others only leave the fence-free path at a smaller size.
inline constexpr int kRoomyTeams = 16;
inline constexpr unsigned kRoomyPackets = 4096;
inline constexpr unsigned kTightPackets = 64;

// GPU memory in front of the heap, for what changes while kernels run.
struct DeviceControl {
  std::uint64_t heap_bytes[kMaxGpuHeaps];
  std::uint32_t fault_claimed;
  std::uint32_t notice_claimed;
  std::uint32_t mailbox_locked;
  std::uint32_t mailbox_served;
  alignas(128) std::uint64_t wait_holders[kWaitRecords];  // Each one's start, and its last tick.
  std::uint32_t waits_locked;
  std::uint64_t contexts;
  RingCounters ring;
  std::uintptr_t tombstones[kTombstones];
  WordPair teams[kMaxTeams];  // PackedTeam
  std::uint64_t near_teams[kMaxTeams];
  DeviceTeamControl team_controls[kMaxTeams];
  WordPair roomy[kRoomyTeams][2 * kRoomyPackets];
  WordPair tight[kMaxTeams - kRoomyTeams][2 * kTightPackets];

  // Only computes addresses, so the host may call it too.
  SYMHEAP_INLINE Team team_at(int slot, const PeSet& pes, int rank) {
    const bool is_roomy = slot < kRoomyTeams;
    return {pes, rank, reinterpret_cast<TeamHeader*>(team_controls + slot),
            is_roomy ? roomy[slot] : tight[slot - kRoomyTeams],
            is_roomy ? kRoomyPackets : kTightPackets};
  }
};

struct HeapBounds {
  char* base;
  std::size_t bytes;  // A running kernel may hold an old, smaller value.
  std::size_t capacity;
  std::int16_t first_pe;
  std::int16_t pe_stride;
  std::int16_t pe_count;
};

// Constant memory. All zero until the library binds a GPU, so that every check fails.
// A launch starts with a cold cache, so what a plain call reads lies together at the start.
struct alignas(256) DeviceState {
  int my_pe;
  int n_pes;
  int plain_first;  // The near PEs, if they are consecutive; or else none.
  unsigned plain_count;
  char* plain_base;  // The default heap's bounds again.
  std::size_t plain_bytes;
  std::uint64_t pes_without_atomics;  // One bit for each near PE.
  RequestRing* ring;                  // Null if every PE is near.
  DeviceControl* control;             // Null until a GPU is bound.
  int near_index;                     // This PE's.
  bool maps_all;
  bool reaches_own_memory;  // An operation on this PE needs no symmetric address.

  // Added to a local address, each gives a PE's copy; each heap has a row for the near PEs. Unused
  // rows hold kNoPeer, as a kernel older than a heap may see its bounds but not its row.
  std::ptrdiff_t to_peer[kMaxDistances];

  HostWindow* window;
  NearPes near;
  int last_heap;
  HeapBounds heaps[kMaxGpuHeaps];  // The default heap is the first.
};

}  // namespace symheap::core

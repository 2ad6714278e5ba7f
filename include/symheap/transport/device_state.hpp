// The layouts that kernels and the library share. Kernels are compiled into users' programs, so
// any change here needs a new kDeviceLayout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/barrier.hpp>
#include <symheap/base/fault.hpp>

namespace symheap::core {

inline constexpr int kDeviceLayout = 3;
inline constexpr int kMaxGpuPes = 64;

// These count the default heap. Each heap takes one distance for every PE of the job.
inline constexpr int kMaxGpuHeaps = 33;
inline constexpr int kMaxDistances = 5 * kMaxGpuPes;

// In place of the distance to a PE that has no part in a heap. Real ones are whole pages.
inline constexpr std::ptrdiff_t kNoPeer = 1;

// Written by the first thread that fails. The host sets `printed` once the message is out.
struct FaultRecord {
  std::uint32_t written;
  std::uint32_t printed;
  Fault fault;
  std::uint32_t block;
  std::uint32_t thread;
  char routine[80];
  char argument[16];
};

// One atomic that the host asks the GPU to apply. It is outstanding while `posted` != `served`.
struct Mailbox {
  std::uint64_t posted;
  void* address;
  std::uint64_t operand;
  std::uint64_t expected;
  AtomicOp op;
  std::uint32_t bytes;
  alignas(64) std::uint64_t served;
  std::uint64_t result;
};

// Pinned host memory that kernels can reach.
struct HostWindow {
  FaultRecord fault;
  FaultRecord notice;  // Of a mistake that a kernel survives.
  alignas(64) Mailbox mailbox;
};

struct alignas(128) DeviceTeamControl {
  char bytes[barrier_bytes<NoNote>(kMaxGpuPes)];
};

// A team in one word, which a running kernel reads whole.
struct PackedTeam {
  std::uint32_t handle;  // Zero if the slot is free.
  std::int8_t start;
  std::int8_t stride;
  std::int8_t size;
  std::int8_t rank;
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
  std::uint64_t mailbox_served;
  std::uint64_t teams[kMaxTeams];  // PackedTeam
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
};

// Constant memory. All zero until the library binds a GPU, so that every check fails.
struct DeviceState {
  int my_pe;
  int n_pes;
  DeviceControl* control;  // Null until a GPU is bound.
  HostWindow* window;
  std::uint64_t pes_without_atomics;  // One bit each.
  int last_heap;
  HeapBounds heaps[kMaxGpuHeaps];  // The default heap is the first.

  // Added to a local address, each gives a PE's copy; there is a row of n_pes for each heap. Unused
  // rows hold kNoPeer, as a kernel older than a heap may see its bounds but not its row.
  std::ptrdiff_t to_peer[kMaxDistances];
};

}  // namespace symheap::core

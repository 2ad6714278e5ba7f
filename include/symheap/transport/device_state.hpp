// The layouts that kernels and the library share. Kernels are compiled into users' programs, so
// any change here needs a new kDeviceLayout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/barrier.hpp>
#include <symheap/base/fault.hpp>

namespace symheap::core {

inline constexpr int kDeviceLayout = 2;
inline constexpr int kMaxGpuPes = 64;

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
  std::uint64_t heap_bytes;
  std::uint32_t fault_claimed;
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

// Constant memory. All zero until the library binds a GPU, so that every check fails.
struct DeviceState {
  int my_pe;
  int n_pes;
  char* heap;
  std::size_t heap_bytes;  // A running kernel may hold an old, smaller value.
  DeviceControl* control;  // Null when the heap is in host memory.
  HostWindow* window;
  std::uint64_t pes_without_atomics;   // One bit each.
  std::ptrdiff_t to_peer[kMaxGpuPes];  // Added to a local address, gives that PE's copy.
};

}  // namespace symheap::core

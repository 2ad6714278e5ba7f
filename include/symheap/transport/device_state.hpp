// The layouts that kernels and the library share. Kernels are compiled into users' programs, so
// any change here needs a new kDeviceLayout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/barrier.hpp>
#include <symheap/base/fault.hpp>

namespace symheap::core {

inline constexpr int kDeviceLayout = 1;
inline constexpr int kMaxGpuPes = 64;

// Written by the first thread that fails. The host sets `printed` once the message is out.
struct FaultRecord {
  std::uint32_t written;
  std::uint32_t printed;
  Fault fault;
  std::uint32_t block;
  std::uint32_t thread;
  char routine[64];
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

// GPU memory in front of the heap, for what changes while kernels run.
struct DeviceControl {
  std::uint64_t heap_bytes;
  std::uint32_t fault_claimed;
  std::uint32_t mailbox_locked;
  std::uint64_t mailbox_served;
  alignas(128) char world_barrier[barrier_bytes<NoNote>(kMaxGpuPes)];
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

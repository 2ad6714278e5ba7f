// The kernels behind host calls on a GPU heap, and their parameters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/transport/device_state.hpp>

namespace symheap::core {

// A kernel cannot be taken back once queued, and a user's kernel may keep it from ever starting.
// So its first block asks here whether it is still wanted. Each side stores, fences, then reads the
// other's word: at least one of them sees the other. Tickets only grow.
struct Gate {
  std::uint64_t revoked;              // By the host.
  alignas(64) std::uint64_t started;  // By the GPU.
  std::uint64_t verdict;              // By the GPU: twice the ticket, plus one if the work runs.
};

// The same in GPU memory, where the blocks of one launch agree.
struct GateClaim {
  std::uint64_t claimed;
  std::uint64_t verdict;
};

struct GatedCopy {
  Gate* gate;
  GateClaim* claim;
  std::uint64_t ticket;
  char* to;
  const char* from;  // Null fills with zeros; then `to` and `bytes` are multiples of 16.
  std::size_t bytes;
};

struct MailboxVisit {
  DeviceControl* control;
  Mailbox* mailbox;
};

inline constexpr unsigned kCopyThreads = 512;
inline constexpr std::size_t kCopyBytesPerBlock = std::size_t{64} << 10;

struct Kernels {
  const void* gated_copy;
  const void* visit_mailbox;
};

Kernels library_kernels();

}  // namespace symheap::core

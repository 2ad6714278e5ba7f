// The kernel that applies many small operations from the network at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/port/atomic.hpp>

#include "transport/gate.hpp"

namespace symheap::core {

struct GpuErrand {
  // A store's value is in the errand itself. So is the result of a load or an atomic.
  enum class Kind : std::uint8_t { kStore, kUpdate, kFetch, kLoad, kPut, kGet };

  char* address;
  std::uint64_t value;  // For a put or a get, the offset of its data.
  std::uint64_t expected;
  std::uint32_t bytes;
  Kind kind;
  std::uint8_t op;
  bool fenced;
  bool is_in_free_group = false;  // Its kErrandThreads errands are words that need no order.
};

// In pinned memory.
struct ErrandList {
  static constexpr unsigned kMost = 8192;
  static constexpr std::size_t kDataBytes = std::size_t{512} << 10;

  Receipt receipt;
  alignas(64) GpuErrand errands[kMost];
  char data[kDataBytes];
};

struct ErrandRun {
  ErrandList* list;
  Ticket ticket;
  unsigned count;
};

// It uses one wave, of any width.
inline constexpr unsigned kErrandThreads = 64;

const void* errand_kernel();

}  // namespace symheap::core

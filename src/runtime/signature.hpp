// What a PE is doing in a collective call, which its peers compare with their own.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <symheap/algorithms/arithmetic.hpp>
#include <symheap/algorithms/collective.hpp>

namespace symheap::core {

enum class Meeting : std::uint8_t {
  kBarrier,
  kAllocate,
  kAllocateMany,
  kLargest,
  kReallocate,
  kFree,
  kTrim,
  kCreateHeap,
  kDestroyHeap,
  kFinalize,
  kSetUp,
  kSplit,
  kDestroy,
  kCollective
};

// What must be equal on all members. Barrier and sync share one kind, as they may legally meet.
struct Signature {
  static constexpr std::uint64_t kNowhere = ~std::uint64_t{0};

  Meeting kind;
  Verb verb = {};
  Number number = {};
  Op op = {};
  int detail = 0;  // The root, the bytes of a number, or an alltoalls' stride in dest.
  int heap = 0;    // The number of a team's heap.
  // Or the count of blocks, or the low half of the offset of a source.
  std::uint32_t alignment = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = kNowhere;

  static std::uint32_t narrow(std::uint64_t value) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, ~0U));
  }

  bool operator==(const Signature&) const = default;
};

// For two kernels' calls.
std::string describe_disagreement(int my_pe, std::uint64_t my_digest, int other_pe,
                                  std::uint64_t their_digest);

// Throws Error.
[[noreturn]] void throw_disagreement(int my_pe, const Signature& mine, int other_pe,
                                     const Signature& theirs);

}  // namespace symheap::core

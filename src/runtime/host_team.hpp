// A team's barrier and all-gather on the host. They run in shared memory, with no MPI call and no
// kernel launch, and every barrier checks that all members are in the same call.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <symheap/algorithms/collective.hpp>
#include <vector>

#include "bootstrap/exchange.hpp"
#include "transport/host_fabric.hpp"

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
  int root = 0;
  int heap = 0;                 // The number of a team's heap.
  std::uint32_t alignment = 0;  // Or the count of blocks.
  std::uint64_t size = 0;
  std::uint64_t offset = kNowhere;

  static std::uint32_t narrow(std::uint64_t value) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, ~0U));
  }

  bool operator==(const Signature&) const = default;
};

class HostTeam final : public Exchange {
 public:
  static std::size_t control_bytes(int members);

  HostTeam(const HostView& view, const Team& team)
      : view_(view), team_(team), cargo_(team.pes.size) {}

  [[nodiscard]] int rank() const override { return team_.rank; }
  [[nodiscard]] int size() const override { return team_.pes.size; }
  [[nodiscard]] int pe_of(int rank) const override { return team_.pes.world_pe(rank); }
  void all_gather(void* all, const void* mine, std::size_t bytes) override;

  // Returns whether any member raised `flag`. Throws Error if their signatures differ.
  bool barrier(const Signature& signature, bool flag = false);

  // A barrier that also gathers a few bytes from each member. They are valid until the next one.
  struct alignas(16) Cargo {
    std::array<char, 16> bytes;
  };
  std::span<Cargo> barrier(const Signature& signature, const Cargo& mine);

  [[nodiscard]] const Team& team() const { return team_; }

 private:
  bool exchange(const Signature& signature, bool flag, const Cargo& mine);

  const HostView& view_;
  Team team_;
  std::vector<Cargo> cargo_;
  unsigned gathers_ = 0;
};

}  // namespace symheap::core

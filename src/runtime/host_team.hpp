// A team's barrier and all-gather on the host. They run in shared memory, with no MPI call and no
// kernel launch, and every barrier checks that all members are in the same call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/barrier.hpp>

#include "bootstrap/exchange.hpp"
#include "transport/host_fabric.hpp"

namespace symheap::core {

enum class Collective : std::uint8_t { kBarrier, kAllocate, kReallocate, kFree, kFinalize, kSetUp };

// What must be equal on all members. Barrier and sync share one kind, as they may legally meet.
struct Signature {
  static constexpr std::uint64_t kNowhere = ~std::uint64_t{0};

  Collective kind;
  std::uint64_t size = 0;
  std::uint64_t alignment = 0;
  std::uint64_t offset = kNowhere;

  bool operator==(const Signature&) const = default;
};

class HostTeam final : public Exchange {
 public:
  static std::size_t control_bytes(int members);

  HostTeam(const HostView& view, const Team& team) : view_(view), team_(team) {}

  [[nodiscard]] int rank() const override { return team_.rank; }
  [[nodiscard]] int size() const override { return team_.pes.size; }
  void all_gather(void* all, const void* mine, std::size_t bytes) override;

  // Returns whether any member raised `flag`. Throws Error if their signatures differ.
  bool barrier(const Signature& signature, bool flag = false);

 private:
  const HostView& view_;
  Team team_;
  unsigned gathers_ = 0;
};

}  // namespace symheap::core

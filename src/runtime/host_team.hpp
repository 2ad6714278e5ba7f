// A team's barrier and all-gather on the host. Within a node they run in shared memory, with no MPI
// call and no kernel launch, and every barrier checks that all members are in the same call.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bootstrap/exchange.hpp"
#include "runtime/team_member.hpp"

namespace symheap::core {

class HostTeam final : public Exchange {
 public:
  // For any team of this PE.
  static std::size_t control_bytes(const HostView& view);

  // `channel` is the same on all members, and no other team's on any of them.
  HostTeam(const HostView& view, const Team& team, std::uint64_t channel);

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

  // A meeting of the node's members, after which each may read the others' bytes until its next.
  static constexpr std::size_t kLoanBytes = 2048;
  char* lend(const void* bytes, const Strides& packing, const Signature& signature);
  [[nodiscard]] const char* lent_by(int place, const char* buffer) const;

  [[nodiscard]] const Team& team() const { return team_; }
  [[nodiscard]] bool spans_nodes() const { return layout_.nodes > 1; }

  // For one call, whose signature outlives it.
  TeamMember member(const HostView& view, const Signature& signature);

 private:
  bool meet_neighbours(const Signature& signature, bool flag, const Cargo& mine = {});

  const HostView& view_;
  Team team_;
  TeamLayout layout_;
  Team neighbours_;
  std::uint64_t channel_;
  Party party_;
  std::vector<Cargo> cargo_;
  std::atomic<bool> is_busy_ = false;  // While there is a member.
  unsigned loans_ = 0;
};

}  // namespace symheap::core

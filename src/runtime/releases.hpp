// Blocks that PEs let go of one by one, and the agreement that all have.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/spin_lock.hpp"
#include "runtime/host_team.hpp"

namespace symheap::core {

class Releases {
 public:
  // Any thread may call these two, and they wait for no other PE.
  [[nodiscard]] bool add(std::uint64_t offset);  // False if it is there already.
  [[nodiscard]] bool contains(std::uint64_t offset) const;

  // A barrier that also carries the new releases. Returns the offsets that every member has now
  // released, in the same order on all. They count as released until they are forgotten.
  std::vector<std::uint64_t> agree(HostTeam& team, const Signature& signature);
  void forget(std::uint64_t offset);

 private:
  std::atomic<std::size_t> count_ = 0;  // Of `mine_`, which spares most programs the lock.
  mutable SpinLock mutex_;
  std::unordered_set<std::uint64_t> mine_;
  std::vector<std::uint64_t> untold_;
  std::unordered_map<std::uint64_t, int> votes_;
};

}  // namespace symheap::core

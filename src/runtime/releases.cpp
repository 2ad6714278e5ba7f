#include "runtime/releases.hpp"

#include <algorithm>
#include <bit>

namespace symheap::core {
namespace {

// One release rides on the barrier itself.
struct News {
  std::uint64_t count;
  std::uint64_t first;
};

}  // namespace

bool Releases::add(std::uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  if (!mine_.insert(offset).second) return false;
  untold_.push_back(offset);
  count_.store(mine_.size(), std::memory_order_relaxed);
  return true;
}

bool Releases::contains(std::uint64_t offset) const {
  if (count_.load(std::memory_order_relaxed) == 0) return false;
  const std::scoped_lock lock(mutex_);
  return mine_.contains(offset);
}

void Releases::forget(std::uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  mine_.erase(offset);
  count_.store(mine_.size(), std::memory_order_relaxed);
}

std::vector<std::uint64_t> Releases::agree(HostTeam& team, const Signature& signature) {
  std::vector<std::uint64_t> told;
  if (count_.load(std::memory_order_relaxed) != 0) {
    const std::scoped_lock lock(mutex_);
    told.swap(untold_);
  }
  const auto heard = team.barrier(
      signature, std::bit_cast<HostTeam::Cargo>(News{told.size(), told.empty() ? 0 : told[0]}));
  std::uint64_t most = 0;
  for (const auto& cargo : heard) most = std::max(most, std::bit_cast<News>(cargo).count);
  if (most == 0) return {};

  std::vector<News> news;
  for (const auto& cargo : heard) news.push_back(std::bit_cast<News>(cargo));
  std::vector<std::uint64_t> all(most * news.size());
  if (most > 1) {
    told.resize(most);
    team.all_gather(all.data(), told.data(), most * sizeof(std::uint64_t));
  }
  std::vector<std::uint64_t> agreed;
  for (std::size_t member = 0; member < news.size(); ++member) {
    all[member * most] = news[member].first;
    for (const std::uint64_t offset : std::span(all).subspan(member * most, news[member].count)) {
      if (++votes_[offset] < team.size()) continue;
      votes_.erase(offset);
      agreed.push_back(offset);
    }
  }
  return agreed;
}

}  // namespace symheap::core

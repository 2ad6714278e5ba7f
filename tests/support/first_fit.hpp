// A strategy as a user would write one.
#pragma once

#include <algorithm>
#include <map>
#include <stdexcept>
#include <symheap/placement/strategy.hpp>

namespace symheap::test {

class FirstFit final : public Strategy {
 public:
  explicit FirstFit(std::uint64_t granule = 1) : granule_(granule) {}

  void grow(std::uint64_t capacity) override { capacity_ = capacity; }

  std::optional<std::uint64_t> allocate(std::uint64_t size, std::uint64_t alignment) override {
    if (size == 0 || (alignment & (alignment - 1)) != 0) throw std::invalid_argument("bad request");
    std::optional<std::uint64_t> found;
    for_each_gap([&](std::uint64_t begin, std::uint64_t gap) {
      const std::uint64_t padding = -begin & (alignment - 1);
      if (!found && padding <= gap && size <= gap - padding) found = begin + padding;
    });
    if (found) blocks_[*found] = {size + -size % granule_, alignment};
    return found;
  }

  void release(std::uint64_t offset) override {
    if (blocks_.erase(offset) == 0) throw std::invalid_argument("no such block");
  }

  [[nodiscard]] std::optional<Block> find(std::uint64_t offset) const override {
    const auto found = blocks_.find(offset);
    return found == blocks_.end() ? std::nullopt : std::optional(found->second);
  }

  void for_each_block(const Visit& visit) const override {
    for (const auto& [offset, block] : blocks_) visit(offset, block.size);
  }

  [[nodiscard]] std::uint64_t used() const override {
    std::uint64_t total = 0;
    for (const auto& entry : blocks_) total += entry.second.size;
    return total;
  }

  [[nodiscard]] std::uint64_t largest_gap() const override {
    std::uint64_t largest = 0;
    for_each_gap([&](std::uint64_t, std::uint64_t gap) { largest = std::max(largest, gap); });
    return largest;
  }

 private:
  template <class VisitGap>
  void for_each_gap(const VisitGap& visit) const {
    std::uint64_t begin = 0;
    for (const auto& [offset, block] : blocks_) {
      visit(begin, offset - begin);
      begin = offset + block.size;
    }
    visit(begin, capacity_ - begin);
  }

  std::uint64_t granule_;
  std::uint64_t capacity_ = 0;
  std::map<std::uint64_t, Block> blocks_;
};

}  // namespace symheap::test

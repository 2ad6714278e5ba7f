#include <algorithm>
#include <symheap/placement/bump.hpp>
#include <vector>

#include "base/sizes.hpp"
#include "placement/checks.hpp"

namespace symheap {
namespace {

using std::uint64_t;

class Bump final : public Strategy {
 public:
  explicit Bump(uint64_t granule) : granule_(granule) {}

  void grow(uint64_t capacity) override {
    capacity_ = std::max(capacity_, capacity - capacity % granule_);
  }

  std::optional<uint64_t> allocate(uint64_t size, uint64_t alignment) override {
    core::check_request(size, alignment);
    const uint64_t padding = -frontier() & (alignment - 1);
    if (padding > largest_gap() || size > largest_gap() - padding) return std::nullopt;
    size = core::round_up(size, granule_);
    records_.push_back({frontier() + padding, {size, std::max(alignment, granule_)}});
    used_ += size;
    return records_.back().offset;
  }

  bool resize(uint64_t offset, uint64_t size) override {
    const std::size_t index = live_block(offset);
    const uint64_t end = index + 1 == records_.size() ? capacity_ : records_[index + 1].offset;
    if (size == 0 || size > end - offset) return false;
    set_size(index, core::round_up(size, granule_));
    return true;
  }

  void release(uint64_t offset) override {
    set_size(live_block(offset), 0);
    while (!records_.empty() && records_.back().block.size == 0) records_.pop_back();
  }

  [[nodiscard]] std::optional<Block> find(uint64_t offset) const override {
    const std::size_t index = index_of(offset);
    if (index == records_.size()) return std::nullopt;
    return records_[index].block;
  }

  void for_each_block(const Visit& visit) const override {
    for (const Record& record : records_) {
      if (record.block.size != 0) visit(record.offset, record.block.size);
    }
  }

  [[nodiscard]] uint64_t used() const override { return used_; }
  [[nodiscard]] uint64_t largest_gap() const override { return capacity_ - frontier(); }

  [[nodiscard]] uint64_t frontier() const override {
    return records_.empty() ? 0 : records_.back().offset + records_.back().block.size;
  }

  void check() const override {
    uint64_t end = 0;
    uint64_t used = 0;
    for (const Record& record : records_) {
      core::check_invariant(record.offset >= end, "blocks ascend");
      end = record.offset + record.block.size;
      used += record.block.size;
    }
    core::check_invariant(used == used_ && end <= capacity_, "totals match the blocks");
  }

 private:
  struct Record {
    uint64_t offset;
    Block block;  // Of size zero once it is released.
  };

  // Or the count of records, if no live block starts there. The newest is the usual one.
  [[nodiscard]] std::size_t index_of(uint64_t offset) const {
    if (!records_.empty() && records_.back().offset == offset) return records_.size() - 1;
    const auto found = std::ranges::lower_bound(records_, offset, {}, &Record::offset);
    const bool live = found != records_.end() && found->offset == offset && found->block.size != 0;
    return live ? found - records_.begin() : records_.size();
  }

  [[nodiscard]] std::size_t live_block(uint64_t offset) const {
    const std::size_t index = index_of(offset);
    if (index == records_.size()) core::throw_no_block(offset);
    return index;
  }

  void set_size(std::size_t index, uint64_t size) {
    used_ += size - records_[index].block.size;
    records_[index].block.size = size;
  }

  uint64_t granule_;
  uint64_t capacity_ = 0;
  uint64_t used_ = 0;
  std::vector<Record> records_;
};

}  // namespace

std::unique_ptr<Strategy> make_bump(uint64_t granule) {
  return std::make_unique<Bump>(core::checked_granule(granule));
}

}  // namespace symheap

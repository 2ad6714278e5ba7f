#include <algorithm>
#include <array>
#include <bit>
#include <symheap/placement/buddy.hpp>
#include <vector>

#include "base/flat_map.hpp"
#include "placement/checks.hpp"

namespace symheap {
namespace {

using core::check_invariant;
using std::uint32_t;
using std::uint64_t;

constexpr unsigned kOrders = 64;

constexpr uint64_t size_of(unsigned order) { return uint64_t{1} << order; }

// Only the range below the frontier is cut into blocks and gaps. The rest is taken last, so that a
// heap commits no more memory than it must.
class Buddy final : public Strategy {
 public:
  explicit Buddy(uint64_t granule) : granule_(granule) {}

  void grow(uint64_t capacity) override { capacity_ = std::max(capacity_, capacity); }

  std::optional<uint64_t> allocate(uint64_t size, uint64_t alignment) override {
    core::check_request(size, alignment);
    const unsigned order = order_of(size);
    if (order == kOrders) return std::nullopt;
    const unsigned aligned = order_of(std::max(size, alignment));
    uint64_t offset = 0;
    if (const uint64_t fitting = orders_ >> aligned; fitting != 0) {
      const unsigned found = aligned + std::countr_zero(fitting);
      offset = gaps_[found].back();
      unlist(offset, found);
      list_range(offset + size_of(order), offset + size_of(found));
    } else {
      if (!fits_above_frontier(order, aligned)) return std::nullopt;
      offset = frontier_ + padding_for(aligned);
      list_range(frontier_, offset);
      frontier_ = offset + size_of(order);
    }
    blocks_.insert(offset, order + kOrders * order_of(alignment));
    used_ += size_of(order);
    return offset;
  }

  bool resize(uint64_t offset, uint64_t size) override {
    const uint32_t record = live_block(offset);
    const unsigned old_order = record % kOrders;
    const unsigned order = size == 0 ? kOrders : order_of(size);
    if (order == kOrders || offset % size_of(order) != 0 || size_of(order) > capacity_ - offset)
      return false;
    if (offset + size_of(old_order) == frontier_) {
      frontier_ = offset + size_of(order);
    } else {
      // A gap always has a live block above it, so a block cannot reach the frontier through one.
      for (unsigned half = old_order; half < order; ++half) {
        if (!is_gap(offset + size_of(half), half)) return false;
      }
      for (unsigned half = old_order; half < order; ++half) unlist(offset + size_of(half), half);
      list_range(offset + size_of(order), offset + size_of(old_order));
    }
    blocks_.assign(offset, record - old_order + order);
    used_ += size_of(order) - size_of(old_order);
    return true;
  }

  void release(uint64_t offset) override {
    unsigned order = live_block(offset) % kOrders;
    blocks_.erase(offset);
    used_ -= size_of(order);
    if (offset + size_of(order) == frontier_) return retreat_to(offset);
    for (; is_gap(offset ^ size_of(order), order); ++order) {
      unlist(offset ^ size_of(order), order);
      offset &= ~size_of(order);
    }
    list(offset, order);
  }

  [[nodiscard]] std::optional<Block> find(uint64_t offset) const override {
    const uint32_t record = blocks_.find(offset);
    if (record == core::OffsetMap::kNone) return std::nullopt;
    return Block{size_of(record % kOrders), size_of(record / kOrders)};
  }

  void for_each_block(const Visit& visit) const override {
    blocks_.for_each(
        [&](uint64_t offset, uint32_t record) { visit(offset, size_of(record % kOrders)); });
  }

  [[nodiscard]] uint64_t used() const override { return used_; }
  [[nodiscard]] uint64_t frontier() const override { return frontier_; }

  [[nodiscard]] uint64_t largest_gap() const override {
    uint64_t orders = orders_;
    for (unsigned order = order_of(1); order < kOrders; ++order) {
      if (fits_above_frontier(order, order)) orders |= size_of(order);
    }
    return std::bit_floor(orders);
  }

  void check() const override {
    uint64_t free = 0;
    for (unsigned order = 0; order < kOrders; ++order) {
      check_invariant(gaps_[order].empty() == ((orders_ >> order & 1) == 0), "orders are marked");
      for (const uint64_t offset : gaps_[order]) {
        check_invariant(is_gap(offset, order) && !find(offset), "every gap is indexed");
        check_invariant(!is_gap(offset ^ size_of(order), order), "free buddies are merged");
        check_invariant(offset + size_of(order) < frontier_, "no gap touches the frontier");
        free += size_of(order);
      }
    }
    check_invariant(free + used_ == frontier_, "blocks and gaps tile the range");
  }

 private:
  [[nodiscard]] unsigned order_of(uint64_t size) const {
    return static_cast<unsigned>(std::bit_width(std::max(size, granule_) - 1));
  }

  [[nodiscard]] uint64_t padding_for(unsigned order) const {
    return -frontier_ & (size_of(order) - 1);
  }

  [[nodiscard]] bool fits_above_frontier(unsigned order, unsigned aligned) const {
    const uint64_t room = capacity_ - frontier_;
    return padding_for(aligned) <= room && size_of(order) <= room - padding_for(aligned);
  }

  [[nodiscard]] uint32_t live_block(uint64_t offset) const {
    const uint32_t record = blocks_.find(offset);
    if (record == core::OffsetMap::kNone) core::throw_no_block(offset);
    return record;
  }

  [[nodiscard]] bool is_gap(uint64_t offset, unsigned order) const {
    const uint32_t place = places_.find(offset);
    return place < gaps_[order].size() && gaps_[order][place] == offset;
  }

  void list(uint64_t offset, unsigned order) {
    places_.insert(offset, static_cast<uint32_t>(gaps_[order].size()));
    gaps_[order].push_back(offset);
    orders_ |= size_of(order);
  }

  // Each gap is as large as its offset's alignment. `end` is more aligned than any of them.
  void list_range(uint64_t begin, uint64_t end) {
    for (; begin < end; begin += begin & -begin) list(begin, std::countr_zero(begin));
  }

  void unlist(uint64_t offset, unsigned order) {
    std::vector<uint64_t>& gaps = gaps_[order];
    const uint32_t place = places_.find(offset);
    gaps[place] = gaps.back();
    places_.assign(gaps[place], place);
    places_.erase(offset);
    gaps.pop_back();
    if (gaps.empty()) orders_ &= ~size_of(order);
  }

  void retreat_to(uint64_t offset) {
    frontier_ = offset;
    for (uint64_t untried = orders_; untried != 0 && frontier_ != 0;) {
      const unsigned order = std::countr_zero(untried);
      untried &= untried - 1;
      if (frontier_ % size_of(order) != 0) return;
      if (!is_gap(frontier_ - size_of(order), order)) continue;
      frontier_ -= size_of(order);
      unlist(frontier_, order);
      untried = orders_;
    }
  }

  uint64_t granule_;
  uint64_t capacity_ = 0;
  uint64_t frontier_ = 0;
  uint64_t used_ = 0;
  core::OffsetMap blocks_;  // The order of the size, plus kOrders times that of the alignment.
  core::OffsetMap places_;  // Where a gap is in its order's list.
  std::array<std::vector<uint64_t>, kOrders> gaps_;
  uint64_t orders_ = 0;  // One bit for each order that has a gap.
};

}  // namespace

std::unique_ptr<Strategy> make_buddy(uint64_t granule) {
  return std::make_unique<Buddy>(core::checked_granule(granule));
}

}  // namespace symheap

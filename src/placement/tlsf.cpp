#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <symheap/placement/tlsf.hpp>
#include <vector>

#include "base/flat_map.hpp"
#include "base/sizes.hpp"
#include "placement/checks.hpp"

namespace symheap {
namespace {

using core::check_invariant;
using core::OffsetMap;
using std::uint32_t;
using std::uint64_t;

constexpr uint32_t kNone = OffsetMap::kNone;

// Each power of two is one level, split into 64 bins.
constexpr unsigned kBinBits = 6;
constexpr unsigned kBinsPerLevel = 1U << kBinBits;
constexpr unsigned kLevels = 64 - kBinBits + 1;
constexpr unsigned kBins = kLevels * kBinsPerLevel;

constexpr unsigned kLooksBeforeGrowing = 8;

unsigned bin_of(uint64_t size) {
  if (size < kBinsPerLevel) return static_cast<unsigned>(size);
  const auto dropped = static_cast<unsigned>(std::bit_width(size)) - 1 - kBinBits;
  return dropped * kBinsPerLevel + static_cast<unsigned>(size >> dropped);
}

// The first bin in which every gap is at least `size`.
unsigned bin_above(uint64_t size) { return bin_of(size - 1) + 1; }

// The gap above the highest block is in no bin. It is taken last, so that a heap commits no more
// memory than it must.
class Tlsf final : public Strategy {
 public:
  explicit Tlsf(uint64_t granule) : granule_(granule) { heads_.fill(kNone); }

  void grow(uint64_t capacity) override {
    capacity -= capacity % granule_;
    if (capacity <= capacity_) return;
    make_room();
    if (!is_gap(last_)) list(insert_after(last_, capacity_, 0));
    spans_[last_].size += capacity - capacity_;
    capacity_ = capacity;
  }

  std::optional<uint64_t> allocate(uint64_t size, uint64_t alignment) override {
    core::check_request(size, alignment);
    if (size > capacity_ - used_) return std::nullopt;
    size = core::round_up(size, granule_);
    alignment = std::max(alignment, granule_);
    uint32_t id = find_gap(size, alignment);
    if (id == kNone) return std::nullopt;

    make_room();
    unlist(id);
    if (const uint64_t padding = padding_of(id, alignment); padding != 0) {
      const uint32_t front = id;
      id = split(front, padding);
      list(front);
    }
    if (spans_[id].size > size) list(split(id, size));
    spans_[id].next_listed = std::countr_zero(alignment);
    live_.insert(spans_[id].offset, id);
    used_ += size;
    return spans_[id].offset;
  }

  bool resize(uint64_t offset, uint64_t size) override {
    const uint32_t id = live_block(offset);
    const uint32_t next = spans_[id].next;
    const uint64_t old_size = spans_[id].size;
    if (size == 0 || size > old_size + (is_gap(next) ? spans_[next].size : 0)) return false;
    size = core::round_up(size, granule_);
    make_room();
    if (is_gap(next)) {
      unlist(next);
      absorb_next(id);
    }
    if (spans_[id].size > size) list(split(id, size));
    used_ += size - old_size;
    return true;
  }

  void release(uint64_t offset) override {
    const uint32_t id = live_block(offset);
    live_.erase(offset);
    used_ -= spans_[id].size;
    merge_and_list(id);
  }

  [[nodiscard]] std::optional<Block> find(uint64_t offset) const override {
    const uint32_t id = live_.find(offset);
    if (id == kNone) return std::nullopt;
    return Block{spans_[id].size, uint64_t{1} << spans_[id].next_listed};
  }

  void for_each_block(const Visit& visit) const override {
    live_.for_each([&](uint64_t offset, uint32_t id) { visit(offset, spans_[id].size); });
  }

  [[nodiscard]] uint64_t used() const override { return used_; }

  [[nodiscard]] uint64_t largest_gap() const override {
    uint64_t largest = capacity_ - frontier();
    if (levels_ == 0) return largest;
    const auto level = static_cast<unsigned>(std::bit_width(levels_)) - 1;
    const auto bin =
        level * kBinsPerLevel + static_cast<unsigned>(std::bit_width(bins_[level])) - 1;
    for (uint32_t id = heads_[bin]; id != kNone; id = spans_[id].next_listed) {
      largest = std::max(largest, spans_[id].size);
    }
    return largest;
  }

  [[nodiscard]] uint64_t frontier() const override {
    return is_gap(last_) ? spans_[last_].offset : capacity_;
  }

  void check() const override {
    uint64_t end = capacity_;
    uint64_t used = 0;
    std::size_t blocks = 0;
    std::size_t gaps = 0;
    for (uint32_t id = last_, after = kNone; id != kNone; after = id, id = spans_[id].previous) {
      const Span& span = spans_[id];
      check_invariant(span.size != 0 && span.offset + span.size == end, "spans tile the range");
      check_invariant(span.next == after, "neighbours link both ways");
      check_invariant(!is_gap(id) || !is_gap(after), "gaps never touch");
      check_invariant(is_gap(id) || live_.find(span.offset) == id, "every block is indexed");
      end = span.offset;
      used += is_gap(id) ? 0 : span.size;
      ++(is_gap(id) ? gaps : blocks);
    }
    check_invariant(end == 0, "spans start at zero");
    check_invariant(used == used_ && blocks == live_.size(), "totals match the spans");
    check_invariant(gaps == count_listed() + (is_gap(last_) ? 1 : 0), "every gap is listed once");
  }

 private:
  // A block or a gap. Spans link to their neighbours, and gaps also to the others of their bin.
  // With many blocks every span is a cache miss, so one never crosses a line.
  struct alignas(32) Span {
    uint64_t offset = 0;
    uint64_t size = 0;
    uint32_t previous = kNone;
    uint32_t next = kNone;
    uint32_t previous_listed = kNone;
    uint32_t next_listed = 0;  // For a block, the base-2 logarithm of its alignment.
  };

  [[nodiscard]] std::size_t count_listed() const {
    std::size_t listed = 0;
    for (unsigned bin = 0; bin < kBins; ++bin) {
      check_invariant((heads_[bin] != kNone) == (first_bin_from(bin) == bin),
                      "bitmaps match the bins");
      for (uint32_t id = heads_[bin]; id != kNone; id = spans_[id].next_listed, ++listed) {
        check_invariant(is_gap(id) && bin_of(spans_[id].size) == bin, "gaps are in their own bins");
      }
    }
    return listed;
  }

  [[nodiscard]] bool is_gap(uint32_t id) const { return id != kNone && is_gap_[id]; }

  [[nodiscard]] uint64_t padding_of(uint32_t id, uint64_t alignment) const {
    return -spans_[id].offset & (alignment - 1);
  }

  [[nodiscard]] uint32_t live_block(uint64_t offset) const {
    const uint32_t id = live_.find(offset);
    if (id == kNone) core::throw_no_block(offset);
    return id;
  }

  [[nodiscard]] unsigned first_bin_from(unsigned bin) const {
    if (bin >= kBins) return kBins;
    unsigned level = bin / kBinsPerLevel;
    uint64_t bins = bins_[level] & ~uint64_t{0} << bin % kBinsPerLevel;
    if (bins == 0) {
      const uint64_t higher = levels_ & ~uint64_t{1} << level;
      if (higher == 0) return kBins;
      level = std::countr_zero(higher);
      bins = bins_[level];
    }
    return level * kBinsPerLevel + std::countr_zero(bins);
  }

  [[nodiscard]] uint32_t find_gap(uint64_t size, uint64_t alignment) const {
    const auto fits = [&](uint32_t id) {
      return spans_[id].size >= size && spans_[id].size - size >= padding_of(id, alignment);
    };
    // Trying the nearest bin's newest gap first reuses a freed block for its own size.
    const unsigned nearest = first_bin_from(bin_of(size));
    if (nearest != kBins && fits(heads_[nearest])) return heads_[nearest];

    if (const uint64_t padded = size + (alignment - granule_); padded >= size) {
      if (const unsigned sure = first_bin_from(bin_above(padded)); sure != kBins)
        return heads_[sure];
    }
    const uint32_t above_all = is_gap(last_) && fits(last_) ? last_ : kNone;
    unsigned looks = 0;
    for (unsigned bin = nearest; bin != kBins; bin = first_bin_from(bin + 1)) {
      for (uint32_t id = heads_[bin]; id != kNone; id = spans_[id].next_listed) {
        if (fits(id)) return id;
        if (above_all != kNone && ++looks == kLooksBeforeGrowing) return above_all;
      }
    }
    return above_all;
  }

  // Takes all the memory that one operation can need, so that none fails half done.
  void make_room() {
    if (spans_.size() + 2 >= kNone) throw std::length_error("tlsf holds at most 2^32 spans");
    if (spans_.size() + 2 > std::min(spans_.capacity(), is_gap_.size())) {
      is_gap_.resize(2 * spans_.size() + 2);
      spans_.reserve(is_gap_.size());
    }
    live_.make_room();
  }

  uint32_t insert_after(uint32_t previous, uint64_t offset, uint64_t size) {
    uint32_t id = spare_;
    if (id == kNone) {
      id = static_cast<uint32_t>(spans_.size());
      spans_.emplace_back();
    } else {
      spare_ = spans_[id].next;
    }
    const uint32_t next = previous == kNone ? kNone : spans_[previous].next;
    spans_[id] = {.offset = offset, .size = size, .previous = previous, .next = next};
    if (previous != kNone) spans_[previous].next = id;
    (next == kNone ? last_ : spans_[next].previous) = id;
    return id;
  }

  // Cuts an unlisted span after `size` bytes, and returns the rest.
  uint32_t split(uint32_t id, uint64_t size) {
    const uint32_t rest = insert_after(id, spans_[id].offset + size, spans_[id].size - size);
    spans_[id].size = size;
    return rest;
  }

  void absorb_next(uint32_t id) {
    const uint32_t gone = spans_[id].next;
    const uint32_t next = spans_[gone].next;
    spans_[id].size += spans_[gone].size;
    spans_[id].next = next;
    (next == kNone ? last_ : spans_[next].previous) = id;
    spans_[gone].next = spare_;
    spare_ = gone;
  }

  void merge_and_list(uint32_t id) {
    if (is_gap(spans_[id].next)) {
      unlist(spans_[id].next);
      absorb_next(id);
    }
    if (is_gap(spans_[id].previous)) {
      id = spans_[id].previous;
      unlist(id);
      absorb_next(id);
    }
    list(id);
  }

  void list(uint32_t id) {
    Span& span = spans_[id];
    is_gap_[id] = true;
    if (id == last_) return;
    const unsigned bin = bin_of(span.size);
    span.previous_listed = kNone;
    span.next_listed = heads_[bin];
    if (span.next_listed != kNone) spans_[span.next_listed].previous_listed = id;
    heads_[bin] = id;
    bins_[bin / kBinsPerLevel] |= uint64_t{1} << bin % kBinsPerLevel;
    levels_ |= uint64_t{1} << bin / kBinsPerLevel;
  }

  void unlist(uint32_t id) {
    Span& span = spans_[id];
    is_gap_[id] = false;
    if (id == last_) return;
    const uint32_t before = span.previous_listed;
    const unsigned bin = bin_of(span.size);
    if (span.next_listed != kNone) spans_[span.next_listed].previous_listed = before;
    (before == kNone ? heads_[bin] : spans_[before].next_listed) = span.next_listed;
    if (heads_[bin] != kNone) return;
    bins_[bin / kBinsPerLevel] &= ~(uint64_t{1} << bin % kBinsPerLevel);
    if (bins_[bin / kBinsPerLevel] == 0) levels_ &= ~(uint64_t{1} << bin / kBinsPerLevel);
  }

  uint64_t granule_;
  uint64_t capacity_ = 0;
  uint64_t used_ = 0;
  core::Table<Span> spans_;
  std::vector<bool> is_gap_;  // Apart, so that asking about a neighbour is no cache miss.
  uint32_t last_ = kNone;
  uint32_t spare_ = kNone;  // Unused records, chained through `next`.
  OffsetMap live_;
  uint64_t levels_ = 0;
  std::array<uint64_t, kLevels> bins_{};
  std::array<uint32_t, kBins> heads_{};
};

}  // namespace

std::unique_ptr<Strategy> make_tlsf(uint64_t granule) {
  return std::make_unique<Tlsf>(core::checked_granule(granule));
}

}  // namespace symheap

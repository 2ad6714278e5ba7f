// Finds a live block's record by its offset: open addressing, with no allocation per entry.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace symheap::core {

class OffsetMap {
 public:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::uint32_t find(std::uint64_t offset) const {
    return slots_[probe(offset)].value;
  }

  // After this, one insert cannot throw.
  void make_room() {
    if (2 * (size_ + 1) <= slots_.size()) return;
    const auto old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.value != kNone) slots_[probe(slot.offset)] = slot;
    }
  }

  void insert(std::uint64_t offset, std::uint32_t value) {
    make_room();
    slots_[probe(offset)] = {offset, value};
    ++size_;
  }

  // Later entries of the run move back into the hole, so that no tombstones pile up.
  void erase(std::uint64_t offset) {
    std::size_t hole = probe(offset);
    for (std::size_t at = (hole + 1) & mask(); slots_[at].value != kNone; at = (at + 1) & mask()) {
      if (((at - home(slots_[at].offset)) & mask()) >= ((at - hole) & mask())) {
        slots_[hole] = slots_[at];
        hole = at;
      }
    }
    slots_[hole] = {};
    --size_;
  }

 private:
  struct Slot {
    std::uint64_t offset = 0;
    std::uint32_t value = kNone;
  };

  [[nodiscard]] std::size_t mask() const { return slots_.size() - 1; }

  // Two rounds, since one multiplication clusters blocks whose size is a Fibonacci number.
  [[nodiscard]] std::size_t home(std::uint64_t offset) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = offset * kGoldenRatio;
    return (mixed ^ mixed >> 32) * kGoldenRatio >> std::countl_zero(mask());
  }

  [[nodiscard]] std::size_t probe(std::uint64_t offset) const {
    std::size_t at = home(offset);
    while (slots_[at].value != kNone && slots_[at].offset != offset) at = (at + 1) & mask();
    return at;
  }

  std::vector<Slot> slots_ = std::vector<Slot>(64);
  std::size_t size_ = 0;
};

}  // namespace symheap::core

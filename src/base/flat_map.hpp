// Finds a record by an offset or an address: open addressing, with no allocation per entry.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/huge_pages.hpp"

namespace symheap::core {

template <class Value, Value kAbsent>
class FlatMap {
 public:
  static constexpr Value kNone = kAbsent;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Value find(std::uint64_t key) const {
    return is_newest(key) ? newest_.value : slots_[probe(key)].value;
  }

  // After this, one insert cannot throw.
  void make_room() {
    if (2 * (size_ + 1) <= slots_.size()) return;
    const auto old = std::exchange(slots_, Table<Slot>(2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.value != kNone) slots_[probe(slot.key)] = slot;
    }
  }

  // The entry waits outside the table until the next one comes, which hides its cache miss.
  void insert(std::uint64_t key, Value value) {
    make_room();
    if (newest_.value != kNone) slots_[probe(newest_.key)] = newest_;
    newest_ = {key, value};
    __builtin_prefetch(&slots_[home(key)]);
    ++size_;
  }

  // Changes the value of an entry that exists.
  void assign(std::uint64_t key, Value value) {
    (is_newest(key) ? newest_ : slots_[probe(key)]).value = value;
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    if (newest_.value != kNone) visit(newest_.key, newest_.value);
    for (const Slot& slot : slots_) {
      if (slot.value != kNone) visit(slot.key, slot.value);
    }
  }

  // Later entries of the run move back into the hole, so that no tombstones pile up.
  void erase(std::uint64_t key) {
    --size_;
    if (is_newest(key)) {
      newest_ = {};
      return;
    }
    std::size_t hole = probe(key);
    for (std::size_t at = (hole + 1) & mask(); slots_[at].value != kNone; at = (at + 1) & mask()) {
      if (((at - home(slots_[at].key)) & mask()) >= ((at - hole) & mask())) {
        slots_[hole] = slots_[at];
        hole = at;
      }
    }
    slots_[hole] = {};
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    Value value = kNone;
  };

  [[nodiscard]] bool is_newest(std::uint64_t key) const {
    return newest_.key == key && newest_.value != kNone;
  }
  [[nodiscard]] std::size_t mask() const { return slots_.size() - 1; }

  // Two rounds, since one multiplication clusters blocks whose size is a Fibonacci number.
  [[nodiscard]] std::size_t home(std::uint64_t key) const {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = key * kGoldenRatio;
    return (mixed ^ mixed >> 32) * kGoldenRatio >> std::countl_zero(mask());
  }

  [[nodiscard]] std::size_t probe(std::uint64_t key) const {
    std::size_t at = home(key);
    while (slots_[at].value != kNone && slots_[at].key != key) at = (at + 1) & mask();
    return at;
  }

  Table<Slot> slots_ = Table<Slot>(64);
  Slot newest_;
  std::size_t size_ = 0;
};

using OffsetMap = FlatMap<std::uint32_t, ~std::uint32_t{0}>;

}  // namespace symheap::core

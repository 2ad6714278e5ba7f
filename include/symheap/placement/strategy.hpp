// A placement strategy turns sizes and alignments into offsets. It never touches the memory, and
// its answers depend only on the sequence of calls, so every PE computes the same ones.
#pragma once

#include <symheap/base/export.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>

namespace symheap {

// Not thread-safe.
class SYMHEAP_EXPORT Strategy {
 public:
  struct Block {
    std::uint64_t size;       // At least what was asked for.
    std::uint64_t alignment;  // At least what was asked for.
  };

  using Visit = std::function<void(std::uint64_t offset, std::uint64_t size)>;

  Strategy() = default;
  Strategy(const Strategy&) = delete;
  Strategy& operator=(const Strategy&) = delete;
  virtual ~Strategy() = default;

  // Makes offsets up to `capacity` available. A strategy starts with none, and never shrinks. A
  // heap offers its whole capacity at once and commits memory where blocks land, so prefer low
  // offsets.
  virtual void grow(std::uint64_t capacity) = 0;

  // `size` is not zero and `alignment` is a power of two. A failure changes nothing.
  virtual std::optional<std::uint64_t> allocate(std::uint64_t size, std::uint64_t alignment) = 0;

  // Changes a live block's size without moving it, or returns false and changes nothing.
  virtual bool resize(std::uint64_t /*offset*/, std::uint64_t /*size*/) { return false; }

  // Throws std::invalid_argument unless a live block starts at `offset`.
  virtual void release(std::uint64_t offset) = 0;

  [[nodiscard]] virtual std::optional<Block> find(std::uint64_t offset) const = 0;
  [[nodiscard]] virtual std::uint64_t used() const = 0;

  // The largest size that `allocate` would now accept with an alignment of one.
  [[nodiscard]] virtual std::uint64_t largest_gap() const = 0;

  // The end of the highest live block.
  [[nodiscard]] virtual std::uint64_t frontier() const {
    std::uint64_t end = 0;
    for_each_block(
        [&](std::uint64_t offset, std::uint64_t size) { end = std::max(end, offset + size); });
    return end;
  }

  // Throws std::logic_error, naming the invariant, if the bookkeeping is inconsistent.
  virtual void check() const {}

  // In any order.
  virtual void for_each_block(const Visit& visit) const = 0;
};

}  // namespace symheap

// A placement strategy turns sizes and alignments into offsets. It never touches the memory, and
// its answers depend only on the sequence of calls, so every PE computes the same ones.
#pragma once

#include <symheap/base/export.h>

#include <cstdint>
#include <optional>

namespace symheap {

// Not thread-safe.
class SYMHEAP_EXPORT Strategy {
 public:
  struct Block {
    std::uint64_t size;       // At least what was asked for.
    std::uint64_t alignment;  // At least what was asked for.
  };

  Strategy() = default;
  Strategy(const Strategy&) = delete;
  Strategy& operator=(const Strategy&) = delete;
  virtual ~Strategy() = default;

  // Makes offsets up to `capacity` available. A strategy starts with none, and never shrinks.
  virtual void grow(std::uint64_t capacity) = 0;

  // `size` is not zero and `alignment` is a power of two. A failure changes nothing.
  virtual std::optional<std::uint64_t> allocate(std::uint64_t size, std::uint64_t alignment) = 0;

  // Changes a block's size without moving it. A failure changes nothing.
  virtual bool resize(std::uint64_t offset, std::uint64_t size) = 0;

  // Like resize, throws std::invalid_argument unless a live block starts at `offset`.
  virtual void release(std::uint64_t offset) = 0;

  [[nodiscard]] virtual std::optional<Block> find(std::uint64_t offset) const = 0;
  [[nodiscard]] virtual std::uint64_t used() const = 0;
  [[nodiscard]] virtual std::uint64_t largest_gap() const = 0;

  // The end of the highest live block.
  [[nodiscard]] virtual std::uint64_t frontier() const = 0;

  // Throws std::logic_error, naming the invariant, if the bookkeeping is inconsistent.
  virtual void check() const = 0;
};

}  // namespace symheap

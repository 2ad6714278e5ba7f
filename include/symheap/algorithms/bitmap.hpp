// A bitmap that many threads change at once. Its accesses are relaxed, and none waits for another.
#pragma once

#include <cstdint>
#include <symheap/port/crowd.hpp>

namespace symheap::core {

// Spreads consecutive numbers evenly below `limit`.
SYMHEAP_INLINE unsigned scatter(std::uint32_t number, unsigned limit) {
  return static_cast<unsigned>(std::uint64_t{number * 0x9e3779b1U} * limit >> 32);
}

struct Bitmap {
  static constexpr unsigned kNone = ~0U;

  std::uint64_t* words;
  unsigned size;

  SYMHEAP_INLINE static constexpr unsigned words_for(unsigned bits) { return (bits + 63) / 64; }

  [[nodiscard]] SYMHEAP_INLINE bool test(unsigned bit) const {
    return (load_relaxed(words + bit / 64) & mask_of(bit)) != 0;
  }

  // These two return whether they changed the bit.
  [[nodiscard]] SYMHEAP_INLINE bool set(unsigned bit) const {
    return (apply_atomic(AtomicOp::kOr, words + bit / 64, mask_of(bit)) & mask_of(bit)) == 0;
  }
  [[nodiscard]] SYMHEAP_INLINE bool clear(unsigned bit) const {
    return (apply_atomic(AtomicOp::kAnd, words + bit / 64, ~mask_of(bit)) & mask_of(bit)) != 0;
  }

  // Sets a clear bit, for a caller that has reserved one by a count, and passes the count that it
  // found. If all bits are taken in order, that is the answer. If not, one below it is clear.
  [[nodiscard]] SYMHEAP_INLINE unsigned set_any(unsigned ticket) const {
    unsigned word = scatter(ticket, ticket / 64 + 1);
    SYMHEAP_NO_UNROLL
    for (unsigned bit = ticket;; bit = find(false, word, ticket)) {
      if (bit == kNone) continue;
      if (set(bit)) return bit;
      if (bit != ticket) word = bit / 64;
    }
  }

  // Some bit of that value, looking down from `word` and around. `salt` picks among those of a
  // word.
  [[nodiscard]] SYMHEAP_INLINE unsigned find(bool value, unsigned word, unsigned salt,
                                             unsigned most_words = ~0U) const {
    constexpr unsigned kInFlight = 4;
    const unsigned count = words_for(size);
    SYMHEAP_NO_UNROLL
    for (unsigned seen = 0; seen < count && seen < most_words; seen += kInFlight) {
      std::uint64_t found = 0;
      unsigned found_in = 0;
      SYMHEAP_UNROLL
      for (unsigned i = 0; i < kInFlight; ++i) {
        const std::uint64_t bits = load_relaxed(words + word);
        const std::uint64_t matching = (value ? bits : ~bits) & overlap(word, 0, size);
        found_in = found == 0 ? word : found_in;
        found = found == 0 ? matching : found;
        word = (word == 0 ? count : word) - 1;
      }
      if (found != 0) return found_in * 64 + nth_one(found, salt % count_ones(found));
    }
    return kNone;
  }

  // The start of the first `length` clear bits in a row, from `first` on.
  [[nodiscard]] SYMHEAP_INLINE unsigned find_run(unsigned first, unsigned length) const {
    SYMHEAP_NO_UNROLL
    for (unsigned word = first / 64; first + length <= size; ++word) {
      const std::uint64_t bits = load_relaxed(words + word);
      SYMHEAP_NO_UNROLL
      for (std::uint64_t in_the_way = 0;
           first / 64 <= word && (in_the_way = bits & overlap(word, first, first + length)) != 0;) {
        first = word * 64 + highest_one(in_the_way) + 1;
      }
      if (first + length <= size && first + length <= (word + 1) * 64) return first;
    }
    return kNone;
  }

  // Sets all the bits, or none if one is set already.
  [[nodiscard]] SYMHEAP_INLINE bool set_run(unsigned first, unsigned length) const {
    SYMHEAP_NO_UNROLL
    for (unsigned word = first / 64; word * 64 < first + length; ++word) {
      const std::uint64_t mask = overlap(word, first, first + length);
      const std::uint64_t before = apply_atomic(AtomicOp::kOr, words + word, mask);
      if ((before & mask) == 0) continue;
      apply_atomic(AtomicOp::kAnd, words + word, ~mask | before);
      if (word * 64 > first) clear_run(first, word * 64 - first);
      return false;
    }
    return true;
  }

  SYMHEAP_INLINE void clear_run(unsigned first, unsigned length) const {
    SYMHEAP_NO_UNROLL
    for (unsigned word = first / 64; word * 64 < first + length; ++word)
      apply_atomic(AtomicOp::kAnd, words + word, ~overlap(word, first, first + length));
  }

 private:
  SYMHEAP_INLINE static std::uint64_t mask_of(unsigned bit) { return std::uint64_t{1} << bit % 64; }

  // The bits of a word that lie from `begin` to before `end`. There must be some.
  SYMHEAP_INLINE static std::uint64_t overlap(unsigned word, unsigned begin, unsigned end) {
    constexpr std::uint64_t kAll = ~std::uint64_t{0};
    return (begin / 64 == word ? kAll << begin % 64 : kAll) &
           (end / 64 == word ? mask_of(end) - 1 : kAll);
  }

  SYMHEAP_INLINE static unsigned nth_one(std::uint64_t bits, unsigned n) {
    unsigned at = 0;
    SYMHEAP_NO_UNROLL
    for (unsigned width = 32; width != 0; width /= 2) {
      const unsigned below = count_ones(bits >> at & (mask_of(width) - 1));
      if (n < below) continue;
      n -= below;
      at += width;
    }
    return at;
  }
};

}  // namespace symheap::core

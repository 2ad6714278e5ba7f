// Where a pool keeps what, and its size classes. Zeroed bookkeeping is an empty pool.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/bitmap.hpp>

namespace symheap::core {

inline constexpr unsigned kPoolPageBytes = 64 * 1024;
inline constexpr unsigned kSmallestBlock = 16;
inline constexpr unsigned kMostPoolPages = (1U << 24) - 1;

// Classes 0 to 22 are 16, 24, 32, 48 and so on up to half a page; 24 is never used, which keeps all
// blocks aligned to 16. A larger block is a run of whole pages, and fills the one slot of its
// first.
inline constexpr unsigned kRunClass = 23;

SYMHEAP_INLINE unsigned class_of(std::size_t bytes) {
  if (bytes > kPoolPageBytes / 2) return kRunClass;
  if (bytes <= kSmallestBlock) return 0;
  const auto last = static_cast<unsigned>(bytes - 1) | (kSmallestBlock - 1);
  const unsigned top = highest_one(last);
  return 2 * (top - 4) + (last >> (top - 1) & 1) + 1;
}

SYMHEAP_INLINE unsigned slot_bytes(unsigned size_class) {
  return size_class == kRunClass ? kPoolPageBytes : (2 + size_class % 2) << (size_class / 2 + 3);
}

SYMHEAP_INLINE unsigned slots_in_page(unsigned size_class) {
  if (size_class == kRunClass) return 1;
  return (size_class % 2 == 0 ? kPoolPageBytes / 2 : kPoolPageBytes / 3) >> (size_class / 2 + 3);
}

// One word, which only atomics change.
struct PageState {
  std::uint64_t bits;

  SYMHEAP_INLINE static PageState of(unsigned size_class, unsigned pages, unsigned reserved) {
    return {std::uint64_t{pages} << 40 | std::uint64_t{size_class} << 32 | reserved};
  }

  // For a moment this also counts those who have asked for too many.
  [[nodiscard]] SYMHEAP_INLINE unsigned reserved() const {
    return static_cast<std::uint32_t>(bits);
  }
  [[nodiscard]] SYMHEAP_INLINE unsigned size_class() const { return bits >> 32 & 0xff; }

  // Zero if the page is free, or lies inside a run.
  [[nodiscard]] SYMHEAP_INLINE unsigned pages() const { return static_cast<unsigned>(bits >> 40); }

  [[nodiscard]] SYMHEAP_INLINE unsigned room_for(unsigned wanted_class) const {
    const unsigned slots = slots_in_page(wanted_class);
    return pages() != 0 && size_class() == wanted_class && reserved() < slots ? slots - reserved()
                                                                              : 0;
  }
};

struct PoolPage {
  std::uint64_t state;
  alignas(32) std::uint64_t slots[Bitmap::words_for(kPoolPageBytes / kSmallestBlock)];
};

struct PoolHeader {
  struct alignas(32) Listed {
    std::uint32_t count;  // Lags behind the bitmap, and so may be below zero.
    std::uint32_t reach;  // No higher page has ever been listed.
  };

  std::uint64_t used_pages;
  alignas(32) std::uint64_t own_address;  // For peers, whose copy lies elsewhere.
  Listed listed[kRunClass];
};

// The blocks' pages come first, then the bookkeeping.
struct PoolLayout {
  char* base;
  unsigned pages;

  // Each class has this many current pages, so that waves seldom queue for a new one.
  [[nodiscard]] SYMHEAP_INLINE unsigned ways() const {
    constexpr unsigned kMost = 256;
    return pages / 64 < kMost ? pages / 64 + 1 : kMost;
  }

  [[nodiscard]] SYMHEAP_INLINE std::size_t capacity() const {
    return std::size_t{pages} * kPoolPageBytes;
  }
  [[nodiscard]] SYMHEAP_INLINE PoolHeader& header() const {
    return *reinterpret_cast<PoolHeader*>(base + unhoisted(pages) * kPoolPageBytes);
  }
  [[nodiscard]] SYMHEAP_INLINE PoolPage& page(unsigned index) const {
    return reinterpret_cast<PoolPage*>(&header() + 1)[index];
  }
  [[nodiscard]] SYMHEAP_INLINE std::uint64_t* cursor(unsigned way, unsigned size_class) const {
    return reinterpret_cast<std::uint64_t*>(&page(pages)) + way * kRunClass + size_class;
  }

  // The pages of a class that have room again after they were full.
  [[nodiscard]] SYMHEAP_INLINE Bitmap listed(unsigned size_class) const {
    return {cursor(ways(), 0) + size_class * Bitmap::words_for(pages), pages};
  }
  [[nodiscard]] SYMHEAP_INLINE Bitmap taken() const { return listed(kRunClass); }

  [[nodiscard]] std::size_t bytes() const {
    return capacity() + sizeof(PoolHeader) + pages * sizeof(PoolPage) +
           (ways() * kRunClass + (kRunClass + 1) * Bitmap::words_for(pages)) *
               sizeof(std::uint64_t);
  }
};

}  // namespace symheap::core

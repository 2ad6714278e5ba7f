// Malloc and free for very many threads. A page serves one size class, and is free for any other
// as soon as its last block is. A thread first reserves a slot by a page's count, and then finds it
// in the page's bitmap; pages are had the same way. One lane reserves for its whole crowd.
//
// A page with room is a cursor's current page, or listed, or in the hands of a cursor that is busy.
// An attempt never waits, and ends with no cursor busy, so lanes in lockstep cannot block each
// other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/pool_layout.hpp>

namespace symheap::core {

class PagePool {
 public:
  enum class Freed : std::uint8_t { kYes, kNotLive, kForeign };

  SYMHEAP_INLINE explicit PagePool(const PoolLayout& layout) : at_(layout) {}

  template <class Crowd>
  [[nodiscard]] SYMHEAP_INLINE void* allocate(std::size_t bytes) const {
    if (bytes == 0 || bytes > at_.capacity()) return nullptr;
    const unsigned size_class = class_of(bytes);
    const auto pages = static_cast<unsigned>((bytes - 1) / kPoolPageBytes + 1);
    bool is_alone = false;
    SYMHEAP_NO_UNROLL
    for (unsigned attempt = 0;; ++attempt) {
      const auto crowd =
          Crowd::wanting(size_class == kRunClass || is_alone
                             ? Crowd::lane()
                             : reinterpret_cast<std::uintptr_t>(at_.base) + size_class);
      Grant grant = try_again();
      if (crowd.rank() == 0) {
        const std::uint32_t salt =
            (Crowd::number() * 64 + Crowd::lane()) * 31 + attempt * 0x632be5abU;
        grant = size_class == kRunClass ? take_run(pages, attempt, salt)
                                        : take_slots(size_class, crowd.size(),
                                                     scatter(Crowd::number(), at_.ways()), salt);
      }
      grant = bit_cast<Grant>(crowd.broadcast(bit_cast<std::uint64_t>(grant)));
      if (grant.count == kNever) return nullptr;
      if (crowd.rank() < grant.count)
        return take_block(grant.page, size_class, grant.first + crowd.rank());
      // Where pages have only a slot or two to give, lanes do better to look side by side.
      is_alone = grant.count != 0 && grant.first != 0 && 8 * grant.count < crowd.size();
      if (grant.count == 0) pause();
    }
  }

  [[nodiscard]] SYMHEAP_INLINE Freed free(const void* block) const {
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(at_.base);
    if (offset >= at_.capacity()) return Freed::kForeign;
    const auto page = static_cast<unsigned>(offset / kPoolPageBytes);
    const auto within = static_cast<unsigned>(offset % kPoolPageBytes);
    const PageState state = state_of(page);
    const unsigned size = slot_bytes(state.size_class());
    if (state.pages() == 0 || within % size != 0) return Freed::kNotLive;
    release_fence();  // The last accesses to the block come before its next owner's.
    if (!slots_of(page, state.size_class()).clear(within / size)) return Freed::kNotLive;
    unreserve(page, 1);
    return Freed::kYes;
  }

 private:
  // `count` slots of a page, and the page's count before them.
  struct Grant {
    std::uint32_t page;
    std::uint16_t first;
    std::uint16_t count;
  };

  static constexpr std::uint16_t kNever = 0xffff;

  SYMHEAP_INLINE static Grant try_again() { return {0, 0, 0}; }
  SYMHEAP_INLINE static Grant exhausted() { return {0, 0, kNever}; }

  // A cursor's low half is its page plus one, or this. The high half counts its changes.
  static constexpr std::uint32_t kBusy = ~0U;

  SYMHEAP_INLINE static bool is_busy(std::uint64_t cursor) {
    return static_cast<std::uint32_t>(cursor) == kBusy;
  }
  SYMHEAP_INLINE static unsigned page_at(std::uint64_t cursor) {
    return is_busy(cursor) ? Bitmap::kNone : static_cast<std::uint32_t>(cursor) - 1;
  }
  SYMHEAP_INLINE static std::uint64_t cursor_after(std::uint64_t cursor, const Grant& grant) {
    return (cursor | kBusy) + 1 + (grant.count == 0 ? 0 : grant.page + 1);
  }

  [[nodiscard]] SYMHEAP_INLINE PageState state_of(unsigned page) const {
    return {load_relaxed(&at_.page(page).state)};
  }

  SYMHEAP_INLINE static Grant grant_of(unsigned page, unsigned first, unsigned count) {
    return {page, static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(count)};
  }

  [[nodiscard]] SYMHEAP_INLINE Bitmap slots_of(unsigned page, unsigned size_class) const {
    return {at_.page(page).slots, slots_in_page(size_class)};
  }

  [[nodiscard]] SYMHEAP_INLINE std::uint64_t used_pages() const {
    return load_relaxed(&at_.header().used_pages);
  }
  SYMHEAP_INLINE std::uint64_t add_used_pages(std::int64_t count) const {
    return apply_atomic(AtomicOp::kAdd, &at_.header().used_pages,
                        static_cast<std::uint64_t>(count));
  }

  [[nodiscard]] SYMHEAP_INLINE void* take_block(unsigned page, unsigned size_class,
                                                unsigned ticket) const {
    const unsigned slot = slots_of(page, size_class).set_any(ticket);
    acquire_fence();  // Pairs with the release of whoever freed this memory last.
    return at_.base + std::size_t{page} * kPoolPageBytes + slot * slot_bytes(size_class);
  }

  // Looks at the way's current page, then at a listed one, then for a free one. With none of those,
  // the only room is behind the other cursors.
  [[nodiscard]] SYMHEAP_INLINE Grant take_slots(unsigned size_class, unsigned wanted, unsigned way,
                                                std::uint32_t salt) const {
    const std::uint64_t seen = load_relaxed(at_.cursor(way, size_class));
    unsigned page = page_at(seen);
    bool any_busy = false;
    SYMHEAP_NO_UNROLL
    for (unsigned look = 0;; ++look) {
      const Grant grant = reserve(page, size_class, wanted);
      if (grant.count != 0) {
        if (look == 1 && grant.first + grant.count < slots_in_page(size_class) && !is_busy(seen)) {
          apply_atomic(AtomicOp::kCompareSwap, at_.cursor(way, size_class),
                       cursor_after(seen, grant), seen);
        }
        return grant;
      }
      if (look <= 1) {
        const bool any_listed = look == 0 && has_listed(size_class);
        const std::uint64_t used = used_pages();
        if (any_listed) {
          page = find_listed(size_class, salt, used >= at_.pages);
          continue;
        }
        if (used < at_.pages)
          return open_page(at_.cursor(way, size_class), seen, size_class, wanted);
        if (used > at_.pages) return try_again();  // Someone is about to give pages back.
        acquire_fence();                           // Pairs with the release of a busy cursor.
        look = 1;
      }
      if (look > at_.ways()) return any_busy || has_listed(size_class) ? try_again() : exhausted();
      const std::uint64_t other = load_relaxed(at_.cursor(look - 1, size_class));
      any_busy |= is_busy(other);
      page = page_at(other);
    }
  }

  // A page that the crowd fills by itself need not be anyone's current one.
  [[nodiscard]] SYMHEAP_INLINE Grant open_page(std::uint64_t* cursor, std::uint64_t seen,
                                               unsigned size_class, unsigned wanted) const {
    const bool is_shared = wanted < slots_in_page(size_class);
    if (is_shared) {
      if (is_busy(seen) || apply_atomic(AtomicOp::kCompareSwap, cursor, seen | kBusy, seen) != seen)
        return try_again();
      release_fence();  // Whoever sees that the last page is gone also sees this cursor busy.
    }
    Grant grant = try_again();
    if (const unsigned ticket = reserve_pages(1); ticket != Bitmap::kNone) {
      grant = open(at_.taken().set_any(ticket), size_class, 1,
                   is_shared ? wanted : slots_in_page(size_class));
    }
    if (is_shared) {
      release_fence();  // Orders the page's state before the cursor; pairs with reserve.
      store_relaxed(cursor, cursor_after(seen, grant));
    }
    return grant;
  }

  // At first the tickets keep threads apart. After each clash they spread over a wider range. The
  // look before the ticket keeps a hopeless request from making the pool seem full to others.
  [[nodiscard]] SYMHEAP_INLINE Grant take_run(unsigned pages, unsigned attempt,
                                              std::uint32_t salt) const {
    const Bitmap taken = at_.taken();
    const std::uint64_t used = used_pages();
    if (used + pages > taken.size) return used > taken.size ? try_again() : exhausted();
    const std::uint64_t range = used + (std::uint64_t{pages} << (attempt < 8 ? 3 * attempt : 24));
    const unsigned start =
        attempt == 0
            ? static_cast<unsigned>(used)
            : scatter(salt,
                      static_cast<unsigned>(range < taken.size ? range : taken.size) / pages) *
                  pages;
    unsigned first = pages == 1 ? 0 : taken.find_run(start, pages);
    if (first == Bitmap::kNone) first = taken.find_run(0, pages);
    if (first == Bitmap::kNone) return exhausted();

    const unsigned ticket = reserve_pages(pages);
    if (ticket == Bitmap::kNone) return try_again();
    if (pages == 1) return open(taken.set_any(ticket), kRunClass, 1, 1);
    if (const unsigned own = attempt == 0 ? taken.find_run(ticket, pages) : Bitmap::kNone;
        own != Bitmap::kNone)
      first = own;
    if (taken.set_run(first, pages)) return open(first, kRunClass, pages, 1);
    add_used_pages(-std::int64_t{pages});
    return try_again();
  }

  // Returns the count of pages before them.
  [[nodiscard]] SYMHEAP_INLINE unsigned reserve_pages(unsigned pages) const {
    const std::uint64_t ticket = add_used_pages(pages);
    if (ticket + pages <= at_.pages) return static_cast<unsigned>(ticket);
    add_used_pages(-std::int64_t{pages});
    return Bitmap::kNone;
  }

  // It adds, since a thread with an old cursor may have a count here that it will take back.
  [[nodiscard]] SYMHEAP_INLINE Grant open(unsigned page, unsigned size_class, unsigned pages,
                                          unsigned count) const {
    acquire_fence();  // Pairs with the release of the page's last owner,
    release_fence();  // and passes that on to all who reserve here.
    apply_atomic(AtomicOp::kAdd, &at_.page(page).state,
                 PageState::of(size_class, pages, count).bits);
    return grant_of(page, 0, count);
  }

  // Adding and taking back the excess costs one round for all, where a compare-swap costs one each.
  [[nodiscard]] SYMHEAP_INLINE Grant reserve(unsigned page, unsigned size_class,
                                             unsigned wanted) const {
    if (page == Bitmap::kNone) return try_again();
    acquire_fence();  // Pairs with the release before a cursor or a listing.
    PageState before = state_of(page);
    unsigned count = 0;
    if (before.room_for(size_class) != 0) {
      before = {apply_atomic(AtomicOp::kAdd, &at_.page(page).state, wanted)};
      count = wanted < before.room_for(size_class) ? wanted : before.room_for(size_class);
      if (count < wanted) unreserve(page, wanted - count);
      acquire_fence();  // Pairs with the release in open, for the whole crowd.
    }
    if (count == before.room_for(size_class) && at_.listed(size_class).test(page))
      update_listing(page, size_class);
    return grant_of(page, before.reserved(), count);
  }

  SYMHEAP_INLINE void unreserve(unsigned page, unsigned count) const {
    std::uint64_t* word = &at_.page(page).state;
    const PageState before{apply_atomic(AtomicOp::kAdd, word, -std::uint64_t{count})};
    const PageState after{before.bits - count};
    const unsigned size_class = before.size_class();
    if (after.pages() != 0 && after.reserved() == 0 &&
        apply_atomic(AtomicOp::kCompareSwap, word, 0, after.bits) == after.bits) {
      acquire_fence();  // Gathers the releases of all who freed here,
      release_fence();  // for the page's next owner.
      at_.taken().clear_run(page, after.pages());
      add_used_pages(-std::int64_t{after.pages()});
      if (size_class == kRunClass || !at_.listed(size_class).test(page)) return;
    } else if (size_class == kRunClass || before.room_for(size_class) != 0 ||
               after.room_for(size_class) == 0) {
      return;
    }
    update_listing(page, size_class);
  }

  // Whoever changes the bit last has seen the state of all who changed it before, and looks again.
  SYMHEAP_INLINE void update_listing(unsigned page, unsigned size_class) const {
    PoolHeader::Listed& summary = at_.header().listed[size_class];
    const Bitmap listed = at_.listed(size_class);
    release_fence();
    SYMHEAP_NO_UNROLL
    for (bool has_room = state_of(page).room_for(size_class) != 0;; has_room = !has_room) {
      if (has_room && page > load_relaxed(&summary.reach))
        apply_atomic(AtomicOp::kOr, &summary.reach, page | 63);
      if (has_room ? listed.set(page) : listed.clear(page))
        apply_atomic(AtomicOp::kAdd, &summary.count, has_room ? 1 : ~0U);
      acquire_fence();
      if (has_room == (state_of(page).room_for(size_class) != 0)) return;
    }
  }

  // While there are free pages, a short look will do: it misses only where listed ones are few.
  [[nodiscard]] SYMHEAP_INLINE unsigned find_listed(unsigned size_class, std::uint32_t salt,
                                                    bool is_last_resort) const {
    constexpr unsigned kShortLook = 16;
    Bitmap listed = at_.listed(size_class);
    const unsigned reach = load_relaxed(&at_.header().listed[size_class].reach);
    if (reach < listed.size) listed.size = reach + 1;
    return listed.find(true, scatter(salt, Bitmap::words_for(listed.size)), salt,
                       is_last_resort ? ~0U : kShortLook);
  }

  [[nodiscard]] SYMHEAP_INLINE bool has_listed(unsigned size_class) const {
    return static_cast<std::int32_t>(load_relaxed(&at_.header().listed[size_class].count)) > 0;
  }

  PoolLayout at_;
};

}  // namespace symheap::core

// Atomics, which are relaxed, and the lock that is built on them.
#pragma once

#include <cstdint>
#include <symheap/algorithms/call.hpp>
#include <type_traits>

namespace symheap::core {

template <class C, class T>
SYMHEAP_INLINE auto atomic_word(const C& call, T* dest, int pe) {
  const auto word = call.word("dest", dest, pe);
  call.require_atomics(word, pe);
  return word;
}

template <class C, class T>
SYMHEAP_INLINE T fetch_and_update(const C& call, AtomicOp op, T* dest, std::common_type_t<T> value,
                                  int pe, std::common_type_t<T> cond = {}) {
  using Raw = Bits<sizeof(T)>;
  const auto word = atomic_word(call, dest, pe);
  return call.once([&] {
    const Raw seen = call.fabric.atomic(op, word, bit_cast<Raw>(value), bit_cast<Raw>(cond));
    if (op == AtomicOp::kCompareSwap) call.fabric.polled(seen != bit_cast<Raw>(cond));
    return bit_cast<T>(seen);
  });
}

template <class C, class T>
SYMHEAP_INLINE void update(const C& call, AtomicOp op, T* dest, std::common_type_t<T> value,
                           int pe) {
  const auto word = atomic_word(call, dest, pe);
  call.once([&] { call.fabric.update(op, word, bit_cast<Bits<sizeof(T)>>(value)); });
}

template <class C, class T>
SYMHEAP_INLINE T fetch_value(const C& call, const T* source, int pe) {
  const auto word = call.word("source", source, pe);
  return bit_cast<T>(call.once([&] {
    call.fabric.polled();
    return call.fabric.template load<Bits<sizeof(T)>>(word);
  }));
}

// For the non-blocking forms.
template <class C, class Fetch>
SYMHEAP_INLINE void fetch_later(const C& call, const void* fetch, const Fetch& start) {
  if (SYMHEAP_UNLIKELY(fetch == nullptr)) call.fabric.fail({FaultKind::kNullBuffer, "fetch", 0, 1});
  call.once(start);
}

template <class C, class T>
SYMHEAP_INLINE void fetch_and_update_nbi(const C& call, T* fetch, AtomicOp op, T* dest,
                                         std::common_type_t<T> value, int pe,
                                         std::common_type_t<T> cond = {}) {
  using Raw = Bits<sizeof(T)>;
  const auto word = atomic_word(call, dest, pe);
  fetch_later(call, fetch, [&] {
    call.fabric.atomic_into(fetch, op, word, bit_cast<Raw>(value), bit_cast<Raw>(cond));
  });
}

template <class C, class T>
SYMHEAP_INLINE void fetch_value_nbi(const C& call, T* fetch, const T* source, int pe) {
  const auto word = call.word("source", source, pe);
  fetch_later(call, fetch, [&] { call.fabric.load_into(fetch, word); });
}

// A lock's low half counts the tickets given out, and its high half those that have been served.
// Both count in 31 bits, so that a ticket never carries into the high half.
inline constexpr std::uint64_t kTickets = std::uint64_t{1} << 31;
inline constexpr std::uint64_t kOneServed = std::uint64_t{1} << 32;
inline std::uint64_t next_ticket(std::uint64_t lock) { return lock % kTickets; }
inline std::uint64_t served_ticket(std::uint64_t lock) { return lock / kOneServed % kTickets; }

// The lock is PE 0's copy of the word. Waiters are served in turn. A free lock takes one trip to
// set, and one to clear.
template <class C>
class TicketLock {
 public:
  TicketLock(const C& call, long* lock)
      : fabric_(call.fabric), lock_(lock), word_(call.word("lock", lock, 0)) {
    fabric_.require_atomics(word_, 0);
  }

  void set() const {
    const std::uint64_t seen = fabric_.atomic(AtomicOp::kAdd, word_, std::uint64_t{1});
    drop_carry(seen);
    if (const std::uint64_t ticket = next_ticket(seen); !is_free(seen)) {
      fabric_.wait([&] { return served_ticket(read()) == ticket; },
                   [&] { return Goal::of(Goal::kLock, lock_, 0, static_cast<long>(ticket)); });
    }
    fabric_.acquire();  // Pairs with the last holder's quiet.
  }

  [[nodiscard]] int test() const {
    const std::uint64_t seen = read();
    if (!is_free(seen) || fabric_.atomic(AtomicOp::kCompareSwap, word_, seen + 1, seen) != seen) {
      fabric_.polled();
      return 1;
    }
    drop_carry(seen);
    fabric_.acquire();
    return 0;
  }

  void clear() const {
    fabric_.quiet();
    if (is_free(fabric_.atomic(AtomicOp::kAdd, word_, kOneServed)))
      fabric_.fail({FaultKind::kNotLocked, "lock", static_cast<std::int64_t>(address_of(lock_))});
  }

 private:
  static bool is_free(std::uint64_t lock) { return served_ticket(lock) == next_ticket(lock); }

  // For whoever has taken the ticket after `seen`.
  void drop_carry(std::uint64_t seen) const {
    if (next_ticket(seen) == kTickets - 1) fabric_.atomic(AtomicOp::kAdd, word_, -kTickets);
  }

  [[nodiscard]] std::uint64_t read() const { return fabric_.template load<std::uint64_t>(word_); }

  decltype(C::fabric) fabric_;
  const long* lock_;
  decltype(std::declval<C>().word("", static_cast<long*>(nullptr), 0)) word_;
};

}  // namespace symheap::core

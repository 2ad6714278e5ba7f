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

// A ticket lock in PE 0's copy of the word, so that waiters are served in turn. The high half
// counts the tickets given out, and the low half those that have been served.
template <class C>
class TicketLock {
 public:
  TicketLock(const C& call, long* lock)
      : fabric_(call.fabric), lock_(lock), word_(call.word("lock", lock, 0)) {
    fabric_.require_atomics(word_, 0);
  }

  void set() const {
    const auto ticket =
        static_cast<std::uint32_t>(fabric_.atomic(AtomicOp::kAdd, word_, kTicket) >> 32);
    fabric_.wait([&] { return static_cast<std::uint32_t>(read()) == ticket; },
                 [&] { return Goal::of<long>(Goal::kLock, lock_, 0, ticket); });
    fabric_.acquire();  // Pairs with the last holder's quiet.
  }

  [[nodiscard]] int test() const {
    const std::uint64_t seen = read();
    if (seen >> 32 != seen % kTicket ||
        fabric_.atomic(AtomicOp::kCompareSwap, word_, seen + kTicket, seen) != seen) {
      fabric_.polled();
      return 1;
    }
    fabric_.acquire();
    return 0;
  }

  void clear() const {
    fabric_.quiet();
    const std::uint64_t seen = read();
    if (seen >> 32 == seen % kTicket)
      fabric_.fail({FaultKind::kNotLocked, "lock", static_cast<std::int64_t>(address_of(lock_))});
    // When the low half wraps, its carry must not become a ticket.
    const bool wraps = seen % kTicket == kTicket - 1;
    fabric_.atomic(AtomicOp::kAdd, word_, wraps ? 1 - kTicket : 1);
  }

 private:
  static constexpr std::uint64_t kTicket = std::uint64_t{1} << 32;

  [[nodiscard]] std::uint64_t read() const { return fabric_.template load<std::uint64_t>(word_); }

  decltype(C::fabric) fabric_;
  const long* lock_;
  decltype(std::declval<C>().word("", static_cast<long*>(nullptr), 0)) word_;
};

}  // namespace symheap::core

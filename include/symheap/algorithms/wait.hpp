// Waits and tests on the caller's own symmetric memory. They poll with relaxed loads, and acquire
// once when the condition holds; that pairs with the writer's fence, quiet or signal.
#pragma once

#include <symheap/base/constants.h>

#include <cstdint>
#include <symheap/algorithms/call.hpp>

namespace symheap::core {

SYMHEAP_INLINE bool is_comparison(int cmp) { return cmp >= SHMEM_CMP_LT && cmp <= SHMEM_CMP_GE; }

template <class C>
SYMHEAP_INLINE void check_comparison(const C& call, int cmp) {
  if (SYMHEAP_UNLIKELY(!is_comparison(cmp))) {
    call.fabric.fail({FaultKind::kComparison, "cmp", cmp});
  }
}

template <class T>
SYMHEAP_INLINE bool satisfies(T value, int cmp, T target) {
  return (value < target && (cmp & SHMEM_CMP_LT) != 0) ||
         (value == target && (cmp & SHMEM_CMP_EQ) != 0) ||
         (value > target && (cmp & SHMEM_CMP_GT) != 0);
}

template <class T, class C, class Remote>
SYMHEAP_INLINE T peek(const C& call, const Remote& word) {
  return bit_cast<T>(call.fabric.template load<Bits<sizeof(T)>>(word));
}

enum class Patience { kTest, kWait };

// Repeats `look` until it succeeds, or for a test tries it once.
template <class C, class Look, class Why>
SYMHEAP_INLINE bool watch(const C& call, Patience patience, const Look& look, const Why& goal) {
  if (patience == Patience::kWait) {
    call.fabric.wait(look, goal);
  } else if (!look()) {
    call.fabric.polled();
    return false;
  }
  call.fabric.acquire();
  return true;
}

// Returns the value that ended the wait.
template <class C, class T>
SYMHEAP_INLINE T wait_until(const C& call, const char* argument, const T* ivar, int cmp, T target) {
  const auto word = call.own_word(argument, ivar);
  check_comparison(call, cmp);
  return call.once([&] {
    T seen{};
    watch(
        call, Patience::kWait, [&] { return satisfies(seen = peek<T>(call, word), cmp, target); },
        [&] { return Goal::of(Goal::kWord, ivar, cmp, target); });
    return seen;
  });
}

template <class C, class T>
SYMHEAP_INLINE int test(const C& call, const T* ivar, int cmp, T target) {
  const auto word = call.own_word("ivar", ivar);
  check_comparison(call, cmp);
  return call.once([&] {
    return watch(
               call, Patience::kTest, [&] { return satisfies(peek<T>(call, word), cmp, target); },
               [] { return Goal{}; })
               ? 1
               : 0;
  });
}

template <class C>
SYMHEAP_INLINE std::uint64_t signal_fetch(const C& call, const std::uint64_t* sig_addr) {
  const auto word = call.own_word("sig_addr", sig_addr);
  return call.once([&] {
    call.fabric.polled();
    const auto seen = peek<std::uint64_t>(call, word);
    call.fabric.acquire();
    return seen;
  });
}

// The arguments of the routines that watch many words. `target` serves if `targets` is null.
template <class T>
struct WaitSet {
  const T* ivars;
  std::size_t nelems;
  const int* status;
  int cmp;
  T target;
  const T* targets;

  [[nodiscard]] SYMHEAP_INLINE bool includes(std::size_t i) const {
    return status == nullptr || status[i] == 0;
  }

  // Checks the set, and translates it.
  template <class C>
  [[nodiscard]] SYMHEAP_INLINE auto words(const C& call) const {
    const auto& fabric = call.fabric;
    if (nelems == 0) return decltype(fabric.heap(ivars, 0)){};
    check_comparison(call, cmp);
    const Word first{"ivars", ivars, sizeof(T)};
    if (SYMHEAP_UNLIKELY(!first.aligned())) fabric.fail(first.fault());
    return fabric.locate(Extent{"ivars", ivars, nelems, sizeof(T)}, fabric.my_pe());
  }

  // Calls `visit(i, holds)` for the included words from `first` to `last`, until it returns true.
  template <class C, class Words, class Visit>
  SYMHEAP_INLINE bool scan(const C& call, const Words& words, std::size_t first, std::size_t last,
                           const Visit& visit) const {
    constexpr unsigned kAtOnce = decltype(call.fabric)::kWordsAtOnce;
    constexpr bool kIsUnrolled = kAtOnce <= 8;
    bool is_done = false;
    SYMHEAP_NO_UNROLL
    for (unsigned count = 0; !is_done && first < last; first += count) {
      Bits<sizeof(T)> seen[kAtOnce];
      count = call.fabric.load_words(
          seen, words, first,
          last - first < kAtOnce ? static_cast<unsigned>(last - first) : kAtOnce);
      SYMHEAP_UNROLL
      for (unsigned k = 0; k < (kIsUnrolled ? kAtOnce : count); ++k) {
        if (!is_done && k < count && includes(first + k))
          is_done = visit(first + k, satisfies(bit_cast<T>(seen[k]), cmp, target_of(first + k)));
      }
    }
    return is_done;
  }

  [[nodiscard]] SYMHEAP_INLINE T target_of(std::size_t i) const {
    return targets == nullptr ? target : targets[i];
  }

  [[nodiscard]] SYMHEAP_INLINE Goal goal(Goal::Kind kind, std::size_t i) const {
    return Goal::of(kind, ivars + i, cmp, target_of(i));
  }
};

template <class T>
SYMHEAP_INLINE WaitSet<T> wait_set(const T* ivars, std::size_t nelems, const int* status, int cmp,
                                   T target) {
  return {ivars, nelems, status, cmp, target, nullptr};
}

template <class T>
SYMHEAP_INLINE WaitSet<T> wait_set(const T* ivars, std::size_t nelems, const int* status, int cmp,
                                   const T* targets) {
  return {ivars, nelems, status, cmp, T{}, targets};
}

template <class C, class T>
SYMHEAP_INLINE int watch_all(const C& call, Patience patience, const WaitSet<T>& set) {
  const auto words = set.words(call);
  const auto watch_range = [&](std::size_t next, std::size_t last) SYMHEAP_INLINED {
    return watch(
        call, patience,
        [&] {
          return !set.scan(call, words, next, last, [&](std::size_t i, bool holds) {
            next = i;
            return !holds;
          });
        },
        [&] { return set.goal(Goal::kWord, next); });
  };
  constexpr std::size_t kEach = decltype(C::fabric)::kWordsAtOnce;
  if (patience == Patience::kTest || std::is_same_v<decltype(C::group), Thread> ||
      set.nelems <= 2 * kEach)
    return call.once([&] { return watch_range(0, set.nelems) ? 1 : 0; });

  // Members take turns with as many words as each loads at once.
  call.group.sync();
  SYMHEAP_NO_UNROLL
  for (std::size_t first = call.group.rank() * kEach; first < set.nelems;
       first += call.group.size() * kEach)
    watch_range(first, set.nelems - first < kEach ? set.nelems : first + kEach);
  call.group.sync();
  return 1;
}

// Starts somewhere else each time, so that every satisfied word is returned in the end.
template <class C, class T>
SYMHEAP_INLINE std::size_t watch_any(const C& call, Patience patience, const WaitSet<T>& set) {
  const auto words = set.words(call);
  return call.once([&] {
    std::size_t found = ~std::size_t{0};
    const std::size_t start = set.nelems == 0 ? 0 : call.fabric.arbitrary() % set.nelems;
    watch(
        call, patience,
        [&] {
          bool empty = true;
          SYMHEAP_NO_UNROLL
          for (int wrapped = 0; wrapped < 2; ++wrapped) {
            const auto visit = [&](std::size_t i, bool holds) {
              empty = false;
              if (holds) found = i;
              return holds;
            };
            if (set.scan(call, words, wrapped == 0 ? start : 0, wrapped == 0 ? set.nelems : start,
                         visit))
              return true;
          }
          return empty;
        },
        [&] { return set.goal(Goal::kAnyWord, 0); });
    return found;
  });
}

template <class C, class T>
SYMHEAP_INLINE std::size_t watch_some(const C& call, Patience patience, const WaitSet<T>& set,
                                      std::size_t* indices) {
  const auto words = set.words(call);
  if (indices == nullptr && set.nelems != 0)
    call.fabric.fail({FaultKind::kNullBuffer, "indices", 0, set.nelems});
  return call.once([&] {
    std::size_t found = 0;
    watch(
        call, patience,
        [&] {
          bool empty = true;
          set.scan(call, words, 0, set.nelems, [&](std::size_t i, bool holds) {
            empty = false;
            if (holds) indices[found++] = i;
            return false;
          });
          return empty || found != 0;
        },
        [&] { return set.goal(Goal::kAnyWord, 0); });
    return found;
  });
}

}  // namespace symheap::core

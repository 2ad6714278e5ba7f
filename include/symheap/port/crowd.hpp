// A crowd is those lanes of a wave that happen to want the same thing at the same moment, so that
// one of them can ask for all. Unlike a group, it needs no promise from the caller.
#pragma once

#include <cstdint>
#include <symheap/port/group.hpp>

namespace symheap::core {

SYMHEAP_INLINE unsigned count_ones(std::uint64_t bits) {
#if defined(SYMHEAP_NVIDIA_PASS)
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

// `bits` is not zero.
SYMHEAP_INLINE unsigned lowest_one(std::uint64_t bits) {
#if defined(SYMHEAP_NVIDIA_PASS)
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}

SYMHEAP_INLINE unsigned highest_one(std::uint64_t bits) {
#if defined(SYMHEAP_NVIDIA_PASS)
  return 63 - __clzll(static_cast<long long>(bits));
#else
  return 63 - __builtin_clzll(bits);
#endif
}

// On a CPU every thread is a crowd of its own.
struct LoneThread : Thread {
  static LoneThread wanting(std::uint64_t /*key*/) { return {}; }

  // Differs between threads, as a rule.
  static std::uint32_t number() {
    static thread_local char anchor = 0;
    return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(&anchor) >> 12);
  }
};

#if defined(SYMHEAP_GPU_COMPILER)

struct Crowd {
  std::uint64_t lanes;

  SYMHEAP_DEVICE_INLINE static unsigned lane() { return Lanes::lane(); }

  SYMHEAP_DEVICE_INLINE static Crowd present() {
#if defined(__HIP__)
    return {__ballot(1)};
#else
    return {__activemask()};
#endif
  }

  SYMHEAP_DEVICE_INLINE static Crowd wanting(std::uint64_t key) {
#if defined(__HIP__)
    // Every lane runs every turn, so that the votes see them all.
    std::uint64_t mine = 0;
    for (std::uint64_t left = __ballot(1); left != 0;) {
      const std::uint64_t theirs = Crowd{left}.from_first(key);
      const std::uint64_t same = __ballot(key == theirs);
      if (key == theirs) mine = same;
      left &= ~same;
    }
    return {mine};
#else
    return {__match_any_sync(__activemask(), key)};
#endif
  }

  SYMHEAP_DEVICE_INLINE static std::uint32_t number() {
    return (Lanes::block_in_grid() * Lanes::threads_in_block() + Lanes::thread_in_block()) /
           Lanes::kLanes;
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE unsigned size() const { return count_ones(lanes); }
  [[nodiscard]] SYMHEAP_DEVICE_INLINE unsigned rank() const {
    return count_ones(lanes & ((std::uint64_t{1} << lane()) - 1));
  }

  // Hands member 0's value to all, and orders its earlier accesses before their later ones.
  [[nodiscard]] SYMHEAP_DEVICE_INLINE std::uint64_t broadcast(std::uint64_t bits) const {
#if defined(__HIP__)
    Wave::sync();
#else
    __syncwarp(static_cast<unsigned>(lanes));
#endif
    return from_first(bits);
  }

 private:
  [[nodiscard]] SYMHEAP_DEVICE_INLINE std::uint64_t from_first(std::uint64_t bits) const {
    const unsigned first = lowest_one(lanes);
#if defined(__HIP__)
    return std::uint64_t{Lanes::word_of_lane(static_cast<std::uint32_t>(bits >> 32), first)} << 32 |
           Lanes::word_of_lane(static_cast<std::uint32_t>(bits), first);
#else
    return __shfl_sync(static_cast<unsigned>(lanes), bits, static_cast<int>(first));
#endif
  }
};

// Adds one for each calling lane, and returns its own earlier count. An AMD wave's are consecutive.
// NVIDIA's lanes do not meet for it: on an H100, lanes that did were seen never to go on, while
// others of their warp waited for later tickets.
SYMHEAP_DEVICE_INLINE std::uint64_t take_ticket(std::uint64_t* count) {
#if defined(__HIP__)
  const Crowd crowd = Crowd::present();
  const std::uint64_t first =
      crowd.rank() == 0 ? apply_atomic(AtomicOp::kAdd, count, crowd.size()) : 0;
  return crowd.broadcast(first) + crowd.rank();
#else
  return apply_atomic(AtomicOp::kAdd, count, 1);
#endif
}

#endif

}  // namespace symheap::core

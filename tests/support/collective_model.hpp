// A seeded series of collectives, and what each must leave in dest. The fake fabric, the host,
// kernels and streams all run the same series.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <symheap/port/compiler.hpp>

namespace symheap::test {

enum class Kind : std::uint8_t {
  kSum,
  kSumInPlace,
  kExscan,
  kBroadcast,
  kFcollect,
  kAlltoall,
  kCollect
};

// One call, on arrays of 32-bit words. Dest lies between two guards.
struct Round {
  static constexpr std::uint32_t kGuard = 0xdeadbeef;
  static constexpr std::size_t kGuardWords = 8;

  Kind kind;
  unsigned number;
  std::size_t count;
  std::size_t offset;  // Of both arrays, to vary their alignment.
  int members;
  int root;
  int slow_member;
  std::size_t skew = 0;  // The source's further offset.

  static SYMHEAP_INLINE std::uint32_t mix(std::uint64_t value) {
    value = (value + 1) * 0x9e3779b97f4a7c15;
    return static_cast<std::uint32_t>((value ^ value >> 29) * 0xbf58476d1ce4e5b9 >> 32);
  }

  // Counts are spread over every power of two up to `most`.
  static SYMHEAP_INLINE Round draw(unsigned number, int members, std::size_t most) {
    const std::size_t limit = (most >> mix(8 * number + 1) % 12) + 1;
    return {static_cast<Kind>(mix(8 * number) % 7),
            number,
            1 + mix(8 * number + 2) % (limit < most ? limit : most),
            mix(8 * number + 3) % 2 * (mix(8 * number + 4) % 4),
            members,
            static_cast<int>(mix(8 * number + 5) % members),
            static_cast<int>(mix(8 * number + 6) % (4 * members)),
            mix(8 * number + 7) % 2 * (mix(8 * number + 7) / 2 % 4)};
  }

  static SYMHEAP_INLINE std::size_t capacity(int members, std::size_t most) {
    return (most * members + 2 * kGuardWords + 7) / 4 * 4;
  }

  [[nodiscard]] SYMHEAP_INLINE std::size_t count_of(int member) const {
    return kind == Kind::kCollect ? mix(number + 77 * member) % (count + 1) : count;
  }
  [[nodiscard]] SYMHEAP_INLINE std::size_t source_words() const {
    return skew + (kind == Kind::kAlltoall ? count * members : count);
  }
  [[nodiscard]] SYMHEAP_INLINE std::size_t dest_words() const {
    return (kind >= Kind::kFcollect ? count * members : count) + 2 * kGuardWords;
  }

  [[nodiscard]] SYMHEAP_INLINE std::uint32_t source(int member, std::size_t i) const {
    return mix((std::uint64_t{number} * 64 + member) << 24 | i);
  }

  // `i` counts from the start of the first guard.
  [[nodiscard]] SYMHEAP_INLINE std::uint32_t before(int rank, std::size_t i) const {
    return kind == Kind::kSumInPlace && i - kGuardWords < count ? source(rank, i - kGuardWords)
                                                                : kGuard;
  }

  [[nodiscard]] SYMHEAP_INLINE std::uint32_t after(int rank, std::size_t i) const {
    i -= kGuardWords;
    if (kind >= Kind::kFcollect) {
      for (int member = 0; member < members; i -= count_of(member++)) {
        if (i < count_of(member))
          return source(member, kind == Kind::kAlltoall ? rank * count + i : i);
        if (i >> 32 != 0) break;
      }
      return kGuard;
    }
    if (i >= count) return kGuard;
    if (kind == Kind::kBroadcast) return source(root, i);
    std::uint32_t sum = 0;
    for (int member = 0; member < (kind == Kind::kExscan ? rank : members); ++member)
      sum += source(member, i);
    return sum;
  }

  // `api` has the six routines, without a team.
#if defined(__CUDACC__)
#pragma nv_exec_check_disable
#endif
  template <class Api>
  SYMHEAP_INLINE void call(const Api& api, int rank, std::uint32_t* guarded,
                           const std::uint32_t* from) const {
    std::uint32_t* dest = guarded + kGuardWords;
    const std::size_t bytes = count_of(rank) * sizeof *dest;
    from += skew;
    switch (kind) {
      case Kind::kSum:
      case Kind::kSumInPlace: return api.sum(dest, kind == Kind::kSum ? from : dest, count);
      case Kind::kExscan: return api.exscan(dest, from, count);
      case Kind::kBroadcast: return api.broadcast(dest, from, bytes, root);
      case Kind::kFcollect: return api.fcollect(dest, from, bytes);
      case Kind::kAlltoall: return api.alltoall(dest, from, bytes);
      case Kind::kCollect: return api.collect(dest, from, bytes);
    }
  }

  // Each member of a group prepares and checks a share, and returns how many words are wrong.
  SYMHEAP_INLINE void prepare(int rank, std::uint32_t* guarded, std::uint32_t* from, unsigned first,
                              unsigned step) const {
    for (std::size_t i = first; i < source_words(); i += step) from[i] = source(rank, i - skew);
    for (std::size_t i = first; i < dest_words(); i += step) guarded[i] = before(rank, i);
  }

  [[nodiscard]] SYMHEAP_INLINE int wrong(int rank, const std::uint32_t* guarded, unsigned first,
                                         unsigned step) const {
    int errors = 0;
    for (std::size_t i = first; i < dest_words(); i += step)
      errors += guarded[i] != after(rank, i) ? 1 : 0;
    return errors;
  }
};

// The six routines under the names that `prefix` and `suffix` give, with `...` as last arguments.
#define SYMHEAP_TEST_COLLECTIVES(qualifier, prefix, suffix, ...)                         \
  qualifier void sum(uint32_t* dest, const uint32_t* from, size_t count) const {         \
    prefix##uint32_sum_reduce##suffix(team, dest, from, count __VA_ARGS__);              \
  }                                                                                      \
  qualifier void exscan(uint32_t* dest, const uint32_t* from, size_t count) const {      \
    prefix##uint32_sum_exscan##suffix(team, dest, from, count __VA_ARGS__);              \
  }                                                                                      \
  qualifier void broadcast(void* dest, const void* from, size_t bytes, int root) const { \
    prefix##broadcastmem##suffix(team, dest, from, bytes, root __VA_ARGS__);             \
  }                                                                                      \
  qualifier void fcollect(void* dest, const void* from, size_t bytes) const {            \
    prefix##fcollectmem##suffix(team, dest, from, bytes __VA_ARGS__);                    \
  }                                                                                      \
  qualifier void alltoall(void* dest, const void* from, size_t bytes) const {            \
    prefix##alltoallmem##suffix(team, dest, from, bytes __VA_ARGS__);                    \
  }                                                                                      \
  qualifier void collect(void* dest, const void* from, size_t bytes) const {             \
    prefix##collectmem##suffix(team, dest, from, bytes __VA_ARGS__);                     \
  }                                                                                      \
  shmem_team_t team

}  // namespace symheap::test

// The operations of the sweep, and what each is called with.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "library.hpp"

namespace bench {

enum class Op : std::uint8_t {
  kPut,
  kGet,
  kPutSignal,
  kRoundTrip,
  kStridedPut,
  kStridedGet,
  kPutWord,
  kPutWordAndQuiet,
  kPutWordAndFence,
  kGetWord,
  kFetch,
  kAdd,
  kXor,
  kFetchAdd,
  kSwap,
  kCompareSwap,
  kSignalAdd,
  kTest,
  kWait,
  kWaitAll,
  kTestAny,
  kWaitSome,
  kLock,
  kBarrier,
  kTeamSync,
  kBroadcast,
  kFcollect,
  kCollect,
  kAlltoall,
  kAlltoallv,
  kAlltoalls,
  kSum,
  kMax,
  kReduceScatter,
  kScan,
};

enum class Family : std::uint8_t {
  kCopy,  // In this and the next three, the first PE calls and the others idle.
  kWord,
  kWait,
  kWaitSet,
  kMeeting,
  kCollective,
};

struct Operation {
  Op op;
  const char* name;
  Family family;
  unsigned element;
};

inline constexpr std::array<Operation, 35> kOperations{{
    {Op::kPut, "put", Family::kCopy, 1},
    {Op::kGet, "get", Family::kCopy, 1},
    {Op::kPutSignal, "put with signal", Family::kCopy, 1},
    {Op::kRoundTrip, "round trip", Family::kCopy, 1},
    {Op::kStridedPut, "strided put", Family::kCopy, 4},
    {Op::kStridedGet, "strided get", Family::kCopy, 4},
    {Op::kPutWord, "word put", Family::kWord, 8},
    {Op::kPutWordAndQuiet, "word put + quiet", Family::kWord, 8},
    {Op::kPutWordAndFence, "word put + fence", Family::kWord, 8},
    {Op::kGetWord, "word get", Family::kWord, 8},
    {Op::kFetch, "atomic fetch", Family::kWord, 8},
    {Op::kAdd, "atomic add", Family::kWord, 8},
    {Op::kXor, "atomic xor", Family::kWord, 8},
    {Op::kFetchAdd, "atomic fetch-add", Family::kWord, 8},
    {Op::kSwap, "atomic swap", Family::kWord, 8},
    {Op::kCompareSwap, "atomic compare-swap", Family::kWord, 8},
    {Op::kSignalAdd, "signal add", Family::kWord, 8},
    {Op::kTest, "test", Family::kWait, 8},
    {Op::kWait, "wait", Family::kWait, 8},
    {Op::kWaitAll, "wait for all", Family::kWaitSet, 8},
    {Op::kTestAny, "test for any", Family::kWaitSet, 8},
    {Op::kWaitSome, "wait for some", Family::kWaitSet, 8},
    {Op::kLock, "lock + unlock", Family::kMeeting, 8},
    {Op::kBarrier, "barrier", Family::kMeeting, 8},
    {Op::kTeamSync, "team sync", Family::kMeeting, 8},
    {Op::kBroadcast, "broadcast", Family::kCollective, 4},
    {Op::kFcollect, "fcollect", Family::kCollective, 4},
    {Op::kCollect, "collect", Family::kCollective, 4},
    {Op::kAlltoall, "alltoall", Family::kCollective, 4},
    {Op::kAlltoallv, "alltoallv", Family::kCollective, 4},
    {Op::kAlltoalls, "strided alltoall", Family::kCollective, 4},
    {Op::kSum, "float sum", Family::kCollective, 4},
    {Op::kMax, "long max", Family::kCollective, 8},
    {Op::kReduceScatter, "reduce-scatter", Family::kCollective, 4},
    {Op::kScan, "scan", Family::kCollective, 4},
}};

inline constexpr int kDestStride = 2;
inline constexpr int kSourceStride = 3;
inline constexpr long kOperand = 3;
inline constexpr long kNever = -7;  // No word ever holds it.

// Symmetric words that calls need besides their buffers.
struct Words {
  alignas(256) std::uint64_t signal;
  alignas(256) std::uint64_t round;
  alignas(256) long lock;
  alignas(256) long fetched;  // By the last call.
};

struct Arguments {
  char* dest;
  const char* source;
  std::size_t bytes;  // From each PE, or for each.
  int me;
  int pe;
  Words* words;
  std::size_t* send_counts;
  std::size_t* recv_counts;
  std::uint64_t round;
  Team world;
  Team split;
  Context context;
  long fetched = 0;

  template <class T>
  [[nodiscard]] BENCH_ANYWHERE T* to() const {
    return reinterpret_cast<T*>(dest);
  }
  template <class T>
  [[nodiscard]] BENCH_ANYWHERE T* from() const {
    return reinterpret_cast<T*>(const_cast<char*>(source));
  }
};

// Calls move on through the buffers. Callers take neighbouring places.
struct Walk {
  std::size_t start;
  std::size_t pitch;
  std::size_t window;
  int repeats;
};

}  // namespace bench

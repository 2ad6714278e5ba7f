// Each operation, spelled once for every interface. One that an interface lacks drops out.
// The includer defines BENCH_WHERE as __device__, or as nothing.
#pragma once

#include <type_traits>
#include <utility>

#include "sweep.hpp"

namespace bench {

template <Op kOp>
using Tag = std::integral_constant<Op, kOp>;

#define BENCH_OP(op, ...)                                                            \
  template <class A>                                                                 \
  BENCH_WHERE static auto make(Tag<Op::op>, A& a) -> decltype(void((__VA_ARGS__))) { \
    static_cast<void>((__VA_ARGS__));                                                \
  }

#define BENCH_SEND(CALL, word, value, op) \
  CALL(putmem_signal, a.dest, a.source, a.bytes, &a.words->word, value, SHMEM_CONSTANT(op), a.pe)

// CALL(name, ...) spells a call; the caller also has quiet(), fence(), barrier() and await(a).
#define BENCH_OPERATIONS(CALL)                                                                     \
  BENCH_OP(kPut, CALL(putmem, a.dest, a.source, a.bytes, a.pe))                                    \
  BENCH_OP(kGet, CALL(getmem, a.dest, a.source, a.bytes, a.pe))                                    \
  BENCH_OP(kPutSignal, BENCH_SEND(CALL, signal, 1, SIGNAL_SET))                                    \
  BENCH_OP(kRoundTrip, a.me == 1 ? await(a) : void(),                                              \
           BENCH_SEND(CALL, round, a.round, SIGNAL_SET), a.me == 0 ? await(a) : void())            \
  BENCH_OP(kStridedPut, CALL(float_iput, TO(float), FROM(float), kDestStride, kSourceStride,       \
                             a.bytes / 4, a.pe))                                                   \
  BENCH_OP(kStridedGet, CALL(float_iget, TO(float), FROM(float), kDestStride, kSourceStride,       \
                             a.bytes / 4, a.pe))                                                   \
  BENCH_OP(kPutWord, CALL(long_p, TO(long), kOperand, a.pe))                                       \
  BENCH_OP(kPutWordAndQuiet, CALL(long_p, TO(long), kOperand, a.pe), quiet())                      \
  BENCH_OP(kPutWordAndFence, CALL(long_p, TO(long), kOperand, a.pe), fence())                      \
  BENCH_OP(kGetWord, a.fetched = CALL(long_g, TO(long), a.pe))                                     \
  BENCH_OP(kFetch, a.fetched = CALL(long_atomic_fetch, TO(long), a.pe))                            \
  BENCH_OP(kAdd, CALL(long_atomic_add, TO(long), kOperand, a.pe))                                  \
  BENCH_OP(kXor, CALL(ulong_atomic_xor, TO(unsigned long), kOperand, a.pe))                        \
  BENCH_OP(kFetchAdd, a.fetched = CALL(long_atomic_fetch_add, TO(long), kOperand, a.pe))           \
  BENCH_OP(kSwap, a.fetched = CALL(longlong_atomic_swap, TO(long long), kOperand, a.pe))           \
  BENCH_OP(kCompareSwap,                                                                           \
           a.fetched = CALL(long_atomic_compare_swap, TO(long), kOperand, kOperand, a.pe))         \
  BENCH_OP(kSignalAdd, CALL(signal_add, TO(std::uint64_t), kOperand, a.pe))                        \
  BENCH_OP(kTest, a.fetched = CALL(long_test, FROM(long), SHMEM_CONSTANT(CMP_NE), kNever))         \
  BENCH_OP(kWait, CALL(long_wait_until, FROM(long), SHMEM_CONSTANT(CMP_NE), kNever))               \
  BENCH_OP(kWaitAll, CALL(long_wait_until_all, FROM(long), a.bytes / 8, nullptr,                   \
                          SHMEM_CONSTANT(CMP_NE), kNever))                                         \
  BENCH_OP(kTestAny, a.fetched = static_cast<long>(CALL(long_test_any, FROM(long), a.bytes / 8,    \
                                                        nullptr, SHMEM_CONSTANT(CMP_EQ), kNever))) \
  BENCH_OP(kWaitSome, a.fetched = static_cast<long>(CALL(long_wait_until_some, FROM(long),         \
                                                         a.bytes / 8, TO(std::size_t), nullptr,    \
                                                         SHMEM_CONSTANT(CMP_NE), kNever)))         \
  BENCH_OP(kBarrier, static_cast<void>(a), barrier())                                              \
  BENCH_OP(kTeamSync, CALL(team_sync, a.split))                                                    \
  BENCH_OP(kBroadcast, CALL(float_broadcast, a.world, TO(float), FROM(float), a.bytes / 4, 0))     \
  BENCH_OP(kFcollect, CALL(float_fcollect, a.world, TO(float), FROM(float), a.bytes / 4))          \
  BENCH_OP(kCollect, CALL(float_collect, a.world, TO(float), FROM(float), a.bytes / 4))            \
  BENCH_OP(kAlltoall, CALL(float_alltoall, a.world, TO(float), FROM(float), a.bytes / 4))          \
  BENCH_OP(kAlltoallv, CALL(float_alltoallv, a.world, TO(float), a.recv_counts, FROM(float),       \
                            a.send_counts, a.bytes / 4))                                           \
  BENCH_OP(kAlltoalls, CALL(float_alltoalls, a.world, TO(float), FROM(float), kDestStride,         \
                            kSourceStride, a.bytes / 4))                                           \
  BENCH_OP(kSum, CALL(float_sum_reduce, a.world, TO(float), FROM(float), a.bytes / 4))             \
  BENCH_OP(kMax, CALL(long_max_reduce, a.world, TO(long), FROM(long), a.bytes / 8))                \
  BENCH_OP(kReduceScatter,                                                                         \
           CALL(float_sum_reducescatter, a.world, TO(float), FROM(float), a.bytes / 4))            \
  BENCH_OP(kScan, CALL(float_sum_inscan, a.world, TO(float), FROM(float), a.bytes / 4))

#define TO(type) a.template to<type>()
#define FROM(type) a.template from<type>()

// A host thread, or one thread of a kernel.
struct Alone {
  BENCH_WHERE static void quiet() { SHMEM(quiet)(); }
  BENCH_WHERE static void fence() { SHMEM(fence)(); }
  BENCH_WHERE static void barrier() { SHMEM(barrier_all)(); }
  template <class A>
  BENCH_WHERE static void await(const A& a) {
    SHMEM(signal_wait_until)(&a.words->round, SHMEM_CONSTANT(CMP_GE), a.round);
  }
};

#define BENCH_PLAIN(name, ...) SHMEM(name)(__VA_ARGS__)
#define BENCH_ON_CONTEXT(name, ...) shmem_ctx_##name(a.context, __VA_ARGS__)

#if defined(BENCH_SYMHEAP)
// The typed C++ interface.
template <class By>
struct Typed {
  template <class T>
  BENCH_WHERE static symheap::View<T> view(T* data, const Arguments& a) {
    return {data, a.bytes / sizeof(T)};
  }
  BENCH_OP(kPut, symheap::put(view(a.dest, a), view(FROM(char), a), a.pe, By{}))
  BENCH_OP(kGet, symheap::get(view(a.dest, a), view(FROM(char), a), a.pe, By{}))
  BENCH_OP(kTeamSync, symheap::barrier(a.split, By{}))
  BENCH_OP(kSum, symheap::reduce(a.world, view(TO(float), a), view(FROM(float), a), By{}))
};
#endif

// Each fetch decides the next call's address. Returns the last.
template <class Caller, Op kOp>
BENCH_WHERE long repeat(const Arguments& first, const Walk& walk, std::size_t caller = 0,
                        std::size_t callers = 1) {
  Arguments a = first;
  a.fetched = 0;
  std::size_t at = walk.start + caller * walk.pitch;
  BENCH_NO_UNROLL
  for (int i = 0; i < walk.repeats; ++i, ++a.round) {
    const std::size_t place = at + (a.fetched == kNever ? 8 : 0);
    a.dest = first.dest + place;
    a.source = first.source + place;
    Caller::make(Tag<kOp>{}, a);
    at += callers * walk.pitch;
    if (at >= walk.window) at -= walk.window;
  }
  return a.fetched;
}

template <class Caller, Op kOp, class = void>
inline constexpr bool kHas = false;
template <class Caller, Op kOp>
inline constexpr bool
    kHas<Caller, kOp, decltype(Caller::make(Tag<kOp>{}, std::declval<Arguments&>()))> = true;

// `Maker::of<Caller, Op>(extras...)` gives the Runner of one operation.
template <class Maker, class Caller, std::size_t kIndex = 0, class... Extras>
Runners runners_of(const Extras&... extras) {
  if constexpr (kIndex == kOperations.size()) {
    return {};
  } else {
    constexpr Op kOp = kOperations[kIndex].op;
    Runners runners = runners_of<Maker, Caller, kIndex + 1>(extras...);
    if constexpr (kHas<Caller, kOp> && Maker::serves(kOp))
      runners[kOp] = Maker::template of<Caller, kOp>(extras...);
    return runners;
  }
}

}  // namespace bench

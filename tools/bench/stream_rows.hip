// The sweep's interface on the default stream.
#include "gpu.hpp"

#define BENCH_WHERE
#include "callers.hpp"

namespace bench {
namespace {

#define BENCH_STREAM(name, ...) SHMEM_STREAM(name)(__VA_ARGS__, nullptr)

struct ByStream {
  static void quiet() { SHMEM_STREAM(quiet)(nullptr); }
  static void fence() {}  // The stream's order is one.
  static void barrier() { SHMEM_STREAM(barrier_all)(nullptr); }
  static void await(const Arguments& a) {
    BENCH_STREAM(signal_wait_until, &a.words->round, SHMEM_CONSTANT(CMP_GE), a.round);
  }
  BENCH_OPERATIONS(BENCH_STREAM)
};

struct OnStream {
  static constexpr bool serves(Op op) {
    return op != Op::kPutWordAndFence && op != Op::kGetWord && op != Op::kWaitAll;
  }

  template <class Caller, Op kOp>
  static Runner of() {
    return [](const Arguments& a, const Walk& walk) {
      check(hipMemset(&a.words->fetched, 0, sizeof(long)));
      return gpu_seconds_of(
          [&] {
            repeat<Caller, kOp>(a, walk);
            if (kOp < Op::kTest) Caller::quiet();
          },
          kOp >= Op::kBarrier);
    };
  }
};

}  // namespace

void run_stream_rows(Sweep& sweep) {
  sweep.run({"stream", "stream", sweep.buffers(), runners_of<OnStream, ByStream>(), SIZE_MAX,
             kLargestComparedCollective});
}

}  // namespace bench

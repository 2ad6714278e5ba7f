#include "kernel_rows.hpp"

namespace bench {
namespace {

struct OneThread {
  __device__ static unsigned size() { return 1; }
  __device__ static bool leads() { return true; }
  __device__ static void sync() {}
};

struct ByThread : Alone {
  BENCH_OPERATIONS(BENCH_PLAIN)
};

#if defined(BENCH_SYMHEAP)
struct ByThreadWithContext : Alone {
  BENCH_OP(kPut, BENCH_ON_CONTEXT(putmem, a.dest, a.source, a.bytes, a.pe))
  BENCH_OP(kPutWord, BENCH_ON_CONTEXT(long_p, TO(long), kOperand, a.pe))
  BENCH_OP(kGetWord, a.fetched = BENCH_ON_CONTEXT(long_g, TO(long), a.pe))
};
#endif

}  // namespace

void run_thread_rows(Sweep& sweep) {
  run_in_kernels<OneThread, ByThread>(sweep, "thread", 1, 1, 1);
  run_in_kernels<OneThread, ByThread>(sweep, "32768 threads", 128, 256, 1);
#if defined(BENCH_SYMHEAP)
  run_in_kernels<OneThread, ByThreadWithContext>(sweep, "thread, context", 1, 1, 1);
#endif
}

}  // namespace bench

// Kernels that each make one call, with arguments that the compiler cannot see. The tests read
// their register counts and their AMD assembly; they are never launched.
#include <shmemx.h>

struct Arguments {
  long* dest;
  long* source;
  size_t nelems;
  uint64_t* flag;
  int op;
  int pe;
};

#define ONE_CALL(name, ...) \
  extern "C" __global__ void call_##name([[maybe_unused]] Arguments a) { name(__VA_ARGS__); }
#define AT_EVERY_SCOPE(name, ...)             \
  ONE_CALL(shmem_##name, __VA_ARGS__)         \
  ONE_CALL(shmemx_##name##_wave, __VA_ARGS__) \
  ONE_CALL(shmemx_##name##_block, __VA_ARGS__)

AT_EVERY_SCOPE(putmem, a.dest, a.source, a.nelems, a.pe)
AT_EVERY_SCOPE(getmem, a.dest, a.source, a.nelems, a.pe)
AT_EVERY_SCOPE(long_put, a.dest, a.source, a.nelems, a.pe)
AT_EVERY_SCOPE(long_get, a.dest, a.source, a.nelems, a.pe)
AT_EVERY_SCOPE(long_p, a.dest, 1, a.pe)
AT_EVERY_SCOPE(long_g, a.source, a.pe)
AT_EVERY_SCOPE(putmem_signal, a.dest, a.source, a.nelems, a.flag, 1, a.op, a.pe)
AT_EVERY_SCOPE(signal_wait_until, a.flag, a.op, 1)
AT_EVERY_SCOPE(long_test, a.dest, a.op, 1)
AT_EVERY_SCOPE(fence, )
AT_EVERY_SCOPE(quiet, )
AT_EVERY_SCOPE(barrier_all, )

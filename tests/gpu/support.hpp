// Helpers for tests with kernels.
#pragma once

#include "gpu/runtime.hpp"

namespace symheap::test {

// The three scopes behind one set of names, so that one kernel tests them all.
#define SYMHEAP_TEST_SCOPE(Name, Members, prefix, suffix)                      \
  struct Name : Members {                                                      \
    SYMHEAP_TEST_FORWARD(putmem, prefix##putmem##suffix)                       \
    SYMHEAP_TEST_FORWARD(putmem_nbi, prefix##putmem_nbi##suffix)               \
    SYMHEAP_TEST_FORWARD(getmem, prefix##getmem##suffix)                       \
    SYMHEAP_TEST_FORWARD(p, prefix##p##suffix)                                 \
    SYMHEAP_TEST_FORWARD(put_signal, prefix##put_signal##suffix)               \
    SYMHEAP_TEST_FORWARD(signal_wait_until, prefix##signal_wait_until##suffix) \
    SYMHEAP_TEST_FORWARD(barrier_all, prefix##barrier_all##suffix)             \
  }
#define SYMHEAP_TEST_FORWARD(name, routine)             \
  template <class... Arguments>                         \
  __device__ static auto name(Arguments... arguments) { \
    return routine(arguments...);                       \
  }

SYMHEAP_TEST_SCOPE(ByThread, core::Thread, shmem_, );
SYMHEAP_TEST_SCOPE(ByWave, core::Wave, shmemx_, _wave);
SYMHEAP_TEST_SCOPE(ByBlock, core::Block, shmemx_, _block);

}  // namespace symheap::test

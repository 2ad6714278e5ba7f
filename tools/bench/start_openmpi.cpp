#include <algorithm>

#include "harness.hpp"
#include "library.hpp"

namespace bench {

const char* const kLibraryName = "Open MPI's OpenSHMEM";

namespace {

constexpr std::size_t kSyncArrays = 4;
long* sync_arrays = nullptr;

}  // namespace

long* next_sync() {
  static std::size_t calls = 0;
  return sync_arrays + calls++ % kSyncArrays * SHMEM_SYNC_SIZE;
}

void start_library(const Options& options) {
  shmem_init();
  work = shmem_malloc(options.largest / 2 + kMiB);
  sync_arrays = static_cast<long*>(shmem_malloc(kSyncArrays * SHMEM_SYNC_SIZE * sizeof(long)));
  std::fill_n(sync_arrays, kSyncArrays * SHMEM_SYNC_SIZE, SHMEM_SYNC_VALUE);
}

void stop_library() { shmem_finalize(); }

}  // namespace bench

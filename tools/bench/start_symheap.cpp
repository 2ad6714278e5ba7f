#include <shmemx.h>

#include <cstdlib>

#include "harness.hpp"

namespace bench {

const char* const kLibraryName = SHMEM_VENDOR_STRING;

void start_library(const Options& options) {
  shmemx_init_attr_t attr{};
  attr.memory = options.memory == "host"        ? SHMEMX_MEMORY_HOST
                : options.memory == "gpu-fixed" ? SHMEMX_MEMORY_GPU_FIXED
                                                : SHMEMX_MEMORY_GPU;
  if (shmemx_init_attr(SHMEMX_INIT_MEMORY, &attr) != 0) std::exit(1);
  shmem_malloc(1 << 20);
}

void stop_library() { shmem_finalize(); }

}  // namespace bench

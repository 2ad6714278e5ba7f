#include <cstdlib>

#include "harness.hpp"
#include "library.hpp"

namespace bench {

const char* const kLibraryName = SHMEM_VENDOR_STRING;

void start_library(const Options& options) {
  shmemx_init_attr_t attr{};
  attr.memory = options.memory == "host"        ? SHMEMX_MEMORY_HOST
                : options.memory == "gpu-fixed" ? SHMEMX_MEMORY_GPU_FIXED
                                                : SHMEMX_MEMORY_GPU;
  if (shmemx_init_attr(SHMEMX_INIT_MEMORY, &attr) != 0) std::exit(1);
  if (options.team_heap && shmemx_heap_create(SHMEM_TEAM_WORLD, nullptr, &heap) != 0) std::exit(1);
  allocate(1 << 20);
}

void stop_library() { shmem_finalize(); }

}  // namespace bench

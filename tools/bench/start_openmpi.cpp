#include "harness.hpp"
#include "library.hpp"

namespace bench {

const char* const kLibraryName = "Open MPI's OpenSHMEM";

void start_library(const Options& /*options*/) {
  shmem_init();
  shmem_malloc(1 << 20);
}

void stop_library() { shmem_finalize(); }

}  // namespace bench

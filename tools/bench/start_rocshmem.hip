#include "sweep.hpp"

namespace bench {

const char* const kLibraryName = ROCSHMEM_VENDOR_STRING;

void start_library(const Options& /*options*/) {
  rocshmem_init(MPI_COMM_WORLD);
  rocshmem_malloc(1 << 20);
}

void stop_library() { rocshmem_finalize(); }

// The host has too few of the calls that those rows make.
void run_network_rows(Harness& /*harness*/) {}

}  // namespace bench

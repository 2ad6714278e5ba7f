#include <mpi.h>

#include <cstdlib>

#include "sweep.hpp"

#define BENCH_TEXT(number) #number
#define BENCH_VERSION(a, b, c) BENCH_TEXT(a) "." BENCH_TEXT(b) "." BENCH_TEXT(c)

namespace bench {

const char* const kLibraryName = "NVSHMEM " BENCH_VERSION(
    NVSHMEM_VENDOR_MAJOR_VERSION, NVSHMEM_VENDOR_MINOR_VERSION, NVSHMEM_VENDOR_PATCH_VERSION);

void start_library(const Options& /*options*/) {
  MPI_Comm world = MPI_COMM_WORLD;
  nvshmemx_init_attr_t attr = NVSHMEMX_INIT_ATTR_INITIALIZER;
  attr.mpi_comm = &world;
  if (nvshmemx_init_attr(NVSHMEMX_INIT_WITH_MPI_COMM, &attr) != 0) std::exit(1);
  nvshmem_malloc(1 << 20);
}

void stop_library() { nvshmem_finalize(); }

// The host has too few of the calls that those rows make.
void run_network_rows(Harness& /*harness*/) {}

}  // namespace bench

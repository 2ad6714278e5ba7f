// Built twice: as a library that the tests link, and as one that they load after init.
#include <shmem.h>

#include "port/hip.hpp"

namespace {
__global__ void send_number(int* dest) {
  shmem_int_p(dest, 100 + shmem_my_pe(), (shmem_my_pe() + 1) % shmem_n_pes());
}
}  // namespace

extern "C" bool SYMHEAP_PLUGIN_ENTRY(int* dest) {
  send_number<<<1, 1>>>(dest);
  return hipDeviceSynchronize() == hipSuccess;
}

/* OpenSHMEM 1.6. In code compiled for a GPU, the communication routines also work inside kernels,
 * where each is a call by one thread. */
#ifndef SYMHEAP_SHMEM_H
#define SYMHEAP_SHMEM_H

#include <stddef.h>
#include <stdint.h>
#include <symheap/base/constants.h>
#include <symheap/base/export.h>

#if defined(__CUDACC__) || defined(__HIP__)
#include <symheap/api/shmem_gpu.hpp>
#else
#include <symheap/api/shmem_host.h>
#endif
#include <symheap/api/shmem_generic.h>

#endif

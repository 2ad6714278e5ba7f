/* The profiling interface. Every shmem_ name is a weak alias of its pshmem_ name, so a profiler can
 * define the first and call the second. Calls inside kernels cannot be intercepted. */
#ifndef SYMHEAP_PSHMEM_H
#define SYMHEAP_PSHMEM_H

#include <shmemx.h>
#include <symheap/api/pshmem_host.h>

#endif

/* The constants of OpenSHMEM 1.6. */
#ifndef SYMHEAP_BASE_CONSTANTS_H
#define SYMHEAP_BASE_CONSTANTS_H

#include <symheap/base/version.h>

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 6
#define SHMEM_MAX_NAME_LEN 256
#define SHMEM_VENDOR_STRING "symheap " SYMHEAP_VERSION

#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3

/* One bit each for less, equal and greater, so that comparing needs no branch. */
#define SHMEM_CMP_LT 1
#define SHMEM_CMP_EQ 2
#define SHMEM_CMP_LE 3
#define SHMEM_CMP_GT 4
#define SHMEM_CMP_NE 5
#define SHMEM_CMP_GE 6

/* Apart from the comparisons, so that one passed for the other is caught. */
#define SHMEM_SIGNAL_SET 8
#define SHMEM_SIGNAL_ADD 9

#define SHMEM_MALLOC_ATOMICS_REMOTE 1L
#define SHMEM_MALLOC_SIGNAL_REMOTE 2L

#endif

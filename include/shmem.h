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

/* Lets init say so if the library has another version than these headers. */
#if defined(__cplusplus)
extern "C"
#endif
    SYMHEAP_EXPORT __attribute__((weak)) void symheap_note_headers(const char* version);
__attribute__((constructor)) static void symheap_note_these_headers(void) {
  if (symheap_note_headers) symheap_note_headers(SYMHEAP_VERSION);
}

/* shmem_sync names both a team's sync and the deprecated sync of an active set. */
#if defined(__cplusplus)
extern "C++" SYMHEAP_GENERIC int shmem_sync(shmem_team_t team) { return shmem_team_sync(team); }
#elif defined(SYMHEAP_FIRST)
#define shmem_sync(...)                                                                     \
  _Generic(SYMHEAP_FIRST(__VA_ARGS__), shmem_team_t: shmem_team_sync, default: shmem_sync)( \
      __VA_ARGS__)
#endif

#endif

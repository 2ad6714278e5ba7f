#include <shmemx.h>

#define CHECK(condition) \
  if (!(condition)) return __LINE__

/* The device side is local if `heap` is SHMEMX_HEAP_INVALID. Returns the line that fails, or 0. */
int mirror_round_trip_in_c(shmemx_heap_t heap) {
  const double half = 0.5;
  shmemx_mirror_t mirror = SHMEMX_MIRROR_NULL;
  CHECK((heap == SHMEMX_HEAP_INVALID
             ? shmemx_mirror_create(100, sizeof half, &mirror)
             : shmemx_mirror_create_symmetric(heap, 100, sizeof half, &mirror)) == 0);
  double* host = shmemx_mirror_host(mirror);
  CHECK(shmemx_mirror_count(mirror) == 100 && shmemx_mirror_device(mirror) != host);
  CHECK(shmemx_mirror_fill(mirror, &half, 10, SHMEMX_TO_THE_END) == 0);
  host[20] = host[21] = 2;
  CHECK(shmemx_mirror_upload(mirror, 20, 1) == 0);
  CHECK(shmemx_mirror_download(mirror, 0, SHMEMX_TO_THE_END) == 0);
  CHECK(host[9] == 0 && host[10] == half && host[20] == 2 && host[21] == half && host[99] == half);

  CHECK(shmemx_mirror_upload(mirror, 99, 2) == 1);
  CHECK(shmemx_mirror_fill(mirror, NULL, 0, 1) == 1);
  CHECK(shmemx_mirror_destroy(mirror) == 0);
  CHECK(shmemx_mirror_destroy(mirror) == 1);
  CHECK(shmemx_mirror_download(mirror, 0, 1) == 1 && shmemx_mirror_host(mirror) == NULL);

  CHECK(shmemx_mirror_create(SHMEMX_TO_THE_END, 8, &mirror) == 1 && mirror == SHMEMX_MIRROR_NULL);
  CHECK(shmemx_mirror_create(0, 8, &mirror) == 0);
  CHECK(shmemx_mirror_upload(mirror, 0, SHMEMX_TO_THE_END) == 0);
  return shmemx_mirror_destroy(mirror);
}

/* Only the even PEs need a buffer, and each needs another size.
 *   mpirun -n 3 team-heap */
#include <shmemx.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  shmem_team_t even;
  shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, (shmem_n_pes() + 1) / 2, NULL, 0, &even);

  int status = 0;
  if (even != SHMEM_TEAM_INVALID) {
    const shmemx_heap_config_t config = {.strategy = SHMEMX_STRATEGY_BUMP};
    shmemx_heap_t heap;
    if (shmemx_heap_create(even, &config, &heap) != 0) shmem_global_exit(1);

    size_t bytes;
    long* buffer = shmemx_heap_malloc_max(heap, (shmem_my_pe() + 1) * sizeof(long), &bytes);
    shmem_long_p(buffer, 1, shmem_my_pe());
    shmem_long_sum_reduce(even, buffer, buffer, 1);
    const long members = shmem_long_g(buffer, shmem_my_pe());
    printf("PE %d is one of %ld with %zu bytes\n", shmem_my_pe(), members, bytes);
    status = members != shmem_team_n_pes(even);

    shmemx_heap_free(heap, buffer);
    shmemx_heap_destroy(heap);
  }
  shmem_finalize();
  return status;
}

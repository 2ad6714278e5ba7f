/* Each PE counts the last digits of some squares, the even PEs add up their counts, and PE 0 prints
 * the result. histogram.cpp is the same program in the typed C++ API.
 *   mpirun -n 4 histogram-c */
#include <shmem.h>
#include <stdio.h>

enum { kDigits = 10, kSquares = 1000 };

int main(void) {
  shmem_init();
  const int me = shmem_my_pe();
  shmem_team_t evens = SHMEM_TEAM_INVALID;
  long* counts = shmem_calloc(kDigits, sizeof *counts);
  if (counts == NULL) shmem_global_exit(1);
  if (shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 2, (shmem_n_pes() + 1) / 2, NULL, 0, &evens) !=
      0) {
    shmem_global_exit(1);
  }

  long mine[kDigits] = {0};
  for (long n = 0; n < kSquares; ++n) ++mine[(n + me) * (n + me) % kDigits];
  shmem_long_put(counts, mine, kDigits, me);
  if (evens != SHMEM_TEAM_INVALID) shmem_long_sum_reduce(evens, counts, counts, kDigits);
  shmem_long_get(mine, counts, kDigits, me);

  const int members = shmem_team_n_pes(evens);
  if (me == 0) printf("%ld of %d squares end in 6\n", mine[6], kSquares * members);

  shmem_team_destroy(evens);
  shmem_free(counts);
  shmem_finalize();
  return me != 0 || mine[6] == kSquares * members / 5 ? 0 : 1;
}

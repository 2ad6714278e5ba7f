/* The C11 generics and the deprecated names, which C++ never sees. */
#include <mpp/shmem.h>
#include <pshmem.h>

static int intercepted;

/* As a profiler would. */
void shmem_pcontrol(int level, ...) {
  intercepted = level;
  pshmem_pcontrol(level);
}

/* Returns the line of the first check that fails, or 0. */
int check_c_interface(void) {
  static double real;
  static int32_t bits = 6;
  static long sync[SHMEM_SYNC_SIZE];
  static long count;
  const double two = 2;
  const int me = _my_pe();
  start_pes(0);

  shmem_put(&real, &two, 1, me);
  shmem_p(SHMEM_CTX_DEFAULT, &real, shmem_g((const double*)&real, me) + 0.5, me);
  shmem_sum_reduce(SHMEM_TEAM_WORLD, &real, &real, 1);
  if (real != 2.5 * _num_pes()) return __LINE__;

  shmem_atomic_xor(SHMEM_CTX_DEFAULT, &bits, 3, me);
  if (shmem_fadd(&bits, 1, me) != 5 || !shmem_test(&bits, _SHMEM_CMP_EQ, 6)) return __LINE__;

  shmem_signal_add(SHMEM_CTX_DEFAULT, (uint64_t*)&count, 1, 0);
  shmem_signal_add((uint64_t*)&count, 1, 0);
  shmem_sync(0, 0, _num_pes(), sync);
  if (shmem_sync(SHMEM_TEAM_WORLD) != 0 || shmem_g(&count, 0) != 2L * _num_pes()) return __LINE__;
  (shmem_wait_until)(&count, SHMEM_CMP_GE, 0);

  char* block = shrealloc(shmemalign(4096, 8), 16);
  if (block == NULL || (uintptr_t)block % 4096 != 0) return __LINE__;
  shfree(block);
  shfree(shmalloc(1));

  shmem_pcontrol(3);
  return intercepted == 3 ? 0 : __LINE__;
}

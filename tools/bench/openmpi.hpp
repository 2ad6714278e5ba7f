// The sweep's calls that Open MPI's OpenSHMEM 1.4 lacks, as its users would write them. The only
// team is the world.
#pragma once

#include <shmem.h>

#include <cstdint>
#include <cstring>

using shmem_team_t = int;
enum { SHMEM_TEAM_WORLD, SHMEM_SIGNAL_SET };

namespace bench {

long* next_sync();  // Successive collectives need different arrays.
inline void* work = nullptr;

}  // namespace bench

#define BENCH_WORLD 0, 0, shmem_n_pes()

inline void shmem_team_split_strided(int, int, int, int, void*, long, int*) {}
inline void shmem_team_destroy(int) {}
inline void shmem_team_sync(int) { shmem_sync(BENCH_WORLD, bench::next_sync()); }

inline void shmem_putmem_signal(void* dest, const void* source, size_t bytes, uint64_t* word,
                                uint64_t value, int, int pe) {
  shmem_putmem(dest, source, bytes, pe);
  shmem_fence();
  shmem_uint64_p(word, value, pe);
}
inline void shmem_signal_wait_until(uint64_t* word, int cmp, uint64_t value) {
  // Its waits on uint64_t return at once in some releases.
  shmem_long_wait_until(reinterpret_cast<long*>(word), cmp, static_cast<long>(value));
}

inline void shmem_float_broadcast(int, float* dest, const float* source, size_t count, int root) {
  shmem_broadcast32(dest, source, count, root, BENCH_WORLD, bench::next_sync());
  if (shmem_my_pe() == root) std::memcpy(dest, source, count * sizeof(float));
}
inline void shmem_float_fcollect(int, float* dest, const float* source, size_t count) {
  shmem_fcollect32(dest, source, count, BENCH_WORLD, bench::next_sync());
}
inline void shmem_float_collect(int, float* dest, const float* source, size_t count) {
  shmem_collect32(dest, source, count, BENCH_WORLD, bench::next_sync());
}
inline void shmem_float_alltoall(int, float* dest, const float* source, size_t count) {
  shmem_alltoall32(dest, source, count, BENCH_WORLD, bench::next_sync());
}
inline void shmem_float_alltoalls(int, float* dest, const float* source, ptrdiff_t dst,
                                  ptrdiff_t sst, size_t count) {
  shmem_alltoalls32(dest, source, dst, sst, count, BENCH_WORLD, bench::next_sync());
}
inline void shmem_float_sum_reduce(int, float* dest, const float* source, size_t count) {
  shmem_float_sum_to_all(dest, source, static_cast<int>(count), BENCH_WORLD,
                         static_cast<float*>(bench::work), bench::next_sync());
}
inline void shmem_long_max_reduce(int, long* dest, const long* source, size_t count) {
  shmem_long_max_to_all(dest, source, static_cast<int>(count), BENCH_WORLD,
                        static_cast<long*>(bench::work), bench::next_sync());
}

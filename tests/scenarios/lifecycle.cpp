// Ways to start and to end.
#include <mpi.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "scenarios/scenario.hpp"
#include "support/symmetric.hpp"

namespace symheap::test {
namespace {

void pass_round_the_ring() {
  const Symmetric<int> inbox(1);
  shmem_int_p(inbox.get(), shmem_my_pe(), right_pe());
  shmem_barrier_all();
  REQUIRE(inbox.values()[0] == left_pe());
}

bool is_initialized() {
  int initialized = 0;
  shmem_query_initialized(&initialized);
  return initialized != 0;
}

SCENARIO(ring) {
  shmem_init();
  pass_round_the_ring();
  shmem_finalize();
}

SCENARIO(init_thread_reports_failure) {
  int provided = 0;
  REQUIRE(shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) != 0);
  REQUIRE(!is_initialized());
}

SCENARIO(no_finalize) {
  shmem_init();
  pass_round_the_ring();
}

SCENARIO(nested_and_repeated) {
  for (int cycle = 0; cycle < 3; ++cycle) {
    shmem_init();
    shmem_init();
    shmem_finalize();
    REQUIRE(is_initialized());
    pass_round_the_ring();
    shmem_finalize();
    REQUIRE(!is_initialized());
  }
}

SCENARIO(mpi_started_by_the_program) {
  MPI_Init(nullptr, nullptr);
  ring();
  REQUIRE(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS);
  shmem_init();
  MPI_Finalize();
  pass_round_the_ring();
}

SCENARIO(two_jobs_on_sub_communicators) {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  const shmemx_init_attr_t attr{&half, std::size_t{4096} << rank % 2, SHMEMX_MEMORY_HOST, -1};
  REQUIRE(shmemx_init_attr(SHMEMX_INIT_MPI_COMM | SHMEMX_INIT_HEAP_SIZE | SHMEMX_INIT_MEMORY,
                           &attr) == 0);
  MPI_Comm_free(&half);
  REQUIRE(shmem_n_pes() == 2 && shmem_my_pe() == 1 - rank / 2);
  REQUIRE(heap_stats().size == attr.heap_size);
  pass_round_the_ring();
  shmem_finalize();
  MPI_Finalize();
}

SCENARIO(second_init_differs) {
  shmem_init();
  MPI_Comm self = MPI_COMM_SELF;
  const shmemx_init_attr_t attr{&self, 0, 0, 0};
  shmemx_init_attr(SHMEMX_INIT_MPI_COMM, &attr);
}

SCENARIO(closes_everything_and_forks) {
  static volatile int value = 5;
  closefrom(3);
  const pid_t child = fork();
  if (child == 0) _exit(value == 5 ? 0 : 1);
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

void exit_globally_with(int status) {
  shmem_init();
  static const Symmetric<int> freed_by_a_destructor(1);
  std::printf("unflushed by PE %d;", shmem_my_pe());
  shmem_barrier_all();
  if (shmem_my_pe() == 1) shmem_global_exit(status);
  if (shmem_my_pe() == 0) shmem_barrier_all();
  sleep(100);
}

SCENARIO(global_exit_7) { exit_globally_with(7); }
SCENARIO(global_exit_0) { exit_globally_with(0); }

SCENARIO(whole_capacity) {
  shmem_init();
  auto* all = static_cast<char*>(shmem_malloc(10'000'000));
  REQUIRE(all != nullptr);
  shmem_char_p(all + 9'999'999, 1, right_pe());
  REQUIRE(shmem_malloc(1000) == nullptr);
  shmem_free(all);
  pass_round_the_ring();
}

// A file size limit stands in for a node where one PE's memory has run out.
SCENARIO(one_pe_short_of_memory) {
  shmem_init();
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  const rlimit limit{std::size_t{16} << 20, std::size_t{16} << 20};
  if (shmem_my_pe() == 1) setrlimit(RLIMIT_FSIZE, &limit);
  REQUIRE(shmem_malloc(std::size_t{64} << 20) == nullptr);
  REQUIRE(Symmetric<char>(std::size_t{12} << 20).get() != nullptr);
  pass_round_the_ring();
}

SCENARIO(more_than_the_node_has) {
  shmem_init();
  REQUIRE(shmem_malloc(std::size_t{1} << 43) == nullptr);
  pass_round_the_ring();
}

}  // namespace
}  // namespace symheap::test

// With --team-heap, the tests' buffers are in a heap of the world instead of the default one.
#include <string_view>

#include "support/multi_pe.hpp"
#include "support/symmetric.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  shmem_init();
  if (argc > 1 && argv[1] == std::string_view("--team-heap") &&
      shmemx_heap_create(SHMEM_TEAM_WORLD, nullptr, &symheap::test::heap_under_test) != 0) {
    return 1;
  }
  const int status = symheap::test::run_tests_as(shmem_my_pe());
  shmem_finalize();
  return status;
}

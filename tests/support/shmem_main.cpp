#include <shmem.h>

#include "support/multi_pe.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  shmem_init();
  const int status = symheap::test::run_tests_as(shmem_my_pe());
  shmem_finalize();
  return status;
}

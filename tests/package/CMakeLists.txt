# A user's project, built outside the checkout against an installed symheap. It finds MPI first,
# whose include folder holds another shmem.h.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES C)
find_package(MPI REQUIRED)
find_package(symheap 0.1 REQUIRED)

add_executable(ring-host ring.c)
target_link_libraries(ring-host PRIVATE MPI::MPI_C symheap::symheap)

if(BACKEND STREQUAL cuda)
  enable_language(CUDA)
  add_executable(ring ring.cu)
  target_link_libraries(ring PRIVATE symheap::symheap)
endif()

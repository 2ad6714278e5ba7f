# A user's project, built outside the checkout against an installed symheap, or with REPOSITORY set,
# a fetched one. It finds MPI first, whose include folder holds another shmem.h.
cmake_minimum_required(VERSION 4.4)
project(user LANGUAGES C)
find_package(MPI REQUIRED)
if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(symheap GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(symheap)
  include(CTest)
  # Only to shorten the test: most of an unoptimised build is spent reading these.
  foreach(target symheap symheap_core)
    target_precompile_headers(${target} PRIVATE <algorithm> <atomic> <chrono> <condition_variable>
                              <fmt/format.h> <functional> <map> <memory> <mutex> <optional> <thread>)
  endforeach()
else()
  find_package(symheap 0.1 REQUIRED)
endif()

add_executable(ring-host ring.c)
target_link_libraries(ring-host PRIVATE MPI::MPI_C symheap::symheap)

if(BACKEND STREQUAL cuda)
  enable_language(CUDA)
  add_executable(ring ring.cu)
  target_link_libraries(ring PRIVATE symheap::symheap)
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(bench_harness OBJECT harness.cpp main.cpp plain_socket.cpp plot.cpp progress.cpp)
target_link_libraries(bench_harness PUBLIC MPI::MPI_CXX ${CMAKE_DL_LIBS}
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
set(kernel_rows block_rows.hip gpu.hip limit_rows.hip network_kernel_rows.hip stream_rows.hip
                thread_rows.hip wave_rows.hip)
set(host_rows allocation_rows.cpp expected.cpp host_rows.cpp sweep.cpp)

add_executable(symheap-bench ${host_rows} network_rows.cpp start_symheap.cpp)
target_link_libraries(symheap-bench PRIVATE symheap::symheap bench_harness)
if(SYMHEAP_BACKEND STREQUAL none)
  target_sources(symheap-bench PRIVATE no_gpu.cpp)
else()
  symheap_gpu_sources(symheap-bench ${kernel_rows})
endif()
install(TARGETS symheap-bench)

# The allocators, in one process.
find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(symheap-bench-memory memory/strategies.cpp)
  target_link_libraries(symheap-bench-memory PRIVATE symheap::symheap benchmark::benchmark_main)
  if(NOT SYMHEAP_BACKEND STREQUAL none)
    target_sources(symheap-bench-memory PRIVATE memory/mirror.cpp)
    symheap_gpu_sources(symheap-bench-memory memory/caching.hip memory/pool.hip)
  endif()
endif()

find_library(SYMHEAP_OSHMEM oshmem HINTS ${MPI_CXX_INCLUDE_DIRS} PATH_SUFFIXES ../lib)
if(SYMHEAP_OSHMEM)
  add_executable(symheap-bench-openmpi ${host_rows} network_rows.cpp no_gpu.cpp start_openmpi.cpp)
  target_compile_definitions(symheap-bench-openmpi PRIVATE BENCH_OPENMPI)
  target_link_libraries(symheap-bench-openmpi PRIVATE ${SYMHEAP_OSHMEM} bench_harness)
endif()

if(SYMHEAP_BACKEND STREQUAL none)
  return()
endif()

function(bench_in_names vendor name)
  add_executable(${name} ${ARGN} ${host_rows})
  symheap_gpu_sources(${name} ${kernel_rows} start_${vendor}.hip)
  string(TOUPPER BENCH_${vendor} definition)
  target_compile_definitions(${name} PRIVATE ${definition})
  target_link_libraries(${name} PRIVATE bench_harness)
endfunction()

# The vendors' names, on symheap.
foreach(vendor nvshmem rocshmem)
  bench_in_names(${vendor} symheap-bench-as-${vendor} EXCLUDE_FROM_ALL)
  target_link_libraries(symheap-bench-as-${vendor} PRIVATE symheap::${vendor})
endforeach()

set(SYMHEAP_NVSHMEM "" CACHE PATH "An installed NVSHMEM, to build the same rows against")
if(NOT SYMHEAP_NVSHMEM OR NOT SYMHEAP_BACKEND STREQUAL cuda)
  return()
endif()

add_library(peer_nvshmem INTERFACE)
target_include_directories(peer_nvshmem SYSTEM INTERFACE ${SYMHEAP_NVSHMEM}/include
                           ${CUDAToolkit_INCLUDE_DIRS}/cccl)
target_link_libraries(peer_nvshmem INTERFACE ${SYMHEAP_NVSHMEM}/lib/libnvshmem_host.so.3
                      ${SYMHEAP_NVSHMEM}/lib/libnvshmem_device.a MPI::MPI_CXX)
set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
bench_in_names(nvshmem symheap-bench-nvshmem)
target_link_libraries(symheap-bench-nvshmem PRIVATE peer_nvshmem)

set(examples ${PROJECT_SOURCE_DIR}/examples)
function(example_on_nvshmem name source)
  add_executable(${name}-nvshmem ${ARGN})
  symheap_gpu_sources(${name}-nvshmem ${examples}/${source})
  target_include_directories(${name}-nvshmem PRIVATE on_nvshmem)
  target_link_libraries(${name}-nvshmem PRIVATE peer_nvshmem)
endfunction()

find_package(PNG REQUIRED)
example_on_nvshmem(heat 2_heat/gpu.hip ${examples}/2_heat/main.cpp ${examples}/2_heat/picture.cpp)
target_link_libraries(heat-nvshmem PRIVATE CLI11::CLI11 PNG::PNG)
example_on_nvshmem(gups 3_gups/gups.hip)
example_on_nvshmem(experts 5_experts/experts.hip)

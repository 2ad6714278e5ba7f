find_package(GTest REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
include_directories(.)

# Tests may run as root, and on fewer cores than PEs. Naming the transports makes MPI start faster.
set(test_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMPI_MCA_odls_base_sigkill_timeout=0
  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp:print_suppressions=0:fast_unwind_on_malloc=0
  PYTHONDONTWRITEBYTECODE=1 BUILD_DIR=${PROJECT_BINARY_DIR} BACKEND=${SYMHEAP_BACKEND}
  NVCC=${CMAKE_CUDA_COMPILER})
set(on_gpu ${CMAKE_CURRENT_SOURCE_DIR}/support/on-gpu)

# Jobs spin and time their waits, so each takes both of the places that tools/test gives.
function(symheap_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77
                       TIMEOUT 300 PROCESSORS 2)
endfunction()

set(two_nodes ${PROJECT_SOURCE_DIR}/tools/two-nodes)

# Runs a program on the host or on both kinds of GPU memory: on each number of PES, and as each
# number of NODES, such as 4by2 for four PEs in nodes of two. On the host, the last of those also
# runs on two network namespaces.
function(symheap_job_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "PES;NODES;COMMAND")
  foreach(shape IN LISTS arg_PES arg_NODES)
    string(REGEX MATCH "^([0-9]+)(by([0-9]+))?$" shape ${shape})
    set(job ${MPIEXEC_EXECUTABLE} -n ${CMAKE_MATCH_1} ${arg_COMMAND})
    set(per_node ${CMAKE_MATCH_3})
    set(nodes SYMHEAP_PES_PER_NODE=${per_node})
    if(arg_GPU)
      foreach(memory gpu gpu-fixed)
        symheap_test(${name}.${memory}.${shape} env SYMHEAP_MEMORY=${memory} ${nodes} ${on_gpu}
                     --shared ${job})
      endforeach()
    else()
      symheap_test(${name}.host.${shape} env ${nodes} ${job})
    endif()
  endforeach()
  if(arg_NODES AND NOT arg_GPU)
    symheap_test(${name}.host.namespaces ${two_nodes} ${per_node} ${MPIEXEC_EXECUTABLE}
                 --map-by node ${arg_COMMAND})
  endif()
endfunction()

# `target` is a module or a class of a unittest file in `directory`. Settings may follow.
function(symheap_python_test name directory target)
  symheap_test(${name} env ${ARGN} ${Python3_EXECUTABLE} -m unittest -v ${target})
  set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${directory}
                       SKIP_REGULAR_EXPRESSION "Ran 1 test in [^\n]*\n\nOK \\(skipped=1\\)")
endfunction()

add_executable(unit_tests unit/arena_test.cpp unit/block_cache_test.cpp unit/combine_test.cpp unit/copy_test.cpp
               unit/census_test.cpp unit/gpu_sharing_test.cpp unit/isolation_test.cpp unit/host_buffer_test.cpp unit/numbers_test.cpp
               unit/settings_test.cpp unit/strategy_test.cpp)
target_link_libraries(unit_tests PRIVATE symheap_core GTest::gmock GTest::gtest_main)
target_compile_definitions(unit_tests PRIVATE SYMHEAP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# With no MPI, no leak needs the slow unwinding that tells whose it is.
symheap_test(unit env -u LSAN_OPTIONS $<TARGET_FILE:unit_tests>)
symheap_python_test(layers unit test_layers)

add_executable(algorithm_tests algorithms/collective_test.cpp algorithms/ordering_test.cpp
               algorithms/pool_test.cpp)
target_include_directories(algorithm_tests PRIVATE ../include ${SYMHEAP_GENERATED}/include)
target_link_libraries(algorithm_tests PRIVATE GTest::gtest_main)
if(NOT SYMHEAP_SANITIZE)
  # The host's atomics are ordered by themselves, so nothing is lost where fences go unseen.
  target_compile_options(algorithm_tests PRIVATE -fsanitize=thread -O1 -g1
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  target_link_options(algorithm_tests PRIVATE -fsanitize=thread)
endif()
# ThreadSanitizer cannot run under the wide address randomisation of recent kernels.
symheap_test(algorithms setarch -R $<TARGET_FILE:algorithm_tests>)

add_executable(network_tests network/network_test.cpp network/numbering_test.cpp
               network/two_level_test.cpp)
target_link_libraries(network_tests PRIVATE symheap_core GTest::gmock GTest::gtest_main)
symheap_test(network env -u LSAN_OPTIONS $<TARGET_FILE:network_tests>)

add_executable(source_tests memory/source_test.cpp)
target_link_libraries(source_tests PRIVATE symheap_core GTest::gmock)
symheap_job_test(sources PES 1 2 3 4 COMMAND $<TARGET_FILE:source_tests>)

set(SYMHEAP_WALK_EVERY 17 CACHE STRING "The API walk takes one in so many of the names in kernels")
set(walk ${CMAKE_CURRENT_BINARY_DIR}/walk)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS walk/generate_walk.py)
execute_process(COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/walk/generate_walk.py
                        ${walk} ${SYMHEAP_WALK_EVERY} COMMAND_ERROR_IS_FATAL ANY)
add_library(test_support OBJECT support/shmem_main.cpp walk/collective_checks.cpp
            walk/rma_checks.cpp walk/walk_test.cpp)
target_link_libraries(test_support PUBLIC symheap::symheap GTest::gmock)

add_executable(host_tests host/collective_test.cpp host/generics.c host/globals_test.cpp
               host/heap_test.cpp host/mirror.c host/mirror_test.cpp host/rma_test.cpp
               host/team_heap_test.cpp host/team_test.cpp ${walk}/host.cpp)
target_link_libraries(host_tests PRIVATE test_support)
symheap_job_test(host_calls PES 1 2 3 4 NODES 3by1 3by2 4by2 COMMAND $<TARGET_FILE:host_tests>)
set(on_team_heap --team-heap --gtest_filter=-Heap.*:TeamHeap.*:Mirror.*:KernelPool.*)
symheap_job_test(host_calls_on_team_heap PES 3 NODES 4by2 COMMAND $<TARGET_FILE:host_tests> ${on_team_heap})

add_library(scenario_main OBJECT scenarios/main.cpp)
target_link_libraries(scenario_main PUBLIC symheap::symheap)
add_executable(scenarios scenarios/checks.cpp scenarios/heaps.cpp scenarios/lifecycle.cpp scenarios/misuse.cpp
               scenarios/nodes.cpp scenarios/stalls.cpp scenarios/surroundings.cpp)
target_link_libraries(scenarios PRIVATE scenario_main MPI::MPI_CXX)
foreach(suite Lifecycle Settings Exhaustion Heaps Misuse)
  symheap_python_test(scenarios.${suite} scenarios test_scenarios.${suite})
  symheap_python_test(scenarios.${suite}.by1 scenarios test_scenarios.${suite} SYMHEAP_PES_PER_NODE=1)
  symheap_python_test(scenarios.${suite}.namespaces scenarios test_scenarios.${suite} ON_NAMESPACES=1)
  set_tests_properties(scenarios.${suite}.namespaces PROPERTIES SKIP_REGULAR_EXPRESSION "need root")
endforeach()
foreach(suite Stalls Deaths Checks)
  symheap_python_test(scenarios.${suite} scenarios test_trouble.${suite})
  symheap_python_test(scenarios.${suite}.by1 scenarios test_trouble.${suite} SYMHEAP_PES_PER_NODE=1)
endforeach()
symheap_python_test(scenarios.Deaths.namespaces scenarios test_trouble.Deaths ON_NAMESPACES=1)
set_tests_properties(scenarios.Deaths.namespaces PROPERTIES SKIP_REGULAR_EXPRESSION "need root")
symheap_python_test(scenarios.Nodes scenarios test_scenarios.Nodes)
symheap_python_test(scenarios.LostLink scenarios test_scenarios.LostLink)

if(NOT SYMHEAP_SANITIZE)
  symheap_python_test(scenarios.Surroundings scenarios test_surroundings)
  symheap_python_test(before_init scenarios test_before_init)
  include(package/tests.cmake)
  symheap_python_test(nvidia_registers gpu test_compiled_kernels.Nvidia)
  symheap_python_test(amd_assembly gpu test_compiled_kernels.Amd)
  set_tests_properties(amd_assembly PROPERTIES SKIP_REGULAR_EXPRESSION "are not installed")
endif()

if(SYMHEAP_PROGRAMS)
  symheap_job_test(bench PES 2 COMMAND $<TARGET_FILE:symheap-bench> --quick --memory host
                   --plot bench.svg)
  symheap_job_test(bench_network NODES 2by1 COMMAND $<TARGET_FILE:symheap-bench> --quick --network
                   --samples 1 --memory host)
endif()

if(SYMHEAP_BACKEND STREQUAL none)
  symheap_test(kernels sh -c "echo Skipped: this build has no GPU back end. && exit 77")
else()
  include(gpu/tests.cmake)
endif()

include(examples.cmake)
include(failures/tests.cmake)
include(stress/tests.cmake)
include(vendors/tests.cmake)
if(NOT SYMHEAP_SANITIZE)
  include(fuzz/tests.cmake)
  include(models/tests.cmake)
  set_tests_properties(nvidia_registers amd_assembly fuzz models PROPERTIES PROCESSORS 1)
endif()

# The library's own objects, linked so that each of their calls to the outside can be made to fail.
add_library(failing_calls OBJECT failures/calls.cpp)
target_include_directories(failing_calls PRIVATE $<TARGET_PROPERTY:symheap_core,INCLUDE_DIRECTORIES>)
target_link_libraries(failing_calls PRIVATE MPI::MPI_CXX PkgConfig::UCX symheap_gpu_runtime)
if(NOT SYMHEAP_BACKEND STREQUAL none)
  target_compile_definitions(failing_calls PRIVATE SYMHEAP_BACKEND_${SYMHEAP_BACKEND}
                             SYMHEAP_GPU_PREFIX="${SYMHEAP_BACKEND}")
endif()

set(wrapped_library ${CMAKE_CURRENT_BINARY_DIR}/wrapped_library.o)
set(link_wrapped ${CMAKE_CURRENT_LIST_DIR}/link-wrapped)
set(objects $<TARGET_OBJECTS:failing_calls> $<TARGET_OBJECTS:symheap> $<TARGET_OBJECTS:symheap_core>
            $<TARGET_OBJECTS:symheap_backend>)
add_custom_command(OUTPUT ${wrapped_library}
                   COMMAND ${link_wrapped} ${CMAKE_LINKER} ${CMAKE_NM} ${wrapped_library} ${objects}
                   DEPENDS ${link_wrapped} ${objects} failing_calls symheap COMMAND_EXPAND_LISTS VERBATIM)

add_executable(failures ${wrapped_library} failures/injector.cpp failures/leaks.cpp failures/main.cpp
               failures/rounds.cpp)
target_include_directories(failures PRIVATE $<TARGET_PROPERTY:symheap_core,INCLUDE_DIRECTORIES>)
target_link_libraries(failures PRIVATE failing_calls MPI::MPI_CXX PkgConfig::UCX Threads::Threads
                      symheap_gpu_runtime ${CMAKE_DL_LIBS})

foreach(suite Host HostNodes)
  symheap_python_test(failures.${suite} failures test_failures.${suite})
endforeach()

# They run alone, since they watch the whole GPU's free memory. All their jobs share one MPS daemon,
# which takes the share of each PE from the setting.
foreach(suite Gpu GpuFixed GpuNodes)
  symheap_python_test(failures.${suite} failures test_failures.${suite}
                      CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=50 ${on_gpu} --shared)
  set_tests_properties(failures.${suite} PROPERTIES RUN_SERIAL ON)
endforeach()

# The API's forwards are generated while configuring, so that editors and linters find them.
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(generated ${PROJECT_BINARY_DIR}/generated)
set(SYMHEAP_GENERATED ${generated} PARENT_SCOPE)
file(GLOB generator ${PROJECT_SOURCE_DIR}/tools/generate/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator})
execute_process(COMMAND ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tools/generate/generate.py
                        ${generated} COMMAND_ERROR_IS_FATAL ANY)
configure_file(../include/symheap/base/version.h.in ${generated}/include/symheap/base/version.h)
file(GLOB forwards ${generated}/src/*.cpp)
# The specification names arguments, such as hints, that nothing here needs.
set_source_files_properties(${forwards} PROPERTIES COMPILE_OPTIONS
                            "-Wno-unused-parameter;$<$<CXX_COMPILER_ID:GNU>:-Wno-missing-attributes>")

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_HIP_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The layers below the runtime, which unit tests link directly.
add_library(symheap_core OBJECT
  base/format.cpp
  base/log.cpp
  base/settings.cpp
  base/sizes.cpp
  base/text.cpp
  base/threads.cpp
  base/waits.cpp
  bootstrap/callback_bootstrap.cpp
  bootstrap/exchange.cpp
  bootstrap/mpi_bootstrap.cpp
  bootstrap/socket_bootstrap.cpp
  bootstrap/unique_id.cpp
  memory/host_limits.cpp
  memory/host_source.cpp
  network/decode.cpp
  network/exposures.cpp
  network/message.cpp
  network/network.cpp
  network/network_one_sided.cpp
  network/network_progress.cpp
  network/responder.cpp
  network/ucx_memory.cpp
  network/ucx_wire.cpp
  placement/buddy.cpp
  placement/bump.cpp
  placement/tlsf.cpp
  runtime/census.cpp
  runtime/gpu_sharing.cpp
  toolkit/block_cache.cpp
  toolkit/host_memory.cpp
  transport/attendant.cpp
  transport/descriptor_socket.cpp
  transport/fault_message.cpp
  transport/gpu_access.cpp
  transport/gpu_courier.cpp
  transport/host_checks.cpp
  transport/host_combine.cpp
  transport/host_fabric.cpp
  transport/live_blocks.cpp
  transport/mapped_region.cpp
  transport/proxy.cpp
  transport/topology.cpp
  transport/two_level.cpp)
target_include_directories(symheap_core PUBLIC . ../include ${generated}/include)
target_link_libraries(symheap_core PUBLIC fmt::fmt-header-only MPI::MPI_CXX PkgConfig::UCX Threads::Threads
                      ${CMAKE_DL_LIBS})

# Apart from the rest, whose commands are then the same for every back end, as a compiler cache needs.
add_library(symheap_backend OBJECT)
target_include_directories(symheap_backend PRIVATE . ../include ${generated}/include)
target_link_libraries(symheap_backend PRIVATE fmt::fmt-header-only)
target_link_libraries(symheap_core INTERFACE $<TARGET_OBJECTS:symheap_backend>
                      $<LINK_ONLY:symheap_gpu_runtime>)
if(SYMHEAP_BACKEND STREQUAL none)
  target_sources(symheap_backend PRIVATE memory/no_gpu.cpp transport/no_kernels.cpp)
else()
  target_sources(symheap_backend PRIVATE memory/fixed_gpu_source.cpp memory/hip_gpu.cpp
                 memory/hip_runtime.cpp)
  symheap_gpu_sources(symheap_backend memory/fill.hip transport/errand_kernel.hip transport/kernels.hip)
  if(SYMHEAP_BACKEND STREQUAL cuda)
    target_sources(symheap_backend PRIVATE memory/growing_gpu_source.cpp memory/nvidia.cpp
                   memory/second_context.cpp)
  else()
    target_sources(symheap_backend PRIVATE memory/amd.cpp)
  endif()
endif()

add_library(symheap SHARED
  ${forwards}
  api/collectives.cpp
  api/inspect.cpp
  api/memory.cpp
  api/mirror.cpp
  api/pool.cpp
  api/setup.cpp
  api/stream.cpp
  api/teams.cpp
  memory/globals.cpp
  runtime/cluster.cpp
  runtime/gpu_binding.cpp
  runtime/heap.cpp
  runtime/heap_config.cpp
  runtime/heap_directory.cpp
  runtime/host_collective.cpp
  runtime/host_team.cpp
  runtime/job.cpp
  runtime/job_end.cpp
  runtime/job_gpu.cpp
  runtime/job_plan.cpp
  runtime/job_watch.cpp
  runtime/kernel_service.cpp
  runtime/kernel_waits.cpp
  runtime/modules.cpp
  runtime/parked.cpp
  runtime/process.cpp
  runtime/releases.cpp
  runtime/signature.cpp
  runtime/stall_watch.cpp
  runtime/team_heaps.cpp
  runtime/team_member.cpp
  runtime/teams.cpp
  toolkit/cache.cpp
  toolkit/device_arena.cpp
  toolkit/mirror.cpp)
add_library(symheap::symheap ALIAS symheap)
target_include_directories(symheap PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<BUILD_INTERFACE:${generated}/include>)
target_compile_features(symheap INTERFACE cxx_std_17 cuda_std_17 hip_std_17)
target_link_libraries(symheap PRIVATE symheap_core)
# It stays loaded, because its exit handlers and its thread would outlive a dlclose.
target_link_options(symheap PRIVATE LINKER:-z,nodelete,--exclude-libs,ALL,--as-needed)
set_target_properties(symheap PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH_USE_LINK_PATH ON)

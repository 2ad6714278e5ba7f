# The vendors' dialects: a target for each, and a folder that stands in for that vendor's install.
# The folders lie below our own, where they shadow nothing unless a build is pointed at them.
set(homes ${CMAKE_INSTALL_LIBDIR}/symheap)
set(staged ${PROJECT_BINARY_DIR}/vendors)
set(runtime libsymheap.so.${PROJECT_VERSION_MAJOR})

function(symheap_vendor vendor)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;VERSION;PACKAGE" "PARTS;LIBRARIES;TARGETS")
  set(home ${staged}/${vendor})
  # The vendor splits its header into these. Here each brings the whole.
  foreach(part IN LISTS arg_PARTS)
    file(CONFIGURE OUTPUT ${home}/parts/${part} CONTENT "#include <${arg_HEADER}>\n")
  endforeach()

  add_library(symheap_${vendor} INTERFACE)
  add_library(symheap::${vendor} ALIAS symheap_${vendor})
  set_target_properties(symheap_${vendor} PROPERTIES EXPORT_NAME ${vendor} EXPORT_NO_SYSTEM ON)
  target_link_libraries(symheap_${vendor} INTERFACE symheap)
  target_include_directories(symheap_${vendor} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/vendors/${vendor}> $<BUILD_INTERFACE:${home}/parts>)
  install(TARGETS symheap_${vendor} EXPORT symheap INCLUDES DESTINATION ${homes}/${vendor}/include)

  file(MAKE_DIRECTORY ${home}/root/include ${home}/root/lib)
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/symheap/${vendor}/include
       ${CMAKE_INSTALL_FULL_INCLUDEDIR}/symheap)
  foreach(name shmem.h shmemx.h symheap)
    file(CREATE_LINK ${to_headers}/${name} ${home}/root/include/${name} SYMBOLIC)
  endforeach()
  foreach(name IN LISTS runtime arg_LIBRARIES)
    file(CREATE_LINK ../../../${runtime} ${home}/root/lib/${name} SYMBOLIC)
  endforeach()

  set(package ${home}/root/lib/cmake/${vendor}/${vendor}-config)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/vendor-config.cmake.in ${package}.cmake @ONLY)
  write_basic_package_version_file(${package}-version.cmake VERSION ${arg_VERSION}
                                   COMPATIBILITY AnyNewerVersion)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/vendor.pc.in ${home}/symheap-${vendor}.pc @ONLY)

  install(DIRECTORY ${home}/root/ DESTINATION ${homes}/${vendor})
  install(DIRECTORY include/vendors/${vendor}/ ${home}/parts/ DESTINATION ${homes}/${vendor}/include)
  install(FILES ${home}/symheap-${vendor}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

symheap_vendor(nvshmem HEADER nvshmem.h VERSION 3.4.5 PACKAGE NVSHMEM
  PARTS nvshmem_host.h host/nvshmem_api.h host/nvshmemx_api.h host/nvshmem_coll_api.h
        host/nvshmemx_coll_api.h device/nvshmem_defines.h device/nvshmemx_defines.h
        device/nvshmem_coll_defines.cuh device/nvshmemx_coll_defines.cuh
        device/nvshmemx_collective_launch_apis.h
  LIBRARIES libnvshmem.so libnvshmem_host.so libnvshmem_host.so.3
  TARGETS nvshmem::nvshmem nvshmem::nvshmem_host nvshmem::nvshmem_device)
# Device code is all in the headers, but nvlink warns of an archive with no member.
file(CONFIGURE OUTPUT ${staged}/nothing.c CONTENT "typedef int nothing;\n")
add_library(symheap_nvshmem_device STATIC ${staged}/nothing.c)
set_target_properties(symheap_nvshmem_device PROPERTIES OUTPUT_NAME nvshmem_device
                      EXPORT_COMPILE_COMMANDS OFF
                      ARCHIVE_OUTPUT_DIRECTORY ${staged}/nvshmem/root/lib)
add_dependencies(symheap symheap_nvshmem_device)

set(parts common RMA RMA_X AMO SIG_OP COLL P2P_SYNC device mpi)
list(TRANSFORM parts REPLACE "(.+)" "rocshmem/rocshmem_\\1.hpp")
symheap_vendor(rocshmem HEADER rocshmem/rocshmem.hpp VERSION 3.9.0 PACKAGE rocshmem
  PARTS ${parts} rocshmem/rocshmem_config.h LIBRARIES librocshmem.so TARGETS roc::rocshmem)
# Build files name this archive by its path. The linker reads it as a script.
file(CONFIGURE OUTPUT ${staged}/rocshmem/root/lib/librocshmem.a CONTENT "INPUT(${runtime})\n")

find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)

add_executable(ring-host ring.c)
target_link_libraries(ring-host PRIVATE symheap::symheap)

add_executable(histogram-c histogram.c)
target_link_libraries(histogram-c PRIVATE symheap::symheap)
add_executable(histogram histogram.cpp)
target_link_libraries(histogram PRIVATE symheap::symheap)

add_executable(team-heap memory/team_heap.c)
target_link_libraries(team-heap PRIVATE symheap::symheap)

add_library(heat_driver OBJECT heat/main.cpp heat/picture.cpp)
target_link_libraries(heat_driver PUBLIC symheap::symheap CLI11::CLI11 PNG::PNG)
add_executable(heat-host heat/host.cpp)
target_link_libraries(heat-host PRIVATE heat_driver)

if(NOT SYMHEAP_BACKEND STREQUAL none)
  add_executable(ring)
  symheap_gpu_sources(ring ring.hip)
  target_link_libraries(ring PRIVATE symheap::symheap)

  add_executable(hash-table)
  symheap_gpu_sources(hash-table memory/hash_table.hip)
  target_link_libraries(hash-table PRIVATE symheap::symheap)

  add_executable(local-memory)
  symheap_gpu_sources(local-memory memory/local.hip)
  target_link_libraries(local-memory PRIVATE symheap::symheap)

  add_executable(heat)
  symheap_gpu_sources(heat heat/gpu.hip)
  target_link_libraries(heat PRIVATE heat_driver)
endif()

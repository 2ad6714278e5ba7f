# Compiler options for everything in this project. None of them reaches users' programs.
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
# Kernels are built as users' are: nvcc and hipcc have older standards, and older host compilers.
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_HIP_STANDARD 17)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX,HIP>:-Wall;-Wextra>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")

set(SYMHEAP_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")
if(SYMHEAP_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${SYMHEAP_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${SYMHEAP_SANITIZE})
endif()

# The package that CMake's HIP language looks for. Debian's own refers to folders that Debian does
# not have.
add_library(hip-lang::device INTERFACE IMPORTED)
set_target_properties(hip-lang::device PROPERTIES INTERFACE_LINK_LIBRARIES amdhip64
                      INTERFACE_LINK_OPTIONS $<$<LINK_LANGUAGE:HIP>:-Qunused-arguments>)
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)

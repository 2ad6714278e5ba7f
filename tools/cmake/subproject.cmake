# Keeps symheap out of the way of a project that adds it with FetchContent or add_subdirectory.

# That project decides whether there is a compile_commands.json.
get_directory_property(parent PARENT_DIRECTORY)
get_directory_property(export_commands DIRECTORY ${parent} DEFINITION CMAKE_EXPORT_COMPILE_COMMANDS)
set_target_properties(symheap symheap_backend symheap_core
                      PROPERTIES EXPORT_COMPILE_COMMANDS "${export_commands}")

# CMake rejects a feature of a language that only symheap has enabled, as C++ is in a C project.
set_property(TARGET symheap PROPERTY INTERFACE_COMPILE_FEATURES
             $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17> $<$<BOOL:$<CUDA_COMPILER_ID>>:cuda_std_17>
             $<$<BOOL:$<HIP_COMPILER_ID>>:hip_std_17>)

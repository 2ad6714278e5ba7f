// CUDA's driver API, looked up at run time so that the library loads where there is no driver.
#pragma once

#include <cuda.h>

namespace symheap::core {

void* find_driver_function(const char* name);

// Throws Error.
void check_driver(CUresult result, const char* action);

}  // namespace symheap::core

// The second step lets cuda.h's own macros add their version suffixes first.
#define SYMHEAP_DRIVER(name) SYMHEAP_DRIVER_EXPANDED(name)
#define SYMHEAP_DRIVER_EXPANDED(name)                                                      \
  [] {                                                                                     \
    static auto* const function =                                                          \
        reinterpret_cast<decltype(&(name))>(::symheap::core::find_driver_function(#name)); \
    return function;                                                                       \
  }()

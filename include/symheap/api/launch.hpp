// Launches a kernel whose blocks wait for each other or for other PEs, and so must all be running.
#pragma once

#include <cstddef>
#include <cstdio>
#include <symheap/port/module.hpp>
#include <type_traits>

// The most blocks of `kernel` that shmemx_launch accepts on the current GPU.
template <class... Parameters>
int shmemx_max_blocks(void (*kernel)(Parameters...), dim3 threads, size_t shared_bytes = 0) {
  return symheap::core::resident_blocks(kernel, static_cast<int>(threads.x * threads.y * threads.z),
                                        shared_bytes);
}

// Returns 0, or prints why it has not launched and returns 1.
template <class... Parameters>
int shmemx_launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, size_t shared_bytes,
                  void* stream, std::common_type_t<Parameters>... arguments) {
  const size_t wanted = size_t{blocks.x} * blocks.y * blocks.z;
  const int most = shmemx_max_blocks(kernel, threads, shared_bytes);
  if (most > 0 && wanted > static_cast<size_t>(most)) {
    fprintf(stderr,
            "symheap: shmemx_launch: %zu blocks were asked for, but the GPU holds only %d of this "
            "kernel at once\n",
            wanted, most);
    return 1;
  }
  void* addresses[] = {&arguments..., nullptr};
  const char* failure = symheap::core::launch_together(
      reinterpret_cast<const void*>(kernel), blocks, threads, addresses, shared_bytes, stream);
  if (failure != nullptr) fprintf(stderr, "symheap: shmemx_launch: %s\n", failure);
  return failure == nullptr ? 0 : 1;
}

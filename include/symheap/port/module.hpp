// What a translation unit with kernels needs from its own GPU runtime, which may be a static copy
// that the library cannot reach.
#pragma once

#include <cstddef>
#include <symheap/port/atomic.hpp>

// Relocatable code shares one 64 KiB constant bank, so there all units share one variable.
#if defined(__CUDACC_RDC__)
#define SYMHEAP_MODULE_CONSTANT inline __constant__
#else
#define SYMHEAP_MODULE_CONSTANT static __constant__
#endif

// <cassert> hides this under NDEBUG, but the message below is needed in every build.
#if defined(__CUDACC__)
extern "C" __host__ __device__ void __assert_fail(const char*, const char*, unsigned,
                                                  const char*) noexcept;
#endif

namespace symheap::core {

// Queues a copy into a constant variable. A failure leaves no error for the program to find.
template <class T>
static bool upload_constant(T& symbol, const void* value, void* stream) {
#if defined(__HIP__)
  if (hipMemcpyToSymbolAsync(HIP_SYMBOL(symbol), value, sizeof(T), 0, hipMemcpyHostToDevice,
                             static_cast<hipStream_t>(stream)) == hipSuccess) {
    return true;
  }
  static_cast<void>(hipGetLastError());
#else
  if (cudaMemcpyToSymbolAsync(symbol, value, sizeof(T), 0, cudaMemcpyHostToDevice,
                              static_cast<cudaStream_t>(stream)) == cudaSuccess) {
    return true;
  }
  static_cast<void>(cudaGetLastError());
#endif
  return false;
}

// How many blocks of a kernel the current GPU holds at once, or 0 if it cannot be asked.
template <class Kernel>
int resident_blocks(Kernel* kernel, int threads, std::size_t shared_bytes) {
  int device = 0;
  int multiprocessors = 0;
  int each = 0;
#if defined(__HIP__)
  const bool known = hipGetDevice(&device) == hipSuccess &&
                     hipDeviceGetAttribute(&multiprocessors, hipDeviceAttributeMultiprocessorCount,
                                           device) == hipSuccess &&
                     hipOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads,
                                                                  shared_bytes) == hipSuccess;
#else
  const bool known = cudaGetDevice(&device) == cudaSuccess &&
                     cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount,
                                            device) == cudaSuccess &&
                     cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads,
                                                                   shared_bytes) == cudaSuccess;
#endif
  return known ? each * multiprocessors : 0;
}

// Starts all blocks together. Returns null, or why it failed.
inline const char* launch_together(const void* kernel, dim3 blocks, dim3 threads, void** arguments,
                                   std::size_t shared_bytes, void* stream) {
#if defined(__HIP__)
  const hipError_t result = hipLaunchCooperativeKernel(kernel, blocks, threads, arguments,
                                                       static_cast<unsigned>(shared_bytes),
                                                       static_cast<hipStream_t>(stream));
  return result == hipSuccess ? nullptr : hipGetErrorString(result);
#else
  const cudaError_t result = cudaLaunchCooperativeKernel(
      kernel, blocks, threads, arguments, shared_bytes, static_cast<cudaStream_t>(stream));
  return result == cudaSuccess ? nullptr : cudaGetErrorString(result);
#endif
}

// The library's kernels may be started while the one before them on their stream is ending. Each
// calls this before it touches memory.
SYMHEAP_DEVICE_INLINE void await_earlier_kernels() {
#if defined(SYMHEAP_NVIDIA_PASS) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// A call that never returns saves a whole program registers, but costs relocatable code 24.
#if defined(__HIP__) || defined(__CUDACC_RDC__)
inline constexpr bool kTrapsInCallee = false;
#else
inline constexpr bool kTrapsInCallee = true;
#endif

[[noreturn]] SYMHEAP_DEVICE_INLINE void trap() {
#if defined(__HIP__)
  // A loop, since clang 15 crashes on some kernels that have several dead ends.
  for (;;) asm volatile("s_trap 2");
#else
  __trap();
  __builtin_unreachable();
#endif
}

// Has the vendor's runtime print the message once, for a kernel that cannot reach the library.
SYMHEAP_DEVICE_INLINE void print_through_vendor(const char* message, const char* routine) {
  static unsigned printed = 0;
  if (atomicExch(&printed, 1U) == 0) __assert_fail(message, "symheap", 0, routine);
}

}  // namespace symheap::core

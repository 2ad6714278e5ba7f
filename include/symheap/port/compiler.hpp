// Which compiler and which pass is reading the headers.
#pragma once

#if __cplusplus < 201703L
#error "symheap's C++ and GPU headers need C++17: add -std=c++17"
#endif

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif

#if defined(__CUDA_ARCH__)
#if __CUDA_ARCH__ < 700
#error "symheap's kernels need compute capability 7.0 or later: add, for example, -arch=native"
#endif
#define SYMHEAP_NVIDIA_PASS 1
#define SYMHEAP_GPU_PASS 1
#elif defined(__HIP_DEVICE_COMPILE__)
#define SYMHEAP_AMD_PASS 1
#define SYMHEAP_GPU_PASS 1
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define SYMHEAP_GPU_COMPILER 1
#define SYMHEAP_ANYWHERE __host__ __device__
#define SYMHEAP_DEVICE_INLINE __device__ inline __attribute__((always_inline))
#define SYMHEAP_DEVICE_COLD __device__ inline __attribute__((noinline))
#else
#define SYMHEAP_ANYWHERE
#endif

// Keeps every thread from copying a kernel's parameter when its address is taken.
#if defined(__CUDACC__)
#define SYMHEAP_IN_PLACE __grid_constant__
#else
#define SYMHEAP_IN_PLACE
#endif

// Data paths are always inlined: a call would hide address spaces and constant sizes.
#define SYMHEAP_INLINE SYMHEAP_ANYWHERE inline __attribute__((always_inline))
#define SYMHEAP_INLINED __attribute__((always_inline))  // For a lambda.
#define SYMHEAP_OUT_OF_LINE SYMHEAP_ANYWHERE inline __attribute__((noinline))
#define SYMHEAP_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)

// Arrays stay in registers only when their loops are unrolled; all other loops stay small.
#if defined(SYMHEAP_GPU_PASS)
#define SYMHEAP_UNROLL _Pragma("unroll")
#define SYMHEAP_NO_UNROLL _Pragma("unroll 1")
#else
#define SYMHEAP_UNROLL
#define SYMHEAP_NO_UNROLL
#endif

#if defined(SYMHEAP_AMD_PASS) &&                                                               \
    (defined(__GFX9__) || defined(__gfx900__) || defined(__gfx906__) || defined(__gfx908__) || \
     defined(__gfx90a__))
#define SYMHEAP_AMD_GFX9 1
#endif

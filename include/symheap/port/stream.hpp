// The vendor's stream and status types, for the headers that stand in for the vendor's own.
#pragma once

#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)
#include <hip/hip_runtime_api.h>

namespace symheap::core {
using GpuStatus = hipError_t;
using GpuStream = hipStream_t;
#if defined(HIP_API_PER_THREAD_DEFAULT_STREAM)
#define SYMHEAP_DEFAULT_STREAM hipStreamPerThread
#endif
}  // namespace symheap::core
#else
#include <cuda_runtime_api.h>

namespace symheap::core {
using GpuStatus = cudaError_t;
using GpuStream = cudaStream_t;
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
#define SYMHEAP_DEFAULT_STREAM cudaStreamPerThread
#endif
}  // namespace symheap::core
#endif

// What a null stream means in the calling translation unit, which the library cannot know.
#if !defined(SYMHEAP_DEFAULT_STREAM)
#define SYMHEAP_DEFAULT_STREAM nullptr
#endif

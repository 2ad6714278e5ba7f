// Takes the place of the GPU back end when SYMHEAP_GPU is none.
#include "base/error.hpp"
#include "memory/gpu.hpp"
#include "memory/gpu_runtime.hpp"

namespace symheap::core {

constexpr const char* kNoSupport =
    "this libsymheap was built without GPU support (-DSYMHEAP_GPU=none)";

CurrentGpu current_gpu() { throw Error(kNoSupport); }
GpuRuntime& gpu_runtime() { throw GpuError(GpuError::kNoDevice, kNoSupport); }
std::unique_ptr<Gpu> open_gpu(int /*ordinal*/) { throw Error(kNoSupport); }

}  // namespace symheap::core

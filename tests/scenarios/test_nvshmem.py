import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import test_scenarios as scenarios

ROOT = Path(__file__).resolve().parents[2]
INCLUDES = [f"-I{ROOT}/include", f"-I{ROOT}/include/vendors/nvshmem",
            f"-I{scenarios.BIN.parent}/generated/include"]
MODULE = """#include <nvshmem.h>
extern "C" __global__ void pass_on(int* inbox) { nvshmem_int_p(inbox, 7, 1 - nvshmem_my_pe()); }
"""
LOADER = """#include <nvshmem.h>
int main(int, char** argv) {
  nvshmem_init();
  cudaSetDevice(0);
  int* inbox = (int*)nvshmem_calloc(1, sizeof(int));
  CUmodule module;
  CUlibrary library;
  CUfunction kernels[2];
  if (cuModuleLoad(&module, argv[1]) || nvshmemx_cumodule_init(module) ||
      cuModuleGetFunction(kernels, module, "pass_on") ||
      cuLibraryLoadFromFile(&library, argv[1], 0, 0, 0, 0, 0, 0) || nvshmemx_culibrary_init(library) ||
      cuLibraryGetKernel((CUkernel*)kernels + 1, library, "pass_on"))
    return 2;
  for (CUfunction kernel : kernels) {
    void* arguments[] = {&inbox};
    if (cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0) || cuCtxSynchronize()) return 3;
    nvshmem_barrier_all();
    if (nvshmem_int_atomic_swap(inbox, 0, nvshmem_my_pe()) != 7) return 4;
    nvshmem_barrier_all();
  }
  return nvshmemx_cumodule_finalize(module) || nvshmemx_culibrary_finalize(library);
}
"""


class OnHost(scenarios.Job):
    def test_it_works_on_a_host_heap(self):
        self.succeeds("nvshmem_on_the_host", pes=3, SYMHEAP_MEMORY="host")

    def test_an_absent_call_fails_to_compile(self):
        def compiles(call):
            return subprocess.run(["c++", "-fsyntax-only", *INCLUDES, "-x", "c++", "-"], text=True,
                                  input=f"#include <nvshmem.h>\nint main() {{ {call}; }}",
                                  capture_output=True).returncode == 0

        self.assertTrue(compiles("nvshmem_quiet()"))
        self.assertFalse(compiles("nvshmemx_buffer_register(nullptr, 1)"))


@unittest.skipUnless(scenarios.HAS_GPU, "there is no GPU")
class OnGpu(scenarios.GpuJob):
    @unittest.skipUnless(os.environ["BACKEND"] == "cuda", "this is not a CUDA build")
    def test_a_module_that_is_loaded_at_run_time_works(self):
        build = scenarios.BIN.parent
        nvcc = [os.environ["NVCC"], "-arch=native", *INCLUDES]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "module.cu").write_text(MODULE)
            Path(folder, "loader.cpp").write_text(LOADER)
            for command in ([*nvcc, "-cubin", "module.cu"],
                            [*nvcc, "loader.cpp", f"-L{build}/lib", f"-Xlinker=-rpath={build}/lib",
                             "-lsymheap", "-lcuda"],
                            ["mpirun", "-n", "2", "./a.out", "module.cubin"]):
                subprocess.run(command, cwd=folder, check=True, timeout=120)

    def test_it_works_with_its_default_heap(self):
        self.succeeds("nvshmem_in_kernels", pes=3)
        self.succeeds("nvshmem_in_kernels", SYMHEAP_PES_PER_NODE=1)
        self.fails("kernel_exits_globally", status=5)
        self.program = "scenarios"
        self.succeeds("nvshmem_on_the_host", pes=3)

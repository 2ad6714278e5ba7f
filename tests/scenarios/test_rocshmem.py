import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import test_scenarios as scenarios

ROOT = Path(__file__).resolve().parents[2]
BUILD = scenarios.BIN.parent
IS_HIP = os.environ["BACKEND"] == "hip"
MODULE = """#include <rocshmem/rocshmem.hpp>
using namespace rocshmem;
extern "C" __global__ void pass_on(int* inbox) {
  rocshmem_ctx_int_p(ROCSHMEM_CTX_DEFAULT, inbox, 7, 1 - rocshmem_team_my_pe(ROCSHMEM_TEAM_WORLD));
  rocshmem_quiet();
}
"""
LOADER = """#include <rocshmem/rocshmem.hpp>
using namespace rocshmem;
int main(int, char** argv) {
  if (hipSetDevice(0)) return 1;
  rocshmem_init();
  hipModule_t module;
  hipFunction_t kernel;
  if (hipModuleLoad(&module, argv[1]) || hipModuleGetFunction(&kernel, module, "pass_on")) return 2;
  if (rocshmem_hipmodule_init(nullptr) == 0 || rocshmem_hipmodule_init(module) != 0) return 3;
  int* inbox = (int*)rocshmem_calloc(1, sizeof(int));
  void* arguments[] = {&inbox};
  if (hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0) || hipDeviceSynchronize()) return 4;
  rocshmem_barrier_all();
  if (rocshmem_int_g(inbox, rocshmem_my_pe()) != 7) return 5;
  rocshmem_finalize();
}
"""
ON_CUDA = {"hipSetDevice": "cudaSetDevice", "hipModule_t": "CUmodule", "hipFunction_t": "CUfunction",
           "hipModuleLoad": "cuModuleLoad", "hipModuleGetFunction": "cuModuleGetFunction",
           "hipModuleLaunchKernel": "cuLaunchKernel", "hipDeviceSynchronize": "cuCtxSynchronize"}


class OnHost(scenarios.Job):
    def test_it_works_on_a_host_heap(self):
        self.succeeds("rocshmem_on_the_host", pes=3, SYMHEAP_MEMORY="host")
        self.succeeds("rocshmem_on_the_host", SYMHEAP_MEMORY="host")

    def test_it_starts_in_every_way(self):
        self.succeeds("rocshmem_starts", pes=3, SYMHEAP_MEMORY="host")


class Module(unittest.TestCase):
    """rocshmem_hipmodule_init, with code that is loaded at run time."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "module.cu").write_text(MODULE)
        (self.folder / "loader.cpp").write_text(LOADER)

    def run_there(self, *command):
        subprocess.run(command, cwd=self.folder, check=True, timeout=120,
                       env={**os.environ, "HIP_PLATFORM": "amd"})

    def compile(self, *arguments):
        compiler = ["hipcc"] if IS_HIP else [os.environ["NVCC"], "-arch=native",
                                             *(f"-D{ours}={theirs}" for ours, theirs in ON_CUDA.items())]
        self.run_there(*compiler, "-std=c++17", f"-I{ROOT}/include", f"-I{ROOT}/include/vendors/rocshmem",
                       f"-I{BUILD}/generated/include", *arguments)

    @unittest.skipUnless(IS_HIP, "this is not a HIP build")
    def test_an_amd_module_exports_the_name_that_the_library_looks_for(self):
        self.compile("--offload-arch=gfx90a", "--cuda-device-only", "--no-gpu-bundle-output", "-c",
                     "module.cu", "-o", "module")
        symbols = subprocess.check_output(["readelf", "--dyn-syms", "-W", self.folder / "module"], text=True)
        header = (ROOT / "include/symheap/transport/device_state.hpp").read_text()
        name = re.search(r"#define SYMHEAP_DEVICE_STATE (\w+)", header)[1]
        self.assertRegex(symbols, rf"GLOBAL .* _ZL{len(name)}{name}\n")

    @unittest.skipUnless(scenarios.HAS_GPU, "it needs a GPU")
    def test_it_may_be_set_up_before_the_first_allocation(self):
        self.compile("--genco" if IS_HIP else "-cubin", "module.cu", "-o", "module")
        self.compile("loader.cpp", f"-L{BUILD}/lib", "-Xlinker", f"-rpath={BUILD}/lib", "-lsymheap",
                     *([] if IS_HIP else ["-lcuda"]))
        self.run_there("mpirun", "-n", "2", "./a.out", "./module")


@unittest.skipUnless(scenarios.HAS_GPU, "there is no GPU")
class OnGpu(scenarios.GpuJob):
    def test_kernels_and_streams_work(self):
        for scenario in ("rocshmem_in_kernels", "rocshmem_on_streams"):
            with self.subTest(scenario):
                self.succeeds(scenario, pes=3)
                self.succeeds(scenario)
                self.succeeds(scenario, SYMHEAP_PES_PER_NODE=1)

    def test_the_host_works_with_the_default_heap(self):
        self.program = "scenarios"
        self.succeeds("rocshmem_on_the_host", pes=3)

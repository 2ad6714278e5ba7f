"""Installs the build, and builds the ring against it as a user would."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BACKEND = os.environ["BACKEND"]
HAS_GPU = Path("/dev/nvidiactl").exists() or Path("/dev/kfd").exists()
FLAGS = "$(pkg-config --cflags --libs symheap)"


class Package(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.work)
        subprocess.run(["cmake", "--install", os.environ["BUILD_DIR"], "--prefix",
                        cls.work / "prefix"], check=True, stdout=subprocess.DEVNULL)
        examples = HERE.parents[1] / "examples"
        for source in (HERE / "CMakeLists.txt", examples / "ring.c", examples / "ring.hip"):
            shutil.copy(source, cls.work)
        shutil.copy(examples / "ring.hip", cls.work / "ring.cu")
        (cls.work / "other.hip").write_text(
            "#include <shmemx.h>\n__global__ void other() { shmemx_barrier_all_block(); }\n")
        cls.environment = os.environ | {
            "PKG_CONFIG_PATH": str(next(cls.work.glob("prefix/**/pkgconfig"))),
            "CMAKE_PREFIX_PATH": str(cls.work / "prefix"),
        }

    def shell(self, command):
        return subprocess.run(command, shell=True, cwd=self.work, env=self.environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300)

    def expect_ring(self, build, program, on_gpu=False):
        built = self.shell(build)
        self.assertEqual(built.returncode, 0, built.stdout)
        self.assertIn("PE 0 heard from PE 1" if HAS_GPU or not on_gpu else "no GPU was found",
                      self.shell(f"mpirun -n 2 {program}").stdout)

    def test_gcc(self):
        self.expect_ring(f"gcc -std=c11 -Wall -Wextra -pedantic -Werror ring.c {FLAGS}", "./a.out")
        self.expect_ring(f"mpicc ring.c {FLAGS}", "./a.out")

    def test_each_header_stands_alone_as_cpp17(self):
        headers = [path for path in self.work.glob("prefix/include/symheap/symheap/*.hpp")
                   if path.name != "caching_allocator.hpp"]  # It needs a vendor's header.
        self.assertGreater(len(headers), 5)
        built = self.shell("g++ -std=c++17 -Wall -Wextra -fsyntax-only $(pkg-config --cflags symheap) "
                           + " ".join(map(str, headers)))
        self.assertEqual(built.returncode, 0, built.stdout)

    def test_cmake(self):
        self.expect_ring(f"cmake -B out -DBACKEND={BACKEND} && cmake --build out", "out/ring-host")
        if BACKEND == "cuda":
            self.expect_ring("true", "out/ring", on_gpu=True)

    @unittest.skipUnless(BACKEND == "cuda", "this is not a CUDA build")
    def test_nvcc(self):
        for options in ("", "-rdc=true -x cu other.hip"):
            self.expect_ring(f"nvcc -Werror all-warnings {options} ring.cu {FLAGS}", "./a.out", True)

    @unittest.skipUnless(BACKEND == "hip", "this is not a HIP build")
    def test_hipcc(self):
        target = "" if HAS_GPU else "--offload-arch=gfx90a"
        # Debian's hipcc would otherwise link device code with the older lld that is on the path.
        for options in ("", "-fgpu-rdc -B/usr/lib/llvm-15/bin other.hip"):
            self.expect_ring(f"hipcc -std=c++17 {target} {options} ring.hip {FLAGS}", "./a.out", True)

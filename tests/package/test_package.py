"""Installs the build, moves it, and uses it as a user would."""

import os
import re
import shutil
import subprocess
import unittest

from outside import BACKEND, BUILD, HAS_GPU, Outside

FLAGS = "$(pkg-config --cflags --libs symheap)"
STRICT = "-Wall -Wextra -pedantic -Werror"
HIP = "-std=c++17" if HAS_GPU else "-std=c++17 --offload-arch=gfx90a"
RANGES = os.environ["RANGES"]
API_NAME = re.compile(r"p?(shmemx?_\w+|shmalloc|shmemalign|shrealloc|shfree|start_pes|_my_pe|_num_pes)")
RING = """
#include <cstdio>
namespace $ {}
using namespace $;
int main() {
  $_init();
  int* inbox = static_cast<int*>($_malloc(sizeof(int)));
  $_int_p(inbox, $_my_pe(), 1 - $_my_pe());
  $_barrier_all();
  printf("PE %d heard from PE %d\\n", $_my_pe(), *inbox);
  $_finalize();
}
"""

same_for_every_backend = unittest.skipUnless(BACKEND == "none", "the build with no GPU checks this")


class Package(Outside):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        subprocess.run(["cmake", "--install", BUILD, "--prefix", cls.work / "installed"], check=True,
                       stdout=subprocess.DEVNULL)
        prefix = (cls.work / "installed").rename(cls.work / "prefix")
        cls.headers = prefix / "include/symheap"
        cls.libdir = next(prefix.glob("**/pkgconfig/symheap.pc")).parents[1]
        (cls.work / "other.hip").write_text(
            "#include <shmemx.h>\n__global__ void other() { shmemx_barrier_all_block(); }\n")
        cls.environment |= {
            "PKG_CONFIG_PATH": str(cls.libdir / "pkgconfig"),
            "CMAKE_PREFIX_PATH": str(prefix),
            "PATH": f"{cls.libdir}/symheap/bin:{os.environ['PATH']}",
        }

    def exports(self, library, options=""):
        return set(self.shell(f"nm -D --defined-only -j {options} {self.libdir / library}").splitlines())

    def test_only_public_names_are_exported(self):
        words = {word for header in self.work.glob("prefix/**/*.h*") if header.is_file()
                 for word in re.findall(r"\w+", header.read_text())}

        def is_public(symbol):
            name = re.sub(r"^(typeinfo|typeinfo name|vtable) for |\[abi:\w+\]|\(.*", "", symbol)
            if re.fullmatch(r"symheap(::~?\w+)+\W*", name):
                return words.issuperset(re.findall(r"\w+", name))
            return API_NAME.fullmatch(name) or re.fullmatch(r"symheap_\w+", name)

        exports = self.exports("libsymheap.so", "--demangle")
        self.assertEqual([symbol for symbol in exports if not is_public(symbol)], [])
        self.assertIn("typeinfo for symheap::OutOfMemory", exports)
        for name in re.findall(r"\bp(\w+)\(", (self.headers / "symheap/api/pshmem_host.h").read_text()):
            self.assertTrue({name, "p" + name} <= exports, name)

    @same_for_every_backend
    def test_pkg_config(self):
        for compiler in (f"gcc -std=c11 {STRICT}", "mpicc"):
            self.shell(f"{compiler} ring.c {FLAGS}")
            self.expect_ring("./a.out")

    @same_for_every_backend
    def test_each_header_stands_alone_with_no_warning(self):
        c_headers = [*self.headers.glob("*.h"), *self.headers.glob("mpp/*.h")]
        cpp_headers = [path for path in self.headers.glob("symheap/*.hpp")
                       if path.name != "caching_allocator.hpp"]  # It needs a vendor's header.
        self.assertGreater(len(cpp_headers), 5)
        all_of_c = [self.headers / "pshmem.h"]
        checks = [("oshcc -std=c99", c_headers), ("oshcc -std=c11", c_headers),
                  ("oshcc -std=c23", c_headers),
                  ("oshc++ -std=c++17 -x c++", all_of_c + cpp_headers)]
        if clang := shutil.which("clang-22") or shutil.which("clang"):
            checks += [(f"OSHCC_CC={clang} oshcc {language}", all_of_c)
                       for language in ("-std=c99", "-std=c11", "-std=c++17 -x c++")]
            checks += [(f"OSHCC_CC={clang} oshcc -std=c++17 -x c++", [self.headers / "symheap/symheap.hpp"])]
        for compiler, headers in checks:
            for header in headers:
                (self.work / "alone.c").write_text(f"#include <{header.relative_to(self.headers)}>\n")
                with self.subTest(compiler=compiler, header=header.name):
                    self.shell(f"{compiler} {STRICT} -fsyntax-only alone.c")

    def test_find_package(self):
        self.shell(f"cmake -B out -DBACKEND={BACKEND} && cmake --build out")
        self.expect_ring("out/ring-host")
        if BACKEND == "cuda":
            self.expect_ring("out/ring", on_gpu=True)

    @same_for_every_backend
    def test_the_vendors_folders_serve_their_build_files(self):
        for vendor, header, package, targets, libraries in (
                ("nvshmem", "nvshmem_host.h", "NVSHMEM", "nvshmem::nvshmem_host nvshmem::nvshmem_device",
                 ("-lnvshmem", "-lnvshmem_host -lnvshmem_device")),
                ("rocshmem", "rocshmem/rocshmem.hpp", "rocshmem", "roc::rocshmem",
                 ("-lrocshmem", "$V/lib/librocshmem.a"))):
            (self.work / vendor).mkdir()
            (self.work / vendor / "ring.cpp").write_text(f"#include <{header}>" + RING.replace("$", vendor))
            (self.work / vendor / "CMakeLists.txt").write_text(
                f"cmake_minimum_required(VERSION 4.4)\nproject(ring CXX)\nfind_package({package} REQUIRED)\n"
                f"add_executable(ring ring.cpp)\ntarget_link_libraries(ring {targets})\n")
            home = self.libdir / "symheap" / vendor
            self.shell(f"CMAKE_PREFIX_PATH={home} cmake -S {vendor} -B {vendor}/out")
            self.shell(f"cmake --build {vendor}/out")
            self.expect_ring(f"{vendor}/out/ring", "env SYMHEAP_MEMORY=host mpirun")
            self.shell(f"g++ {STRICT} -c {vendor}/ring.cpp $(pkg-config --cflags symheap-{vendor})")
            self.shell(f"g++ -c -I{home}/include {vendor}/ring.cpp")
            for library in libraries:
                self.shell(f"V={home}; g++ ring.o -L$V/lib {library}")
                self.expect_ring("./a.out", f"env SYMHEAP_MEMORY=host LD_LIBRARY_PATH={home}/lib mpirun")

    @unittest.skipUnless(BACKEND == "cuda", "this is not a CUDA build")
    def test_nvcc_with_relocatable_code(self):
        self.shell("OSHCXX_CXX=nvcc oshc++ -Werror all-warnings -dc -x cu other.hip ring.cu")
        self.assertEqual(self.shell(f"nvcc ring.o other.o {FLAGS} -L{self.libdir}/symheap/nvshmem/lib "
                                    "-lnvshmem_device"), "")
        self.expect_ring("./a.out", on_gpu=True)

    @unittest.skipUnless(BACKEND == "hip", "this is not a HIP build")
    def test_hipcc(self):
        self.shell(f"OSHCXX_CXX=hipcc oshc++ {HIP} ring.hip")
        self.expect_ring("./a.out", "oshrun", on_gpu=True)

    @unittest.skipUnless(BACKEND == "hip", "this is not a HIP build")
    def test_hipcc_with_relocatable_code(self):
        # Debian's hipcc would otherwise link device code with the older lld that is on the path.
        self.shell(f"hipcc {HIP} -fgpu-rdc -B/usr/lib/llvm-15/bin other.hip ring.hip {FLAGS}")
        self.expect_ring("./a.out", on_gpu=True)

    @same_for_every_backend
    def test_wrappers_build_and_run_the_ring(self):
        self.shell("CC=oshcc oshcc -c ring.c && oshc++ ring.o && oshcc -v")
        output = self.expect_ring("./a.out", "env SHMEM_VERSION=1 OSHCC_CC=cc oshrun")
        self.assertIn("symheap", output)
        self.assertNotIn("SYMHEAP_", output)
        self.assertEqual(list(self.work.glob("prefix/bin/osh*")), [])

    @same_for_every_backend
    def test_compiler_wrappers_choose_compiler_and_flags(self):
        include = f"-I{self.headers}"
        link = f"-L{self.libdir} -Xlinker -rpath={self.libdir} -lsymheap"
        (self.work / "linked").symlink_to(self.libdir / "symheap/bin/oshcc")
        for command, expected in {
            "CC= ./linked --showme a.c": f"cc {include} a.c {link}",
            "CC='ccache oshcc' oshcc --showme": f"cc {include} {link}",
            "CC='ccache gcc' oshcc -c a.c --showme": f"ccache gcc {include} -c a.c",
            "CC=gcc OSHCC_CC=clang oshcc --showme -E a.c": f"clang {include} -E a.c",
            "CXX=hipcc oshc++ --showme -S a.hip": f"hipcc {include} -S a.hip",
            "CXX=g++ oshc++ --showme -Xlinker -E a.o": f"g++ {include} -Xlinker -E a.o {link}",
            "oshcc --showme:compile": include,
            "oshc++ --showme:link": link,
        }.items():
            self.assertEqual(self.shell(command).strip(), expected)

    @same_for_every_backend
    def test_oshrun_forwards_settings_to_each_program(self):
        shown = self.shell("env -i SHMEM_DEBUG=1 SYMHEAP_CHECK=1 OTHER=1 OSHRUN_MPIRUN=launch "
                           f"{self.libdir}/symheap/bin/oshrun -np 2 --showme ./a --trace : -np 1 ./b")
        exports = "-x SHMEM_DEBUG -x SYMHEAP_CHECK"
        self.assertEqual(shown.strip(), f"launch {exports} -np 2 ./a --trace : {exports} -np 1 ./b")

    @unittest.skipUnless(RANGES == "none", "this build has the trace library")
    def test_oshrun_says_that_there_is_no_trace_library(self):
        self.assertIn("--trace needs", self.shell("timeout 60 oshrun --trace -np 1 true", 1))

    def run_traced(self, settings=""):
        return self.shell(f"{settings} timeout 60 oshrun -np 1 --trace {BUILD}/bin/traced", 7)

    @unittest.skipIf(RANGES == "none", "this build has no trace library")
    def test_trace_wraps_each_call_in_a_range(self):
        self.assertEqual(self.exports("libsymheap_trace.so"),
                         {name for name in self.exports("libsymheap.so")
                          if API_NAME.fullmatch(name) and not name.startswith("p")})
        profiler = BUILD / "lib/libfake_profiler.so"
        settings = [f"NVTX_INJECTION64_PATH={profiler}"]
        if RANGES == "roctx":
            settings = []
            for name in ["librocprofiler-sdk-roctx"] + ["libroctx64"] * (not self.has_roctx()):
                (self.work / name).mkdir()
                (self.work / name / f"{name}.so").symlink_to(profiler)
                settings.append(f"LD_LIBRARY_PATH={self.work / name}")
        calls = ("shmem_init", "shmem_pcontrol", "shmem_n_pes", "shmem_global_exit")
        for setting in settings:
            self.assertEqual(re.findall(r"^(?:push \w+|pop)$", self.run_traced(setting), re.MULTILINE),
                             [line for call in calls for line in (f"push {call}", "pop")])

    def has_roctx(self):
        folders = os.environ.get("LD_LIBRARY_PATH", "").replace(":", " ")
        return "roctx" in self.shell(f"/sbin/ldconfig -p; ls / {folders}", None)

    @unittest.skipIf(RANGES == "none", "this build has no trace library")
    def test_trace_runs_with_no_profiler(self):
        self.assertEqual(self.run_traced().count("calls are not traced"),
                         int(RANGES == "roctx" and not self.has_roctx()))

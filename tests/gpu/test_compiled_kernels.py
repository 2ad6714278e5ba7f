"""Reads what the compilers make of one_call.hip. It needs no GPU."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDES = [f"-I{HERE.parents[1]}/include", f"-I{os.environ['BUILD_DIR']}/generated/include"]
NVCC = os.environ.get("NVCC") or shutil.which("nvcc")


def compile_with(*command):
    done = subprocess.run([*command, "-std=c++17", *INCLUDES, HERE / "one_call.hip"],
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@unittest.skipUnless(NVCC, "nvcc is not installed")
class Nvidia(unittest.TestCase):
    def test_any_one_call_leaves_room_for_1024_threads(self):
        for architecture in ("sm_80", "sm_90"):
            report = compile_with(NVCC, "-x", "cu", f"-arch={architecture}", "-cubin", "-o",
                                  os.devnull, "-Xptxas=-v").stderr
            kernels = re.findall(r"entry function '(call_\w+)'.*?Used (\d+) registers", report, re.S)
            self.assertGreater(len(kernels), 30)
            self.assertEqual([k for k in kernels if int(k[1]) > 64], [], architecture)
            # The path to other nodes must not cost the scalar calls any occupancy.
            scalar = [k for k in kernels if re.search("long_[pg](_|$)|atomic|quiet|fence", k[0])]
            self.assertEqual([k for k in scalar if int(k[1]) > 32], [], architecture)


# What a release and an acquire at system scope must be, up to the access that they guard.
WAIT = r"s_waitcnt vmcnt\(0\)"
AMD = {
    "gfx90a": (rf"buffer_wbl2.*?{WAIT}", r"glc.*?buffer_invl2\s+buffer_wbinvl1_vol"),
    "gfx942": (rf"buffer_wbl2 sc0 sc1.*?{WAIT}", r"sc0 sc1.*?buffer_inv sc0 sc1"),
    "gfx1100": (rf"{WAIT}\s+s_waitcnt_vscnt null, 0x0", r"glc.*?buffer_gl1_inv\s+buffer_gl0_inv"),
}
FUNCTION = r"^(?:call_|_Z\w+?(?=allocate_out_of_line))(\w+):(.*?)^\.Lfunc_end"
STORE = r"(global|flat)_store_(dwordx2|b64)"


@unittest.skipUnless(shutil.which("clang++-22") and Path("/usr/include/hip").exists(),
                     "clang-22 and the HIP headers are not installed")
class Amd(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.kernels = {}
        for target in AMD:
            text = compile_with("clang++-22", "-x", "hip", "-O2", f"--offload-arch={target}",
                                "--rocm-path=/usr", "-nogpulib", "--cuda-device-only", "-S", "-o",
                                "-", "-include", HERE / "amd_builtins.hpp").stdout
            for name, body in re.findall(FUNCTION, text, re.S | re.M):
                cls.kernels[target, name] = re.sub(r";(?!.*Folded Spill).*", "", body)

    def matching(self, pattern):
        found = [(*key, body) for key, body in self.kernels.items() if re.search(pattern, key[1])]
        self.assertGreaterEqual(len(found), 3 * len(AMD))
        return found

    def test_a_signal_follows_a_finished_release(self):
        for target, name, body in self.matching("putmem_signal|barrier_all"):
            self.assertTrue(re.search(f"{AMD[target][0]}.*?{STORE}", body, re.S), (target, name))

    def test_no_call_spills_registers_to_scratch_memory(self):
        spilling = [(target, name) for target, name, body in self.matching("^shmem|^pool")
                    if "Folded Spill" in body]
        self.assertEqual(spilling, [])

    def test_copies_have_several_loads_of_16_bytes_in_flight(self):
        wide = "_(?:dwordx4|b128)"
        for target, name, body in self.matching("putmem|getmem|broadcast|fcollect"):
            runs = re.split(r"s_waitcnt[^\n]*vmcnt\(0\)", body)
            most = max(len(re.findall(f"(?:global|flat)_load{wide}", run)) for run in runs)
            self.assertGreaterEqual(most, 4, (target, name))
            self.assertRegex(body, f"(global|flat)_store{wide}", (target, name))

    def test_fence_and_quiet_release(self):
        for target, name, body in self.matching("fence|quiet"):
            self.assertTrue(re.search(AMD[target][0], body, re.S), (target, name))

    def test_no_store_passes_a_write_back(self):
        for target, name, body in self.matching(""):
            for between in re.findall(rf"buffer_wbl2(.*?)(?:{WAIT}|\Z)", body, re.S):
                self.assertNotRegex(between, "_store|_atomic|s_barrier|s_endpgm", (target, name))

    def test_waits_poll_at_system_scope_and_then_acquire(self):
        for target, name, body in self.matching("wait_until|test|barrier_all"):
            self.assertTrue(re.search(AMD[target][1], body, re.S), (target, name))

    def test_a_pool_releases_a_block_before_it_is_free_and_acquires_a_new_one(self):
        for (target, name), body in self.kernels.items():
            release, acquire = AMD[target]
            if name == "pool_free":
                self.assertTrue(re.search(f"{release}.*?atomic_and", body, re.S), target)
            elif name.startswith("allocate_out_of_line"):
                self.assertTrue(re.search(acquire, body, re.S), target)
        self.assertEqual(sum("allocate_out_of_line" in name for _, name in self.kernels), len(AMD))

    def test_scalar_accesses_have_system_scope(self):
        for target, name, body in self.matching(r"long_[pg](_|$)"):
            if target == "gfx942":
                self.assertRegex(body, r"_(load|store)_dwordx2 .* sc0 sc1", name)
            elif "long_g" in name:
                self.assertRegex(body, r"_load_(dwordx2|b64) .* glc", (target, name))

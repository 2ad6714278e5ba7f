"""Builds each libFuzzer target and runs it from a fixed seed: briefly, or for FUZZ_SECONDS."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CLANG = "clang++-22"
VALUES = ["1", "1.5g", "32T", "4 GiB", "1e3", "'+12 bytes'", "5min", "0.1s", "1.5h", "never", "off", "on",
          "nan", "gpu_fixed", "host", "buddy"]


def has_libfuzzer():
    if shutil.which(CLANG) is None:
        return False
    resources = subprocess.check_output([CLANG, "-print-resource-dir"], text=True).strip()
    return any(Path(resources).glob("lib/*/libclang_rt.fuzzer*"))


def settings_seeds():
    names = re.findall(r'"([A-Z]+_[A-Z_]+)"', (ROOT / "src/base/settings.cpp").read_text())
    return [f"{name}={value}".encode() for name in names + ["SYMHEAP_SIZE"] for value in VALUES]


def network_seeds():
    """Scripts in the form that network_fuzzer.cpp and message_script.hpp read."""
    put, get, update, fetch, letter, describe = range(6)
    reply, full_gpu, free_gpu, ask_for_8_bytes = 1, [13], [5], [6, 7]

    def record(kind, key=0, offset=56, size=8):
        return [key, offset, size, kind, 2, 1] + ([] if kind in (get, describe) else [9])

    def batch(*records, start=(0,)):
        return [*start, len(records), *sum(records, []), 0]

    def header(sequence, kind=0, source=1):
        return [7, 0, sequence, 255, *(source - 1).to_bytes(2, "big", signed=True), kind, 1]

    scripts = [batch(record(kind, key)) for kind in range(6) for key in (0, 1)]
    scripts += [header(1, kind) + [8, 0, 0] for kind in range(1, 6)]
    scripts += [batch(record(put), start=header(1, source=source)) for source in (-1, 3)]
    scripts += [batch(record(kind, offset=offset)) for kind in (put, get) for offset in (88, 89, 127, 128)]
    scripts += [
        batch(record(put), record(put, offset=88, size=16)),
        batch(record(put), start=header(2)) + batch(record(update)),
        batch(*[record(get, offset=192, size=254)] * 5),
        batch(record(letter, offset=16), record(letter, offset=16)),
        full_gpu + batch(record(put), record(fetch, key=1)) + batch(record(get)) + free_gpu,
        ask_for_8_bytes + header(1, reply) + [8, 0, 0],
    ]
    return [bytes([0] + script) for script in scripts]


@unittest.skipUnless(has_libfuzzer(), f"{CLANG} and its libFuzzer are not installed")
class Fuzz(unittest.TestCase):
    def succeed(self, command, folder):
        result = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                text=True, errors="replace")
        self.assertEqual(result.returncode, 0, result.stdout[-8000:])
        return result.stdout

    def build(self, target, sources, folder):
        """One translation unit, with fmt's own code left to its library, compiles much sooner."""
        includes = [ROOT / "src", ROOT / "include", ROOT / "tests",
                    Path(os.environ["BUILD_DIR"]).resolve() / "generated/include"]
        self.succeed([CLANG, "-std=c++23", "-O0", "-gline-tables-only", "-fno-sanitize-recover=all",
                      "-fsanitize=fuzzer,address,undefined", *(f"-I{path}" for path in includes),
                      *(f"--include={source}.cpp" for source in ["base/format", *sources]),
                      HERE / f"{target}.cpp", "-lfmt", "-o", target], folder)

    def fuzz(self, target, sources, seeds, runs):
        seconds = os.environ.get("FUZZ_SECONDS")
        with tempfile.TemporaryDirectory() as folder:
            self.build(target, sources, folder)
            corpus = Path(folder, "corpus")
            corpus.mkdir()
            for number, seed in enumerate(seeds):
                (corpus / str(number)).write_bytes(seed)
            extent = [f"-max_total_time={seconds}", "-len_control=0"] if seconds else [f"-runs={runs}"]
            # The report of a failure spells out an input of up to 256 bytes.
            output = self.succeed([f"./{target}", "-max_len=256", "-seed=1", "-reload=0", "-timeout=20",
                                   "-close_fd_mask=2", "-print_funcs=0", *extent, corpus], folder)
        print(target, re.search(r"#\d+\sDONE.*", output)[0])

    def test_settings(self):
        self.fuzz("settings_fuzzer", ["base/sizes", "base/settings", "base/text"], settings_seeds(), 10000)

    def test_network(self):
        network = ["decode", "exposures", "message", "network", "network_one_sided", "network_progress",
                   "responder"]
        self.fuzz("network_fuzzer", ["base/log", "base/waits", *(f"network/{name}" for name in network)],
                  network_seeds(), 3000)

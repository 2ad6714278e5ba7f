"""The other ways to get symheap: a Debian package, and FetchContent."""

import json
import shutil
import unittest

from outside import BUILD, ROOT, Outside


class Sources(Outside):
    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
    def test_deb(self):
        self.shell(f"cpack --config {BUILD}/CPackConfig.cmake -B deb")
        [package] = self.work.glob("deb/symheap_*.deb")
        depends = {entry.split()[0] for entry in self.shell(f"dpkg -f {package} Depends").split(",")}
        for needed in ("libc6", "libstdc++6", "libopenmpi", "libucx", "openmpi-bin"):
            self.assertTrue(any(name.startswith(needed) for name in depends), f"{needed}: {depends}")
        self.assertEqual(self.shell(f"dpkg -I {package} triggers"), "activate-noawait ldconfig\n")

        self.shell(f"dpkg -x {package} unpacked")
        self.assertEqual(list(self.work.glob("unpacked/usr/bin/osh*")), [])
        [wrappers] = self.work.glob("unpacked/usr/**/symheap/bin")
        self.shell(f"{wrappers}/oshcc ring.c")
        self.expect_ring("./a.out", f"{wrappers}/oshrun")

    @unittest.skipUnless((ROOT / ".git").exists(), "this is not a git checkout")
    def test_fetch_content(self):
        """It builds the last commit, not the working tree."""
        commit = self.shell(f"git -C {ROOT} rev-parse HEAD").strip()
        out = self.work / "out"
        self.shell("mkdir -p out/.cmake/api/v1/query && touch out/.cmake/api/v1/query/codemodel-v2")
        # A compiler cache would only fill up with objects of a temporary folder.
        self.shell(f"cmake -G Ninja -B out -DREPOSITORY={ROOT.as_uri()} -DCOMMIT={commit} -DSYMHEAP_GPU=none "
                   "-DCMAKE_CXX_COMPILER_LAUNCHER=")

        cache = (out / "CMakeCache.txt").read_text().splitlines()
        self.assertIn("BUILD_TESTING:BOOL=ON", cache)
        self.assertIn("CMAKE_BUILD_TYPE:STRING=", cache)
        for leak in ("compile_commands.json", "CPackConfig.cmake"):
            self.assertFalse((out / leak).exists(), leak)
        self.assertIn("Total Tests: 0", self.shell("ctest --test-dir out -N"))
        targets = [json.loads(path.read_text()) for path in out.glob(".cmake/api/v1/reply/target-*")]
        [program] = [target for target in targets
                     if target["type"] == "EXECUTABLE" and not target.get("imported")]
        self.assertEqual(program["name"], "ring-host")
        self.assertNotRegex(json.dumps(program["compileGroups"]), "-Wall|-std=|-fPI")

        self.shell("cmake --build out")
        self.expect_ring("out/ring-host")

"""Starts each PE by hand, as a framework's launcher does."""

import os
import subprocess
import tempfile
import unittest

from test_scenarios import BIN

A_BYTE_OF_THE_SECRET = 40


class Launchers(unittest.TestCase):
    def run_pes(self, scenario, *pes, **settings):
        """Each PE is given by its own settings. Returns each one's status and output."""
        with tempfile.TemporaryDirectory() as folder:
            shared = {**os.environ, "FOLDER": folder, "SYMHEAP_INTERFACE": "lo", "SYMHEAP_MEMORY": "host",
                      "SIZE": len(pes), **settings}
            started = [subprocess.Popen(["timeout", "30", BIN / "scenarios", scenario], text=True,
                                        env={k: str(v) for k, v in {**shared, "RANK": rank, **own}.items()},
                                        stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
                       for rank, own in enumerate(pes)]
            outputs = [process.communicate()[0] for process in started]
        return [(process.returncode, output) for process, output in zip(started, outputs)]

    def test_each_start_runs_a_ring_on_one_node_and_on_two(self):
        for scenario in ("by_id", "by_nvshmem_id", "by_all_gather"):
            for per_node in (3, 2):
                with self.subTest(scenario, per_node=per_node):
                    self.assertEqual(self.run_pes(scenario, {}, {}, {}, SYMHEAP_PES_PER_NODE=per_node),
                                     [(0, "finished\n")] * 3)

    def test_the_job_of_an_id_outlives_an_init_that_fails(self):
        first, second = self.run_pes("by_nvshmem_id", {}, {}, FAIL_ONCE=1)
        self.assertEqual((first[0], second), (0, (0, "finished\n")))
        self.assertIn("SYMHEAP_TIMEOUT=soon", first[1])

    def test_a_wrong_secret_is_refused_and_the_missing_pe_is_named(self):
        maker, friend, stranger = self.run_pes("by_id", {}, {}, {"SPOIL_ID": A_BYTE_OF_THE_SECRET},
                                               SYMHEAP_START_TIMEOUT=1)
        self.assertEqual((maker[0], friend, stranger[0]), (1, (1, ""), 1))
        self.assertRegex(maker[1], "1 of 3 PEs did not arrive .*: PE 2\n")
        self.assertIn("has refused this PE", stranger[1])

    def test_wrong_arguments_are_named(self):
        for pes, message in ((({}, {"SIZE": 3}), "PE 0 has size = 2, but PE 1 has size = 3"),
                             (({"SIZE": 3}, {"SIZE": 3}, {"RANK": 1}), "two processes have rank = 1"),
                             (({"SPOIL_ID": 0},), "id is not from shmemx_get_unique_id"),
                             (({"SYMHEAP_INTERFACE": "none7"},), "matches SYMHEAP_INTERFACE=none7")):
            with self.subTest(message):
                results = self.run_pes("by_id", *pes)
                self.assertEqual({status for status, _ in results}, {1})
                self.assertIn(message, results[0][1])

    def test_a_failed_callback_is_named(self):
        [(status, output)] = self.run_pes("all_gather_fails", {})
        self.assertEqual(status, 1)
        self.assertIn("the program's all_gather returned 7", output)

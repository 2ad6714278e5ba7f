"""Stalls, deaths and SYMHEAP_CHECK: the message, its being the only one, and the exit status."""

import os
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from test_scenarios import HAS_GPU, TWO_NODES, GpuJob, Job

ON_ONE_NODE = "SYMHEAP_PES_PER_NODE" not in os.environ and not Job.on_namespaces
LOST = r"(PE {0} has died|lost the link to PE {0})"
GOES_ON = r"a wait has lasted {} s. The job goes on; SYMHEAP_TIMEOUT would end it:\n"
ENDS = r"a wait has lasted {} s, which ends the job \(SYMHEAP_TIMEOUT\):\n"
WAITED = r": has waited \d+\.\d s for "


def side_by_side(*checks):
    """They mostly sleep."""
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda check: check(), checks))


class Patient(Job):
    # As by default, so that the others are not killed before they can speak.
    launcher = ["mpirun", "--mca", "odls_base_sigkill_timeout", "1"]


class Stalls(Job):
    def test_a_long_wait_is_reported_once_and_the_job_goes_on(self):
        self.succeeds("one_is_late_for_a_barrier",
                      GOES_ON.format(0.5) + f"  PEs 0-1, 3: shmem_barrier_all{WAITED}PE 2, which has not "
                      "arrived\n  PE 2: not waiting in the library$", pes=4, SYMHEAP_STALL_REPORT=0.5)

    def test_short_waits_do_not_add_up(self):
        self.succeeds("short_waits_add_up", SYMHEAP_TIMEOUT=1.5)

    def test_the_timeout_ends_the_job_and_says_who_waits_for_what(self):
        self.fails("each_waits_for_something_else",
                   ENDS.format(1) + f"  PE 0: shmem_long_wait_until{WAITED}the word at 0x.* >= 7; it is -4\n"
                   f"  PE 1: shmem_set_lock{WAITED}the lock at 0x.*, with ticket 1; ticket 0 holds it\n"
                   f"  PE 2: shmem_long_wait_until_any{WAITED}one of the words .* == 1; the first is -4\n"
                   f"  PE 3: shmem_malloc{WAITED}PEs 0-2, which have not arrived", pes=4, SYMHEAP_TIMEOUT=1)

    @unittest.skipUnless(ON_ONE_NODE, "across nodes it is a lost link")
    def test_a_stopped_pe_is_named(self):
        self.fails("the_first_is_stopped", "PE 0: no sign of life", SYMHEAP_TIMEOUT=2.5)

    @unittest.skipUnless(ON_ONE_NODE, "there are no nodes yet")
    def test_a_stalled_init_is_reported(self):
        job = self.start("one_never_starts", SYMHEAP_STALL_REPORT=1)
        self.assertEqual(job.returncode, 0)
        self.assertIn("shmem_init: has waited for the other PEs", job.stdout)


class Deaths(Patient):
    def test_the_others_flush_and_end_and_the_status_is_kept(self):
        jobs = side_by_side(
            partial(self.fails, "one_crashes", LOST.format(1), pes=4, status=139),
            partial(self.fails, "the_first_is_killed", LOST.format(0), pes=4, status=137),
            partial(self.fails, "one_exits_with_3", "PE 1 exited with status 3", pes=4, status=3))
        self.assertEqual([job.stdout.count("unflushed") for job in jobs], [3, 3, 4])

    def test_leaving_ends_the_job_only_if_others_wait_for_it(self):
        side_by_side(
            partial(self.fails, "one_exits_with_0", "PE 1 exited while others wait for it:\n  PE 0", pes=3),
            partial(self.fails, "one_skips_its_teams_barrier",
                    f"PE 1 called shmem_finalize while .*\n  PE 0: shmem_team_sync{WAITED}PE 1"),
            partial(self.succeeds, "one_finalizes_early"))

    def test_pes_that_all_fail_have_time_to_say_why(self):
        job = self.fails("all_fail_and_the_first_says_why", "exited with status 2", status=2)
        self.assertIn("usage", job.stdout)


class Checks(Job):
    def start(self, scenario, pes=2, **settings):
        return super().start(scenario, pes, **{"SYMHEAP_CHECK": 1, **settings})

    def test_calls_are_held_to_their_blocks(self):
        block = r"80 bytes at 0x\w+, from shmem_malloc \(allocation 1 of this heap\)"
        self.fails("overruns_a_block",
                   f"shmem_long_put: 72 bytes from dest = .* run 8 bytes past .*: {block}")
        self.fails("overruns_a_local_block", "shmem_long_iget: 88 bytes from dest")
        self.fails("overruns_in_a_collective", "shmem_long_fcollect: 96 bytes from dest")
        self.fails("overruns_a_teams_block", "shmem_int_p: 4 bytes from dest .* run 1 bytes past")
        self.fails("uses_a_freed_block", "shmem_long_atomic_inc: dest = 0x.* is in no live block")
        self.succeeds("overruns_a_block", SYMHEAP_CHECK="off")

    def test_freed_blocks_are_poisoned_and_leaks_listed(self):
        self.succeeds("reads_poison_and_leaks", "2 blocks of 104 bytes in all were never freed:\n"
                      "  80 bytes .* shmem_malloc .*\n  24 bytes .* shmem_realloc .*$")


@unittest.skipUnless(HAS_GPU, "there is no GPU")
class StuckKernels(Patient, GpuJob):
    def test_disagreement_names_both_calls(self):
        side_by_side(
            partial(self.fails, "kernel_roots_differ",
                    "shmemx_int_broadcast_block, in block 0(?=.*PE 0 is in "
                    "broadcast of 12 bytes[^P]* root 0).*PE 1 is in broadcast of 12 bytes[^P]* root 1"),
            partial(self.fails, "kernel_sizes_differ", "(?=.*PE 0 [^P]* 12 bytes).*PE 1 [^P]* 200000 bytes"),
            partial(self.fails, "kernel_buffers_differ", "another dest, source or stride|from offset 400512"),
            partial(self.fails, "stream_sum_meets_barrier",
                    r"(?=.*PE 0 is in reduce \(4-byte integer sum\) of 200000 bytes).*PE 1 is in a barrier"))

    @unittest.skipIf("SYMHEAP_PES_PER_NODE" in os.environ, "across nodes the host does it for any scope")
    def test_different_scopes_are_named(self):
        self.fails("kernel_scopes_differ", "of 4000 bytes.* at another scope")

    def test_misuse_is_named(self):
        destroyed = ("shmem_ctx_int_atomic_inc, in block 0, thread 0 of a kernel: "
                     "ctx = 0x.* has been destroyed")
        side_by_side(*(partial(self.fails, scenario, ", in block .*: another thread, block or stream")
                       for scenario in ("two_blocks_in_one_barrier", "a_second_block_joins_later")))
        self.fails("kernel_uses_its_destroyed_context", destroyed, pes=1)
        job = self.fails("kernel_uses_the_hosts_destroyed_context", destroyed, pes=1)
        self.assertIn("was alive", job.stdout)

    def test_stalls_are_reported(self):
        side_by_side(
            partial(self.succeeds, "kernel_is_late_for_a_barrier",
                    rf"  PE 0: .*barrier.*, in block 0, thread \d+ of a kernel{WAITED}PE 1, which has not",
                    SYMHEAP_STALL_REPORT=1.4),
            partial(self.succeeds, "long_waits_have_ended"),
            partial(self.succeeds, "kernels_short_waits_add_up", SYMHEAP_TIMEOUT=2),
            partial(self.fails, "kernel_and_stream_wait_for_words",
                    f"  PE 0: shmem_int_wait_until, in block 5, thread 0 of a kernel{WAITED}.* < -2; "
                    "it is 0\n"
                    f"  PE 1: shmemx_int_wait_until_on_stream{WAITED}.* == 9; it is 0", SYMHEAP_TIMEOUT=2))

    def test_spinning_kernels_end_with_the_job_and_leave_the_gpu_fit_for_the_next(self):
        side_by_side(
            partial(self.fails, "exits_with_3_while_kernels_spin", "PE 1 exited with status 3", status=3),
            partial(self.fails, "exits_with_0_while_kernels_spin", "PE 1 exited while others wait for it"),
            partial(self.fails, "skips_a_kernels_barrier", "PE 1 called shmem_finalize while others wait"))
        if Path("/dev/nvidiactl").exists():
            self.launcher = [TWO_NODES.with_name("symheap-mps"), *self.launcher]
        self.fails("killed_while_kernels_spin", LOST.format(1), status=137)
        self.succeeds("picks_no_gpu")

    def test_the_check_covers_streams_and_gpu_heaps(self):
        self.program = Job.program
        check = {"SYMHEAP_CHECK": 1, "SYMHEAP_MEMORY": "gpu"}
        side_by_side(
            partial(self.fails, "overruns_on_a_stream", "_on_stream: dest = .* in no live block", **check),
            partial(self.succeeds, "reads_poison_and_leaks", "2 blocks of 104 bytes", **check))

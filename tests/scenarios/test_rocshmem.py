import unittest

import test_scenarios as scenarios


class OnHost(scenarios.Job):
    def test_it_works_on_a_host_heap(self):
        self.succeeds("rocshmem_on_the_host", pes=3, SYMHEAP_MEMORY="host")


@unittest.skipUnless(scenarios.HAS_GPU, "there is no GPU")
class OnGpu(scenarios.GpuJob):
    def test_it_works_with_its_default_heap(self):
        self.succeeds("rocshmem_in_kernels", pes=3)
        self.succeeds("rocshmem_in_kernels", SYMHEAP_PES_PER_NODE=1)
        self.program = "scenarios"
        self.succeeds("rocshmem_on_the_host", pes=3)

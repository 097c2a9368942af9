"""A very large function is cut into several, and means the same."""

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal

from tests import support
from tests.compiler.support import stage

STEP = """
    for (uint i = 0; i < (v & 3); i++) v = v * {factor}u + first;
    if (v & 16) seen[get_global_id(0)] ^= v;
    {barrier}"""
KERNEL = """kernel void k(global uint *out, global uint *seen, int rounds) {{
    uint first = get_global_id(0), v = first;
    for (int round = 0; round < rounds; round++) {{ {steps} }}
    out[get_global_id(0)] = v;
}}"""
FACTORS = range(3, 243, 2)


def source(factors, barrier_every=0):
    barriers = factors[::barrier_every] if barrier_every else ()
    steps = (STEP.format(factor=n, barrier="barrier(0);" * (n in barriers)) for n in factors)
    return KERNEL.format(steps="".join(steps))


def test_only_the_general_code_of_a_large_kernel_is_cut():
    assert stage(source(FACTORS), "outline_stretches").count("call void @weftcl_k.groups.") > 2
    assert stage(source(FACTORS), "outline_stretches", zero_offset=True) == ""
    assert stage(source(FACTORS[:10]), "outline_stretches") == ""


@pytest.mark.parametrize("barrier_every", [0, 10])
def test_values_cross_the_cuts_and_go_round_a_loop(queue, barrier_every):
    first = np.arange(100, dtype=np.uint32)
    v, seen = first, np.zeros_like(first)
    for factor in [*FACTORS] * 3:
        for i in range(3):
            v = np.where(i < (v & 3), v * np.uint32(factor) + first, v)
        seen ^= np.where(v & 16, v, 0).astype(np.uint32)

    results = np.zeros((2, 100), np.uint32)
    buffers = [cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=row) for row in results]
    kernel = support.build(queue.context, source(FACTORS, barrier_every)).k
    kernel(queue, (100,), (50,), *buffers, np.int32(3))
    for row, buffer in zip(results, buffers, strict=True):
        cl.enqueue_copy(queue, row, buffer)
    assert_array_equal(results, [v, seen])

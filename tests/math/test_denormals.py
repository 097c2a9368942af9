"""What `-cl-denorms-are-zero` changes, and what it leaves alone."""

import numpy as np
import pyopencl as cl
import pytest

from tests import support
from tools.accuracy.functions import TYPES

FLUSH = "-cl-denorms-are-zero"
SCALE = "kernel void scale(global REAL *x, global REAL *by) { x[get_global_id(0)] *= *by; }"


@pytest.fixture(autouse=True)
def on_the_cpu(device):
    if not device.type & cl.device_type.CPU:
        pytest.skip("the option is a hint, which only the CPU device takes")


def scaled(queue, real, value, factor, *options):
    """The range is long enough to reach every thread."""
    kernel = support.build(queue.context, SCALE, [f"-DREAL={real}", *options]).scale
    x = np.full(100_000, value, TYPES[real])
    support.launch(queue, kernel, len(x), None, x, np.array([factor], x.dtype))
    return set(x)


@pytest.mark.parametrize("real", ["float", "double"])
def test_denormal_results_and_operands_count_as_zero(queue, real):
    least = np.finfo(TYPES[real]).smallest_normal
    assert scaled(queue, real, least, 0.5, FLUSH) == {0}
    assert scaled(queue, real, least / 2, 4, FLUSH) == {0}
    assert scaled(queue, real, least, 2, FLUSH) == {least * 2}


def test_other_programs_and_the_host_keep_their_denormals(queue):
    least = np.finfo(np.float32).smallest_normal
    assert scaled(queue, "float", least, 0.5, FLUSH) == {0}
    (half,) = scaled(queue, "float", least, 0.5)
    assert half * 2 == least


@pytest.mark.parametrize("real", ["float", "double"])
def test_fmod_is_exact_just_below_a_multiple(queue, real):
    source = f"kernel void rest(global {real} *x) {{ x[0] = fmod(x[0], x[1]); }}"
    y = 4 * np.finfo(TYPES[real]).smallest_normal
    x = np.array([3 * y - y / 8, y])
    support.launch(queue, support.build(queue.context, source, [FLUSH]).rest, 1, None, x)
    assert x[0] == y - y / 8


def flushed_bits():
    source = """kernel void k(global float *out, int one, int steps) {
        float tiny = out[0], product = 1;
        for (int n = 0; n < steps; n++) product *= 1e-10f;
        out[0] = tiny * one;
        out[1] = fma(one * 1e-30f, 1e-10f, 0.0f);
        out[2] = product * 1e30f;
        out[3] = sqrt(as_float(one));
        out[4] = ldexp((float)one, -140);
    }"""
    out, arguments = np.full(5, 1e-40, np.float32), (np.int32(1), np.int32(4))
    options = "-cl-denorms-are-zero"
    support.run_kernel(support.open_queue(), source, 1, None, out, *arguments, options=options)
    return out.view(np.uint32).tolist()


def test_what_a_variant_knows_is_flushed_alike():
    general, specialized = (
        support.call_in_child(flushed_bits, env={"WEFTCL_SPECIALIZE": when})
        for when in ("0", "always")
    )
    assert specialized == general

"""Legal kernels that LLVM 22, left to itself, would compile wrongly."""

import numpy as np
import pytest

from tests.compiler.support import run_variant

TYPES = {"char": np.int8, "short": np.int16, "int": np.int32}


@pytest.mark.parametrize("width", [4, 8, 16])
@pytest.mark.parametrize("narrow", TYPES)
def test_a_last_lane_that_stores_a_narrowed_value_spares_its_neighbours(narrow, width):
    source = f"""kernel void k(global {narrow} *y, global const long *x) {{
        int i = get_local_id(0);
        y[i] = x[i] ^ x[i] >> 29;
    }}"""
    items = width + 1
    x = np.random.default_rng(0).integers(2**61, 2**62, items)
    y = np.zeros(items + 8, TYPES[narrow])
    run_variant(source, (items,), (items,), y, x, width=width, local_size=(items, 1, 1))
    assert y.tolist() == [*(x ^ x >> 29).astype(y.dtype), *[0] * 8]


@pytest.mark.parametrize("step", [1, 5])
def test_an_index_that_wraps_around_does_so_in_scalar_code(step):
    source = f"""kernel void k(global int *y, global const int *x) {{
        int start = get_group_id(0) * 64, i = get_local_id(0);
        int seen = x[start + (i + {step}) % 64];
        barrier(CLK_GLOBAL_MEM_FENCE);
        int first = y[start + i];
        barrier(CLK_GLOBAL_MEM_FENCE);
        y[start + i] = first + seen;
    }}"""
    x, y = np.arange(256, dtype=np.int32), np.zeros((3, 64), np.int32)
    sizes = {"global_size": (192, 1, 1), "local_size": (64, 1, 1)}
    run_variant(source, (192,), (64,), y, x, width=1, zero_offset=True, **sizes)
    np.testing.assert_array_equal(y, np.roll(x.reshape(4, 64)[:3], -step, 1))

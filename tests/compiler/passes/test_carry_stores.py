"""A loop takes from a register only what its previous iteration has surely stored."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import at_end_of_page, run_variant, stage

ROWS, LENGTH = 19, 300
KERNEL = """kernel void k(global int *all, global int *others, int n) {{
    global int *x = all + get_global_id(0) * 300, *y = others + get_global_id(0) * 300;
    for ({loop}) {{ {body}; }}
}}"""
UP, DOWN = ("int j = 2; j < n; j++", range(2, 140)), ("int j = n; j > 1; j--", range(140, 1, -1))
WRAPPING = "uchar j = 250; j != n; j++", [*range(250, 256), *range(140)]


@pytest.mark.parametrize("width", [1, 8])
@pytest.mark.parametrize(
    ("loop", "body", "is_carried"),
    [
        (UP, "x[j] += x[j - 1]", True),
        (UP, "x[j] = x[j - 1]", True),
        (DOWN, "x[j] -= x[j + 1]; y[j] = y[j + 1] ^ x[j + 1]", True),
        (UP, "x[j] += x[j - 2]", False),
        (DOWN, "x[j] += x[j - 1]", False),
        (UP, "x[j] += x[j - 1]; x[y[j] & 127] = j", False),
        (WRAPPING, "x[j + 1] += x[j]", False),
    ],
)
def test_recurrences(width, loop, body, is_carried):
    source = KERNEL.format(loop=loop[0], body=body)
    data = np.random.default_rng(0).integers(0, 200, (2, ROWS, LENGTH), np.int32)
    expected = data.copy()
    for x, y in zip(*expected, strict=True):
        for j in loop[1]:
            exec(body, {"x": x, "y": y, "j": j})
    x, y = map(at_end_of_page, data)
    run_variant(source, (ROWS,), (ROWS,), x, y, 140, disjoint=True, width=width)
    assert_array_equal([x, y], expected)
    assert bool(stage(source, "carry_stores", disjoint=True)) == is_carried


def test_a_buffer_that_may_be_the_same_one_stops_it():
    source = KERNEL.format(loop=UP[0], body="x[j] += x[j - 1]; y[j] = 0")
    assert not stage(source, "carry_stores")

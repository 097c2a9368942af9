"""Arrays of vectors, whose elements need no sorting into fields if they all fare alike."""

import numpy as np
import pytest

from tests.compiler.support import stage
from tests.support import run_kernel

ITEMS = 256
KERNEL = """kernel void k(global int *restrict y, global int *restrict z, global int *x, int n) {
    int i = get_global_id(0);
    intN a = vloadN(i, x), b = vloadN(i + 1, x), c;
    BODY;
    vstoreN(c, i, y);
}"""


def keeps_order(queue, body, expect, length=4):
    """Check what `body` leaves in `c` and in `z`, and say whether the pass applied."""
    source = KERNEL.replace("BODY", body).replace("N", str(length))
    x = np.random.default_rng(0).integers(-999, 999, (ITEMS + 3, length), np.int32)
    y, z = np.zeros((2, ITEMS, length), np.int32)
    run_kernel(queue, source, ITEMS, None, y, z, x, np.int32(3))
    expected = expect(x[:ITEMS], x[1 : ITEMS + 1], np.arange(ITEMS)[:, None])
    for actual, wanted in zip((y, z), expected, strict=True):
        np.testing.assert_array_equal(actual, np.broadcast_to(wanted, actual.shape))
    return bool(stage(source, "keep_element_order", width=8))


@pytest.mark.parametrize("length", [2, 3, 4, 8, 16])
def test_vectors_of_every_length_stay_as_they_lie(queue, length):
    assert keeps_order(queue, "c = a * n + b", lambda a, b, i: (a * 3 + b, 0), length)


ALIKE = {
    "c = a; for (int k = 0; k < n; k++) c = 2 * c + b": lambda a, b, i: (8 * a + 7 * b, 0),
    "c = a > b ? a - 1 : max(b, n)": lambda a, b, i: (np.where(a > b, a - 1, b.clip(3)), 0),
    "c = convert_intN(convert_doubleN(a) * 2.0)": lambda a, b, i: (2 * a, 0),
    "c = a * b; vstoreN(c - a, i, z)": lambda a, b, i: (a * b, a * b - a),
}
UNLIKE = {
    "c = a + b.wzyx": lambda a, b, i: (a + b[:, ::-1], 0),
    "c = a + i": lambda a, b, i: (a + i, 0),
    "c = a * b.x": lambda a, b, i: (a * b[:, :1], 0),
    "c = a * (intN)(1, 2, 3, n)": lambda a, b, i: (a * [1, 2, 3, 3], 0),
    "c = a + b; c.y = a.y - b.y": lambda a, b, i: (a + b * [1, -1, 1, 1], 0),
    "c = i % 3 ? a : b": lambda a, b, i: (np.where(i % 3, a, b), 0),
    "c = a * b; z[4 * i] = a.z": lambda a, b, i: (a * b, a[:, 2:3] * [1, 0, 0, 0]),
    "c = a * b; vstoreN(c + i, i, z)": lambda a, b, i: (a * b, a * b + i),
}


@pytest.mark.parametrize("body", ALIKE)
def test_the_same_work_on_each_field_needs_no_sorting(queue, body):
    assert keeps_order(queue, body, ALIKE[body])


@pytest.mark.parametrize("body", UNLIKE)
def test_whatever_tells_fields_or_items_apart_needs_sorting(queue, body):
    assert not keeps_order(queue, body, UNLIKE[body])

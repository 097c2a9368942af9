"""A pointer that is cast from bytes may be misaligned, as other platforms for CPUs allow."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import run_variant

ITEMS, ROW, STEPS = 32, 128, 2
KERNEL = """kernel void k(global uchar *rows, global uchar *in, global int *at, int steps) {{
    int me = get_global_id(0);
    global uchar *row = rows + me * {row};
    local ulong shared[{items}][{row} / 8];
    ulong own[{row} / 8];
    {space} uchar *bytes = ({space} uchar *){array};
    for (int i = 0; i < {row}; i++) bytes[i] = row[i];
    {space} {type} *to = ({space} {type} *)(bytes + {offset});
    for (int i = 0; i < steps; i++) *to++ ^= ((global {type} *)(in + {offset}))[i];
    for (int i = 0; i < {row} / 8; i++) ((global ulong *)row)[i] = (({space} ulong *)bytes)[i];
}}"""
ARRAYS = {"private": "own", "local": "shared[me]", "global": "row"}
SIZES = {"ushort": 2, "uint": 4, "ulong": 8, "uint4": 16}


@pytest.mark.parametrize("space", ARRAYS)
@pytest.mark.parametrize("type", SIZES)
@pytest.mark.parametrize(("offset", "width"), [("at[me]", 16), ("at[3]", 8), ("at[me]", 1)])
def test_misaligned_accesses_reach_their_bytes(space, type, offset, width):
    rng, size = np.random.default_rng(0), STEPS * SIZES[type]
    rows, given = rng.integers(0, 256, (ITEMS, ROW), np.uint8), rng.integers(0, 256, ROW, np.uint8)
    at, want = np.arange(ITEMS, dtype=np.int32), rows.copy()
    for me in range(ITEMS):
        start = me if offset == "at[me]" else 3
        want[me, start:][:size] ^= given[start:][:size]
    words = {"space": space, "type": type, "offset": offset, "array": ARRAYS[space]}
    source = KERNEL.format(items=ITEMS, row=ROW, **words)
    run_variant(source, (ITEMS,), (ITEMS,), rows, given, at, STEPS, width=width, disjoint=True)
    assert_array_equal(rows, want)

"""In first code, many bulky accesses of one kind share their instructions."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import run_variant, stage

ITEMS, ROWS, STEPS = 53, 64 * 12, 24
KERNEL = """kernel void k(global uint4 *out, global const uint4 *in, global const int *picks) {{
    int i = get_global_id(0), first = {index};
    uint4 sum = 0;
    if ({guard}) {{ {steps} }}
}}"""
STEP = "sum = sum.yzwx * 3u + in[first + {0}]; out[first + {0}] = sum;"
INDICES = {
    "picks[i]": lambda i, picks: picks[i],
    "i * 12": lambda i, _: i * 12,
    "i / 4 * 40 + i % 4": lambda i, _: i // 4 * 40 + i % 4,
}
GUARDS = {"1": lambda picks: picks >= 0, "picks[i] % 3": lambda picks: picks % 3 != 0}


def source(index="picks[i]", guard="1", steps=STEPS):
    offsets = (step * ROWS for step in range(steps))
    return KERNEL.format(index=index, guard=guard, steps="".join(map(STEP.format, offsets)))


def calls(text, **variant):
    widened = stage(text, "widen", width=16, **variant)
    return [widened.count(f"@weft.{kind}.") for kind in ("load", "store")]


def test_only_many_accesses_in_first_code_become_calls():
    assert min(calls(source())) >= STEPS
    assert calls(source(steps=2)) == [0, 0]
    assert calls(source(), effort="most") == [0, 0]


@pytest.mark.parametrize("cpu", [None, "haswell", "x86-64-v2"])
@pytest.mark.parametrize("guard", GUARDS)
@pytest.mark.parametrize("index", INDICES)
def test_each_lane_reads_and_writes_its_own_places(index, guard, cpu):
    random = np.random.default_rng(5)
    picks = random.permutation(ROWS)[:ITEMS].astype(np.int32)
    given = random.integers(0, 2**32, (STEPS * ROWS, 4), np.uint32)
    first = INDICES[index](np.arange(ITEMS), picks)[GUARDS[guard](picks)]
    expected, sums = np.zeros_like(given), np.zeros((len(first), 4), np.uint32)
    for step in range(STEPS):
        sums = np.roll(sums, -1, axis=1) * np.uint32(3) + given[first + step * ROWS]
        expected[first + step * ROWS] = sums

    out = np.zeros_like(given)
    run_variant(source(index, guard), (ITEMS,), (ITEMS,), out, given, picks, cpu=cpu, width=16)
    assert_array_equal(out, expected)

"""Filters whose taps are written out, with each way of treating the border."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.compiler.support import at_end_of_page, run_variant, stage
from weftcl.compiler.cpu.vectorize.thin_out_tests import thin_out_tests
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I8
from weftcl.compiler.ir.values import Constant, Function, Parameter

WIDTH, REACH = 208, 7
TAPS = range(-REACH, REACH + 1)
BORDERS = {
    "edge": "in[clamp(AT, 0, w - 1)]",
    "constant": "(AT >= 0 && AT < w ? in[AT] : 0)",
    "reflect": "in[AT < 0 ? -AT : AT >= w ? 2 * w - 2 - AT : AT]",
    "wrap": "in[AT < 0 ? AT + w : AT >= w ? AT - w : AT]",
}
PROMISES = {
    "first": {"effort": "normal", "zero_offset": True, "disjoint": True},
    "hot": {"zero_offset": True, "global_size": (WIDTH, 1, 1), "integers": ((2, WIDTH),)},
}


def source(border):
    taps = (BORDERS[border].replace("AT", f"(x + {tap})") for tap in TAPS)
    steps = "".join(f"sum = sum * 3 + {tap};" for tap in taps)
    return f"""kernel void k(global const uint *in, global uint *out, int w) {{
        int x = get_global_id(0); uint sum = 0; {steps} out[x] = sum;
    }}"""


@pytest.mark.parametrize("width", [None, 1])
@pytest.mark.parametrize("variant", PROMISES)
@pytest.mark.parametrize("border", BORDERS)
def test_a_filter_gives_numpys_result(border, variant, width):
    values = at_end_of_page(np.random.default_rng(0).integers(0, 2**32, WIDTH, np.uint32))
    padded, expected = np.pad(values, REACH, border), np.zeros(WIDTH, np.uint32)
    for tap in TAPS:
        expected = expected * 3 + padded[REACH + tap :][:WIDTH]
    out, sizes = np.zeros_like(expected), (WIDTH,)
    run_variant(source(border), sizes, sizes, values, out, WIDTH, width=width, **PROMISES[variant])
    assert_array_equal(out, expected)


@pytest.mark.parametrize("variant", PROMISES)
@pytest.mark.parametrize("border", BORDERS)
def test_the_interior_reads_each_tap_from_its_own_place(border, variant):
    interior = stage(source(border), "plan_accesses", **PROMISES[variant]).split("define ")[1]
    assert interior.count("Strided(stride=4") == len(TAPS) + 1


def evaluate(value, known):
    if isinstance(value, Constant):
        return np.int8(value.number)
    if value in known:
        return known[value]
    left, right = (evaluate(each, known) for each in value.operands)
    if value.op != "icmp":
        return getattr(operator, value.op)(left, right)
    kind = {"s": np.int8, "u": np.uint8}[value.detail[0]]
    return getattr(operator, value.detail[1:])(left.view(kind), right.view(kind))


@given(
    predicate=st.sampled_from(
        [sign + order for sign in "su" for order in ("lt", "le", "gt", "ge")]
    ),
    offsets=st.sets(st.integers(-200, 200), min_size=4, max_size=8),
    is_swapped=st.booleans(),
    is_negated=st.booleans(),
)
def test_the_outermost_tests_vouch_for_all_even_where_sums_wrap(
    predicate, offsets, is_swapped, is_negated
):
    build, place, bound = Builder(Function("f")), Parameter(I8), Parameter(I8)
    tests = []
    for offset in offsets:
        sides = build.add(build.add(place, offset // 2), offset - offset // 2), bound
        test = build.icmp(predicate, *sides[:: -1 if is_swapped else 1])
        tests.append(build.invert(test) if is_negated else test)
    every = np.arange(256).astype(np.int8)
    known = dict(zip((place, bound), np.meshgrid(every, every), strict=True))
    before, after = (
        np.all([evaluate(test, known) for test in each], axis=0)
        for each in (tests, thin_out_tests(build, tests))
    )
    assert not np.any(after & ~before)


def test_the_taps_of_a_long_filter_need_three_tests():
    build, place, bound = Builder(Function("f")), Parameter(I8), Parameter(I8)
    kept = thin_out_tests(build, [build.icmp("slt", build.add(place, n), bound) for n in TAPS])
    known = {place: np.arange(30, dtype=np.int8), bound: np.int8(20)}
    assert len(kept) == 3
    assert np.all([evaluate(test, known) for test in kept], axis=0).sum() == 20 - REACH

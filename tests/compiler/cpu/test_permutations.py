"""A shuffle by a mask that is not constant is one instruction for each work-item."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.builtins import kit
from tests.compiler.support import generate, run_variant, stage

SIZES = list(itertools.product((2, 4, 8, 16), repeat=2))


@pytest.mark.parametrize("cpu", ["skylake-avx512", "haswell"])
def test_lanes_are_not_worth_a_blend_for_each_element(cpu):
    source = """kernel void k(global uchar16 *x, global uchar16 *masks) {
        int i = get_global_id(0);
        x[i] = shuffle(x[i], masks[i]);
    }"""
    assert generate(source, cpu).width == 1
    assert "vpshufb" in stage(source, "assembly", cpu=cpu)


@pytest.mark.parametrize("effort", ["normal", "most"])
@pytest.mark.parametrize("cpu", [None, "haswell", "x86-64-v2"])
@pytest.mark.parametrize("type", ["uchar", "short", "float", "ulong"])
def test_every_pair_of_sizes(type, cpu, effort):
    given = np.arange(1, 33).astype(kit.TYPES[type])
    masks = kit.random_bits(type, 16).view(kit.unsigned_like(type))
    steps = (
        f"vstore{n}(shuffle(vload{m}(0, x), vload{n}(0, masks)), 0, out + {32 * at});"
        f"vstore{n}(shuffle2(vload{m}(0, x), vload{m}(1, x), vload{n}(0, masks)), 0,"
        f" out + {32 * at + 16});"
        for at, (m, n) in enumerate(SIZES)
    )
    source = f"""kernel void k(global {type} *out, global {type} *x,
                               global {kit.name_of(masks)} *masks) {{ {"".join(steps)} }}"""
    out = np.zeros((len(SIZES), 2, 16), given.dtype)
    run_variant(source, (1,), (1,), out, given, masks, cpu=cpu, width=1, effort=effort)
    for (m, n), (one, two) in zip(SIZES, out, strict=True):
        assert_array_equal(one[:n], given[masks[:n] % m])
        assert_array_equal(two[:n], given[masks[:n] % (2 * m)])

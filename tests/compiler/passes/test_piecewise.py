"""Lanes whose addresses are neighbours only within runs move in pieces, and get what is theirs."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import at_end_of_page, run_variant, stage

GROUP, ITEMS = 64, 128
KERNEL = """kernel void k(global {type} *in, global {type} *out, global char *is_on, int pitch) {{
    uint me = get_local_id(0), id = get_global_id(0);
    if ({guard}) out[{target}] = in[{source}];
}}"""
PROMISES = {"local_size": (GROUP, 1, 1), "zero_offset": True, "disjoint": True, "width": 16}
TYPES = {
    "uchar": (np.uint8, 1),
    "float": (np.float32, 1),
    "long": (np.int64, 1),
    "float2": (np.float32, 2),
    "int4": (np.int32, 4),
}


@pytest.mark.parametrize(
    ("index", "plan"),
    [
        ("me / 8 * pitch + me % 8", "Piecewise(lanes=8, stride=4"),
        ("me / 4 * 1000 + me % 4 + pitch", "Piecewise(lanes=4, stride=4"),
        ("2 * me / 16 * pitch + 2 * me % 16", "Piecewise(lanes=8, stride=8"),
        ("me / 8 * 1024 + me % 8 + pitch", "Piecewise(lanes=8, stride=4"),
        ("me / 8 * pitch", "Piecewise(lanes=8, stride=0"),
        ("(me + 1) / 8 * pitch + (me + 1) % 8", "Gather"),
        ("me / 2 * pitch + me % 2", "Gather"),
    ],
)
def test_the_plan_for_a_load(index, plan):
    source = KERNEL.format(type="float", guard=1, target="id", source=index)
    assert plan in stage(source, "plan_accesses", **PROMISES)


def random_index(rng, is_distinct):
    """Its text is the same in Python, but for the division."""
    name, size = "id" if is_distinct else rng.choice(["me", "id"]), rng.choice([2, 4, 8, 16, 32])
    position = f"({rng.choice([1, 1, 1, 2])} * {name} + {rng.choice([0, 0, 0, 1, 4, 8])})"
    low = rng.choice(
        [f"{position} % {size}", f"({position} % {size} ^ {size // 2})", f"{position} % {size} * 2"]
        + ([] if is_distinct else ["0", f"({position} & {rng.randrange(32)})"])
    )
    return f"{position} / {size} * {rng.choice(['pitch', 64])} + {low}"


@pytest.mark.parametrize("seed", range(40))
def test_random_tiles_are_copied_right(seed):
    rng = random.Random(seed)
    type, guard = rng.choice(list(TYPES)), rng.choice(["1", "is_on[id]"])
    texts = {"target": random_index(rng, True), "source": random_index(rng, False)}
    ids = np.arange(ITEMS)
    is_on = np.int8([guard == "1" or rng.random() < 0.6 for _ in ids])
    names = {"id": ids[is_on > 0], "me": ids[is_on > 0] % GROUP, "pitch": 67}
    target, source = (eval(text.replace("/", "//"), names) for text in texts.values())
    dtype, count = TYPES[type]
    given = np.arange(1, (source.max() + 1) * count + 1).astype(dtype).reshape(-1, count)
    want = np.zeros((target.max() + 1, count), dtype)
    out, kernel = at_end_of_page(want), KERNEL.format(type=type, guard=guard, **texts)
    want[target] = given[source]
    cpu = rng.choice([None, "haswell"])
    promises = PROMISES | {"width": rng.choice([8, 16, 32]), "cpu": cpu}
    run_variant(kernel, (ITEMS,), (GROUP,), at_end_of_page(given), out, is_on, 67, **promises)
    assert_array_equal(out, want, kernel)

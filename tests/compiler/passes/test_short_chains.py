"""A chain of short steps on a private array runs without branches, even if no lane is left."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import run_variant, stage

ITEMS, CANDIDATES = 70, 90
NEAREST = """kernel void k(global int *points, global int *out, int n) {{
    int me = get_global_id(0), best[{count}];
    for (int j = 0; j < {count}; j++) best[j] = INT_MAX;
    for (int i = 0; i < n; i++) {{
        int distance = abs(points[i] - points[me]), j = {count} - 1;
        if (distance >= best[j]) continue;
        for (; j > 0 && best[j - 1] > distance; j--) best[j] = best[j - 1];
        best[j] = distance;
        {more}
    }}
    for (int j = 0; j < {count}; j++) out[j * {items} + me] = best[j];
}}"""
PROMISES = {"disjoint": True, "width": 16}


def test_an_insertion_has_no_branch_for_each_step():
    sources = (NEAREST.format(count=count, items=ITEMS, more="") for count in (6, 16))
    short, long = (stage(source, "linearize", **PROMISES) for source in sources)
    assert short.count(" any ") == long.count(" any ") > 0


@pytest.mark.parametrize("cpu", [None, "haswell"])
@pytest.mark.parametrize("count", [2, 7, 16, 30])
def test_the_nearest_are_kept_and_what_follows_runs_only_after_an_insertion(count, cpu):
    more = f"atomic_inc(out + {count * ITEMS});"
    points = np.int32(np.random.default_rng(count).integers(0, 1000, CANDIDATES))
    out, source = (
        np.zeros(count * ITEMS + 1, np.int32),
        NEAREST.format(count=count, items=ITEMS, more=more),
    )
    run_variant(source, (ITEMS,), (ITEMS,), points, out, CANDIDATES, cpu=cpu, **PROMISES)
    distances = abs(points[:, None] - points[:ITEMS])
    assert_array_equal(out[:-1].reshape(count, ITEMS), np.sort(distances, 0)[:count])
    as_near = [(distances[:i] <= distances[i]).sum(0) for i in range(CANDIDATES)]
    assert out[-1] == np.less(as_near, count).sum()


def random_steps(rng, depth):
    def place():
        return rng.choice([f"v[{rng.randrange(6)}]", f"v[{rng.randrange(6)}]", "x"])

    def step():
        test = rng.choice([f"{place()} > {place()}", f"{place()} > 900", "n > 5", "me == 17"])
        if depth and rng.random() < 0.6:
            other = f" else {random_steps(rng, depth - 1)}" * (rng.random() < 0.3)
            return f"if ({test}) {random_steps(rng, depth - 1)}{other}"
        usual = [f"{place()} = {place()} + {rng.randrange(9)};"] * 10
        rare = ["break;", "continue;", "x += in[n];", "atomic_inc(out);", "x = n;"]
        return rng.choice(usual + rare)

    return "{" + " ".join(step() for _ in range(rng.randint(1, 3))) + "}"


@pytest.mark.parametrize("seed", range(24))
def test_random_steps_give_what_one_work_item_at_a_time_gives(seed):
    rng = random.Random(seed)
    source = f"""kernel void k(global int *in, global int *out, int n) {{
        int me = get_global_id(0), x = in[me], v[6];
        for (int j = 0; j < 6; j++) v[j] = in[me + j + 1];
        for (int i = 0; i < n; i++) {{ v[(x + i) & 3] ^= i; {random_steps(rng, 4)} }}
        out[me + 1] = x + v[0] + 3 * v[1] + 5 * v[2] + 7 * v[3] + 11 * v[4] + 13 * v[5];
    }}"""
    given = np.int32(np.random.default_rng(seed).integers(0, 1000, ITEMS + 7))
    results, n = np.zeros((2, ITEMS + 1), np.int32), rng.choice([3, 8])
    for width, out in zip((1, rng.choice([4, 16])), results, strict=True):
        run_variant(source, (ITEMS,), (ITEMS,), given, out, n, disjoint=True, width=width)
    assert_array_equal(*results, source)

"""A sieve passes over only the work-items that would have done nothing."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import at_end_of_page, run_variant, stage

KERNEL = """kernel void k(global {type} *marks, global int *starts, global int *out, int n) {{
    int v = get_global_id(0);
    {body};
}}"""
WALK = "for (int e = starts[v]; e < starts[v + 1]; e++) out[v] += e"
GUARDS = {
    "v < n && marks[v] == 2": lambda v, marks: marks == 2,
    "v < n && marks[v]": lambda v, marks: marks != 0,
    "v < n && marks[v] > starts[v] % 4": lambda v, marks: marks > 2 * v % 4,
    "v < n && (v == 40 || marks[v] == 1)": lambda v, marks: (v == 40) | (marks == 1),
    "v > 2 && v < n && marks[v - 3]": lambda v, marks: (v > 2) & (np.roll(marks, 3) != 0),
    "v == 33 && v < n && marks[v]": lambda v, marks: (v == 33) & (marks != 0),
}
PROMISES = {"disjoint": True, "width": 1, "effort": "most"}
TYPES = {"char": np.int8, "int": np.int32, "long": np.int64, "float": np.float32}


def _is_sifted(body):
    return bool(stage(KERNEL.format(type="int", body=body), "sift_items", **PROMISES))


@pytest.mark.parametrize("guard", list(GUARDS)[:5])
def test_a_guard_on_neighbouring_data_gets_a_sieve(guard):
    assert _is_sifted(f"if ({guard}) {WALK}")


@pytest.mark.parametrize(
    "body",
    [
        WALK,
        f"if (v < n) {WALK}",
        f"if (marks[starts[v]]) {WALK}",
        f"if (((volatile global int *)marks)[v]) {WALK}",
        f"out[v] = 0; if (marks[v]) {WALK}",
        f"if (marks[v]) {WALK}; else out[v] = 0",
    ],
)
def test_other_regions_get_none(body):
    assert not _is_sifted(body)


@pytest.mark.parametrize("cpu", [None, "haswell"])
@pytest.mark.parametrize(("type", "guard"), [*zip([*TYPES, "int", "int"], GUARDS, strict=True)])
def test_each_work_item_with_work_runs_once(type, guard, cpu):
    source = KERNEL.format(type=type, body=f"if ({guard}) {WALK}")
    for n, size, group in [(1, 1, 1), (96, 96, 32), (150, 192, 64), (207, 210, 70)]:
        v, marks = np.arange(n), np.random.default_rng(n).choice([0, 0, 1, 2], n)
        marks[64:96] = 2
        arrays = TYPES[type](marks), np.int32(2 * np.arange(n + 1)), np.zeros(n, np.int32)
        arrays = [at_end_of_page(each) for each in arrays]
        run_variant(source, (size,), (group,), *arrays, n, cpu=cpu, **PROMISES)
        assert_array_equal(arrays[2], (4 * v + 1) * GUARDS[guard](v, marks))


def test_a_guard_after_a_barrier():
    body = f"""local int copy[64]; int me = get_local_id(0);
        copy[63 - me] = marks[v]; barrier(CLK_LOCAL_MEM_FENCE);
        if (me < n && copy[me]) {WALK}"""
    assert _is_sifted(body)
    v, marks = np.arange(128), np.int32(np.random.default_rng(0).random(128) < 0.3)
    for n in (0, 40, 64):
        out, source = np.zeros(128, np.int32), KERNEL.format(type="int", body=body)
        run_variant(source, (128,), (64,), marks, np.int32(2 * np.arange(129)), out, n, **PROMISES)
        assert_array_equal(out, (4 * v + 1) * (v % 64 < n) * marks[v ^ 63])

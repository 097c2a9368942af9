"""What first code tells the service about a hot variant: its gain, and the values it needs."""

import pytest

from tests.compiler.support import generate


def test_bounds_and_divisors_are_told_from_integers_that_are_only_data():
    source = """kernel void k(global uint *out, uint seed, uint key, uint modulus, uint count) {
        uint x = get_global_id(0) ^ (seed * 3);
        for (uint i = 0; i < count - 1; i++) x = x * x % (modulus | 1);
        if (x == key || x < 99) *out = x;
    }"""
    assert generate(source).data_arguments == (1, 2)


@pytest.mark.parametrize(
    ("statement", "is_bound"),
    [
        ("sum += a[j] * x[column[j]]", True),
        ("sum += a[j] * x[j]", False),
        ("a[j] = x[column[j]]", False),
        ("atomic_xchg(x + column[j], 1)", True),
    ],
)
def test_sparse_sums_and_locked_atomics_are_bound_by_latency(statement, is_bound):
    source = f"""kernel void k(global float *a, global float *x, global int *column,
                               global int *starts, global float *out) {{
        int row = get_global_id(0);
        float sum = 0;
        for (int j = starts[row]; j < starts[row + 1]; j++) {statement};
        out[row] = sum;
    }}"""
    assert generate(source, items_per_thread=1).gains_little == is_bound


@pytest.mark.parametrize(
    ("value", "gains_little"),
    [
        ("in[i] * 2", True),
        ("in[clamp(i + 1, 0, n)]", True),
        ("in[i % n] * in[i / n]", False),
        (" + ".join(f"in[clamp(i + {tap}, 0, n)]" for tap in range(200)), False),
    ],
    ids=["plain", "clamp", "flat index", "long filter"],
)
def test_straight_code_gains_little_unless_it_divides_or_keeps_its_clamps(value, gains_little):
    source = f"""kernel void k(global float *in, global float *out, int n) {{
        int i = get_global_id(0);
        out[i] = {value};
    }}"""
    assert generate(source).gains_little == gains_little

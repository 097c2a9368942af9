"""Rows whose sums run side by side give the bits that they give one after another."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.compiler.support import at_end_of_page, run_variant, stage
from weftcl.compiler.pipeline import PassRunner

ROWS, COLUMNS = 71, 37
KERNEL = """kernel void k(global int *starts, global float *a, global float *x, global float *y,
                          int rows, int columns) {{
    for ({outer}) {{ float sum = 0; {body}; }}
}}"""
EACH, THIRDS = "int r = 0; r < rows; r++", "uint r = 1; r < rows; r += 3"
SPARSE = "for (int j = starts[r]; j < starts[r + 1]; j++)"
DENSE = "for (int j = 0; j < columns; j++)"
CASES = [
    (EACH, f"{SPARSE} sum += a[j] * x[j & 31]; y[r] = sum", True),
    (THIRDS, f"{SPARSE} sum += a[j] * x[j & 31]; y[r] += sum", True),
    (EACH, f"{SPARSE} y[r] -= a[j]", True),
    (EACH, f"y[r] = 0; {SPARSE} y[r] += a[j]", True),
    (EACH, f"{DENSE} sum += a[r * columns + j] * x[j]; if (sum > 0) y[r] = sum", True),
    (THIRDS, "for (ulong j = 1; j < columns; j += 2) sum += a[j * rows + r]; y[r] = sum", True),
    (f"int r = 0; r < {ROWS}; r++, y++", f"{DENSE} sum += a[r + j]; *y = sum", True),
    (EACH, f"global float *p = a + r; {DENSE} sum += *p++; y[r] = sum", True),
    (EACH, f"{SPARSE} sum += a[j] * y[j & 31]; y[r] = sum", False),
    (EACH, f"{SPARSE} sum += a[j]; y[r + 1] = y[r] + sum", False),
    (EACH, f"{SPARSE} sum += a[j]; y[r] = sum; y[r + 1] = 1", False),
    (EACH, f"{SPARSE} sum += a[j]; y[r / 2] = sum", False),
    (EACH, f"{SPARSE} sum += a[j]; y[starts[r] & 7] = sum", False),
    (EACH, f"{SPARSE} sum += a[j]; vstore2((float2)sum, 0, y + r)", False),
    (EACH, f"{SPARSE} sum += a[j]; y[r] = sum; atomic_inc(starts + 99)", False),
]


@pytest.mark.parametrize(("outer", "body", "is_jammed"), CASES)
def test_only_independent_rows_are_jammed(outer, body, is_jammed):
    source = KERNEL.format(outer=outer, body=body)
    assert (
        bool(stage(source, "jam_sums", disjoint=True, width=1, global_size=(1, 1, 1))) == is_jammed
    )


@pytest.mark.parametrize(
    ("rows", "order"), [(0, 0), (1, 0), (4, 0), (5, 0), (ROWS, 0), (ROWS, 1), (ROWS, -1)]
)
@pytest.mark.parametrize(("outer", "body"), [case[:2] for case in CASES if case[2]])
def test_the_bits_stay(outer, body, rows, order):
    """With the rows in order of their lengths, one stream ends long before the others."""
    source, results = KERNEL.format(outer=outer, body=body), []
    for skipped in ((), ("jam_sums",)):
        rng = np.random.default_rng(rows)
        lengths = rng.choice([0, 1, 16, 17, 18, 30, 60], ROWS)
        lengths = np.sort(lengths)[::order] if order else lengths
        starts = at_end_of_page(np.int32([0, *np.cumsum(lengths)]))
        size = int(starts[-1]) if "starts" in body else ROWS * COLUMNS
        a, x, y = (at_end_of_page(np.float32(rng.normal(size=n))) for n in (size, COLUMNS, ROWS))
        passes = PassRunner(strict=True, skipped=skipped)
        promises = {"disjoint": True, "width": 1, "global_size": (1, 1, 1), "passes": passes}
        run_variant(source, (1,), (1,), starts, a, x, y, rows, COLUMNS, **promises)
        results.append(y.view(np.int32))
    assert_array_equal(*results)


def test_first_code_is_jammed_too():
    source = KERNEL.format(outer=EACH, body=CASES[0][1])
    assert stage(source, "jam_sums", disjoint=True, width=1, effort="normal")


def test_buffers_that_may_be_the_same_one_stop_it():
    source = KERNEL.format(outer=EACH, body=CASES[0][1])
    assert not stage(source, "jam_sums", width=1, global_size=(1, 1, 1))

"""Reductions, scans and matrix products against NumPy, on each path that a size can take."""

import numpy as np
import pytest
from hypothesis import strategies as st

import weftcl.tensor as xp
from tests.tensor import helpers
from tests.tensor.helpers import assert_same, for_all, others, pair, small_numbers

ORDERED = ["max", "min", "argmin"]
SHAPES = [(3, 5), (5, 70), (3, 40_001), (40_001, 3), (300, 257), (2000, 40)]


every_way = pytest.mark.parametrize("mode", ["as it is", "compiled", "as a GPU"], indirect=True)


def test_sums_of_any_layout_along_any_axes(mode, examples):
    @for_all(examples(12), helpers.operands("float32"), st.data(), st.booleans())
    def check(operand, data, keepdims):
        x, a = operand
        axes = tuple(axis for axis in range(a.ndim) if data.draw(st.booleans()))
        assert_same(xp.sum(x, axis=axes, keepdims=keepdims), a.sum(axes, keepdims=keepdims))


@pytest.mark.sample("name", ["argmax"], ["sum", "max", "min", "argmin", "any", "count_nonzero"])
@every_way
def test_long_and_short_ranges(mode, name):
    for shape in SHAPES:
        x, a = pair(shape, "float32")
        for axis in (0, 1):
            assert_same(getattr(xp, name)(x, axis=axis), getattr(np, name)(a, axis=axis))


def test_long_sums():
    for shape in SHAPES:
        x, a = pair(shape, "float32")
        assert_same(xp.sum(x, axis=0), a.sum(0))
        assert_same(xp.sum(x, axis=1), a.sum(1))


def test_a_long_range_that_is_not_contiguous(mode):
    x, a = pair((600, 300), "float32")
    assert_same(xp.argmax(x[1:-1, 1:-1]), a[1:-1, 1:-1].argmax())


@pytest.mark.sample("dtype", *others("float32"))
@pytest.mark.sample("name", ["prod", "std", "all"], ["sum", "mean", "cumulative_prod", *ORDERED])
def test_every_reduction(name, dtype):
    x, a = pair((7,), dtype)
    if name in ORDERED and a.dtype.kind == "c":
        with pytest.raises(TypeError, match=f"{name} is not defined for complex"):
            getattr(xp, name)(x)
    else:
        assert_same(getattr(xp, name)(x), getattr(np, name)(a), ulps=8)


@every_way
def test_nan_and_infinity_are_extremes(mode):
    rows = np.zeros((3, 100), "float32")
    rows[0, [40, 70]] = np.nan
    rows[1] = -np.inf
    rows[2, [17, 33]] = np.inf
    x = xp.asarray(rows)
    assert_same(xp.max(x, axis=1), rows.max(1))
    assert_same(xp.argmax(x, axis=1), rows.argmax(1))


def test_float32_sums_keep_their_digits():
    x = xp.full((1 << 22,), 0.1, dtype=xp.float32)
    assert float(xp.mean(x)) == pytest.approx(0.1, rel=2e-5)


def test_nothing_to_reduce():
    x = xp.empty((0, 3), dtype=xp.float32)
    assert xp.sum(x, axis=0).tolist() == [0, 0, 0]
    assert np.isnan(xp.mean(x, axis=0).numpy()).all()
    with pytest.raises(ValueError, match=r"max of no elements: shape \(0, 3\)"):
        xp.max(x, axis=0)


@pytest.mark.parametrize("mode", ["as it is", "as a GPU"], indirect=True)
def test_running_sums(mode):
    for shape, axis in [((0,), 0), ((70_000,), 0), ((3, 700, 2), 1), ((5, 300), 0), ((300, 5), 1)]:
        x, a = pair(shape, "int64")
        for initial in (False, True):
            options = {"axis": axis, "include_initial": initial}
            assert_same(xp.cumulative_sum(x, **options), np.cumulative_sum(a, **options))


@pytest.mark.sample("dtype", ["float32"], ["float64"])
@pytest.mark.parametrize("mode", ["as it is", "as a GPU"], indirect=True)
def test_matrix_products_of_awkward_sizes(mode, dtype):
    for left, right in [
        ((1, 1), (1, 1)),
        ((13, 7), (7, 33)),
        ((330, 340), (340, 329)),
        ((17, 120_000), (120_000, 18)),
        ((3, 5000), (5000, 2)),
        ((2, 3, 2500), (2, 2500, 4)),
        ((4, 5, 6), (6, 2)),
        ((2, 1, 3, 4), (5, 4, 2)),
    ]:
        (x, a), (y, b) = pair(left, dtype), pair(right, dtype, 1)
        assert_same(x @ y, a @ b)
        assert_same(y.mT @ x.mT, b.mT @ a.mT)


@pytest.mark.sample("dtype", *others("float32"))
def test_products_of_other_dtypes_and_of_vectors(dtype):
    (x, a), (y, b), (v, u) = pair((3, 4), dtype), pair((4, 2), dtype, 1), pair((4,), dtype, 2)
    assert_same(x @ y, a @ b)
    assert_same(v @ y, u @ b)
    assert_same(xp.vecdot(x, v), np.vecdot(a, u))


def test_products_under_other_names():
    (x, a), (y, b) = pair((2, 3, 4), "float32"), pair((4, 5, 3), "float32", 1)
    axes = ((1, 2), (2, 0))
    assert_same(xp.tensordot(x, y, axes=axes), np.tensordot(a, b, axes))
    assert_same(x[0, :, :0] @ y[:0, 0], np.zeros((3, 3), "float32"))
    assert_same(xp.linalg.outer(x[0, 0], y[0, 0]), np.outer(a[0, 0], b[0, 0]))
    assert_same(xp.linalg.vector_norm(x), np.linalg.vector_norm(a), ulps=4)
    start = small_numbers((3, 3), "float32")
    total = xp.asarray(start).addmm_(x[0], y[:, 0], beta=2, alpha=3)
    assert_same(total, 2 * start + 3 * (a[0] @ b[:, 0]))

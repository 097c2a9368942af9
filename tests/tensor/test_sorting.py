"""Sorting, searching, sets and random numbers against NumPy."""

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.tensor.helpers import assert_same, others, pair

both_ways = pytest.mark.parametrize("mode", ["as it is", "as a GPU"], indirect=True)


@both_ways
def test_sorting_is_stable_at_any_length(mode):
    for shape, axis in [
        ((0,), 0),
        ((1,), 0),
        ((33,), 0),
        ((2304,), 0),
        ((2, 12_000), 1),
        ((3, 100), 1),
        ((70, 2), 0),
    ]:
        x, a = pair(shape, "float32")
        assert_same(xp.argsort(x, axis=axis), np.argsort(a, axis, stable=True))
        assert_same(xp.argsort(x, axis=axis, descending=True), np.argsort(-a, axis, stable=True))
        assert_same(xp.sort(x, axis=axis), np.sort(a, axis))


@both_ways
def test_special_values_sort_as_in_numpy(mode):
    a = np.array([np.nan, 0.0, np.inf, -0.0, -np.nan, -1, -np.inf, 0.0], "float32")
    assert_same(xp.argsort(xp.asarray(a)), np.argsort(a, stable=True))
    assert_same(xp.unique_values(xp.asarray(a)), np.unique(a, equal_nan=False))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "uint64"])
def test_long_rows_of_keys_that_differ_only_in_their_last_bits(dtype):
    rng = np.random.default_rng(0)
    bits = rng.choice(rng.integers(0, 2**64, 500, "uint64"), 140_000) ^ rng.integers(
        0, 9, 140_000, "uint64"
    )
    a = bits.view(dtype).copy()
    a[:4] = np.array([0.0, -0.0] * 2).astype(dtype)
    for each in (a, a.reshape(-1, 70), a.reshape(70, -1).T):
        assert_same(xp.argsort(xp.asarray(each)), np.argsort(each, stable=True))
        assert_same(xp.sort(xp.asarray(each)), np.sort(each))


@pytest.mark.sample("dtype", *others("int32"))
def test_unique(dtype):
    for shape in [(), (0,), (9, 11)]:
        x, a = pair(shape, dtype)
        for actual, expected in zip(xp.unique_all(x), np.unique_all(a), strict=True):
            assert_same(actual, expected)


def test_topk_search_and_membership():
    x = xp.asarray([3, 9, 1, 9, 4], dtype=xp.float32)
    values, indices = xp.topk(x, 3)
    assert (values.tolist(), indices.tolist()) == ([9, 9, 4], [1, 3, 4])
    assert xp.topk(x, 1, largest=False).indices.tolist() == [2]
    assert xp.searchsorted(xp.sort(x), x).tolist() == [1, 3, 0, 3, 2]
    assert xp.searchsorted(x, x, side="right", sorter=xp.argsort(x)).tolist() == [2, 5, 1, 5, 3]
    assert xp.isin(x, x[2:4]).tolist() == [False, True, True, True, False]


def test_the_generator_is_philox():
    ours, numpys = xp.random.default_rng(42), np.random.Generator(np.random.Philox(42))
    assert_same(ours.random((10, 100)), numpys.random((10, 100)))
    assert_same(ours.random(7), numpys.random(7))


def test_distributions():
    rng, count = xp.random.default_rng(1), 40_000
    normal = rng.normal(3, 2, count, dtype=xp.float32).numpy()
    assert (normal.mean(), normal.std()) == pytest.approx((3, 2), abs=0.04)
    assert np.mean(abs(normal - 3) < 2) == pytest.approx(0.6827, abs=0.01)
    counts = np.bincount(rng.integers(-2, 3, count).numpy() + 2)
    assert counts / count == pytest.approx([0.2] * 5, abs=0.01)
    assert rng.bernoulli(0.25, count).numpy().mean() == pytest.approx(0.25, abs=0.01)
    order = rng.permutation(100).tolist()
    assert order != sorted(order) == list(range(100))

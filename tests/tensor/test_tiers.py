"""Eager work, the interpreter and kernels take over from each other, and lose nothing."""

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.tensor.helpers import assert_same, pair
from weftcl.tensor._engine import eager, tiers


@pytest.fixture(autouse=True)
def interprets(current_device):
    if not current_device._runtime.interprets:
        pytest.skip("NumPy cannot work in this device's memory")


def in_both_tiers(monkeypatch, runtime, compute):
    monkeypatch.setattr(runtime, "plans", {})
    monkeypatch.setattr(tiers, "_HOT_WORK", 2**62)
    interpreted = compute().numpy()
    monkeypatch.setattr(runtime, "plans", {})
    monkeypatch.setattr("weftcl.tensor._engine.interpreter.MOST_WORK", 0)
    return interpreted, compute().numpy()


SUMS = [
    ((100_003,), None),
    ((301, 777), 1),
    ((777, 301), 0),
    ((30, 70, 90), (0, 2)),
    ((30_000, 3), 0),
    ((9000, 11), 1),
    ((5, 3, 20_000), (0, 2)),
    ((40, 9, 30, 12), (0, 2)),
]


@pytest.mark.sample("case", SUMS[:4], SUMS[4:])
def test_sums_have_the_same_bits_in_both_tiers(monkeypatch, current_device, case):
    shape, axis = case
    x = xp.asarray(np.random.default_rng(0).standard_normal(shape, np.float32))
    results = in_both_tiers(monkeypatch, current_device._runtime, lambda: xp.mean(x * 3, axis))
    np.testing.assert_array_equal(*results, strict=True)
    np.testing.assert_allclose(results[0], np.mean(x.numpy() * 3, axis), atol=1e-5)


def test_blocks_and_math_functions_have_the_same_bits_in_both_tiers(monkeypatch, current_device):
    x = xp.asarray(np.random.default_rng(0).standard_normal((3, 290, 301)))

    def compute():
        shifted = xp.roll(x, 7, 1) * 0.5
        real = xp.exp(shifted + x[0]) - shifted * shifted + xp.exp(x[:, :1, :1] - x)
        return (real * (0.3 + 0.7j) + x) ** 2

    results = in_both_tiers(monkeypatch, current_device._runtime, compute)
    np.testing.assert_array_equal(*results, strict=True)


def test_expressions_share_the_kernel_of_a_math_function():
    x = xp.asarray(np.linspace(0, 1, 2 * eager.SMALL))
    xp.exp(x + 1).numpy()
    with xp.profile() as run:
        results = [xp.exp(-x) * x, xp.sum(xp.exp(x[::-1]) / 2), xp.max(xp.exp(x * x))]
    assert run.count("build") == 0
    assert float(results[-1]) == pytest.approx(np.e)


def test_small_tensors_have_numpys_very_results():
    a = np.random.default_rng(0).random((9, 7))
    x = xp.asarray(a)
    assert_same(xp.tanh(x.T) ** 1.5 @ xp.log(x), np.tanh(a.T.copy()) ** 1.5 @ np.log(a))
    with xp.profile() as run:
        profiled = xp.sinh(x + 1) * 2
    assert (run.count("kernel"), run.count("build")) == (1, 0)
    assert_same(profiled, np.sinh(a + 1) * 2)
    assert (x.T + 1).is_contiguous()


def test_small_tensors_keep_the_standards_special_cases():
    assert xp.expm1(xp.asarray([complex(np.inf, 0)])).tolist() == [complex(np.inf, 0)]
    assert (xp.asarray([np.inf, 7]) // 2).tolist() == [np.inf, 3]
    with pytest.raises(TypeError):
        xp.less(xp.asarray([1j]), 2)


def test_a_narrowing_write_wraps_an_array_and_refuses_a_number():
    x, large = xp.zeros(2, xp.int8), xp.full(2 * eager.SMALL, 300)
    x[:] = large[:2]
    assert x.tolist() == [44, 44]
    for number in (large[0], xp.max(large)):
        with pytest.raises(OverflowError):
            x[0] = number


def test_small_parts_of_a_large_tensor_keep_their_order_with_kernels():
    def program(x):
        row = x[1, :5]
        before = x + 1
        row += 2
        x *= 3
        seen = row + 0
        x[1, 0] = 7
        doubled = x * row[0]
        row[0] = -1
        return before, seen, doubled, x

    x, a = pair((3, eager.SMALL))
    for actual, expected in zip(program(x), program(a), strict=True):
        assert_same(actual, expected)


def test_small_views_follow_memory_that_moves():
    x, a = pair((2 * eager.SMALL,))
    part = x[4:9][::2]
    shown = np.asarray(x)
    part += 1
    np.testing.assert_array_equal(shown, a)
    a[4:9:2] += 1
    assert_same(x, a)
    tail = x[-3:]
    x.storage().resize_(10)
    part[0] = 50
    assert x.storage()[4] == 50
    with pytest.raises(IndexError):
        tail + 1


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_complex_sizes_are_accurate_and_the_same_in_both_tiers(monkeypatch, current_device, dtype):
    limits, rng = np.finfo(dtype), np.random.default_rng(0)
    powers = rng.integers(limits.minexp - limits.nmant, limits.maxexp, (60_000, 1))
    parts = np.ldexp(rng.uniform(-0.7, 0.7, (60_000, 2)), powers).astype(dtype)
    parts[:4] = [[np.inf, np.nan], [np.nan, 1], [0, 0], [5, 12]]
    a = parts.view(np.result_type(dtype, 1j))
    x = xp.asarray(a)
    results = in_both_tiers(monkeypatch, current_device._runtime, lambda: abs(x))
    np.testing.assert_array_equal(*results, strict=True)
    np.testing.assert_allclose(results[0], abs(a), 3 * limits.eps, limits.smallest_subnormal)


def test_views_taken_before_there_is_memory_share_it_later():
    def program(x):
        whole = x + 1
        row, column = whole[1], whole.T[2]
        waiting = row[:, None] * x[:1, :1].repeat(eager.SMALL, 1)
        column += 5
        whole *= waiting[:, -1]
        return waiting, row, column, whole

    x, a = pair((3, 4))
    for actual, expected in zip(program(x), program(a), strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize("shape", [(2100, 250), (180_000, 3)])
def test_short_rows_in_kernels(mode, shape):
    """The first are prefetched, and the second share their vectors with the next rows."""
    x, a = pair(shape)
    assert_same(x - xp.max(x + x, 1, keepdims=True), a - np.max(a + a, 1, keepdims=True))

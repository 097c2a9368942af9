"""Every element-wise operation against NumPy, on ordinary and special values."""

import itertools

import numpy as np
import pytest
from hypothesis import strategies as st

import weftcl.tensor as xp
from tests.tensor import helpers
from tests.tensor.helpers import assert_same, for_all, others, pair, run_as_one_kernel
from weftcl.tensor._engine.operations import OPERATIONS

NAMES = [name for name in OPERATIONS if name not in ("where", "sigmoid", "complex")]
ROUNDED = {
    *("sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "pow", "hypot", "logaddexp"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "divide", "reciprocal"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "exp2", "cbrt"),
}
NOT_FOR_COMPLEX = {
    "less",
    "less_equal",
    "greater",
    "greater_equal",
    "maximum",
    "minimum",
    "fmax",
    "fmin",
    "exp2",
}


def values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        small = np.array([0, 1, 2, 7, 8, 33, 64, -1, -2, -7]).astype(dtype)
        return np.concatenate([small, np.array([limits.min, limits.max], dtype)])
    finite = [0.0, -0.0, 0.3, -0.75, 1, -1, 2.5, -3.5, 7, 0.01]
    if dtype.kind == "c":
        return np.array([complex(*each) for each in itertools.product(finite, finite)], dtype)[::3]
    return np.array([*finite, 1000, -6e4, np.inf, -np.inf, np.nan], dtype)


def expected_of(name, left, right):
    """The operands for which NumPy and the standard agree, and NumPy's result."""
    function = getattr(np, name)
    arrays = [left, right] if getattr(function, "nin", 1) == 2 else [left]
    kind = left.dtype.kind
    if name == "floor_divide" and kind == "f":
        arrays = [np.where(np.isinf(each), 3, each) for each in arrays]
    elif name == "pow" and kind == "i":
        arrays[1] = right & 63
    elif name in ("reciprocal", "pow") and kind != "f":
        arrays[0] = np.where(left == 0, np.ones_like(left), left)
    with np.errstate(all="ignore"):
        return arrays, function(*arrays)


@pytest.mark.sample("dtype", *others("float32", "int8", "uint64", "complex64"))
def test_operations_match_numpy(mode, dtype):
    left, right = (each.ravel() for each in np.meshgrid(values(dtype), values(dtype)))
    tensors = {id(left): xp.asarray(left), id(right): xp.asarray(right)}
    cases = []
    for name in NAMES:
        try:
            arrays, expected = expected_of(name, left, right)
        except TypeError:
            with pytest.raises(TypeError, match=name):
                getattr(xp, name)(*[tensors[id(left)]] * getattr(np, name).nin)
            continue
        is_converted = left.dtype.kind in "biu" and expected.dtype.kind == "f" and name != "divide"
        is_refused = left.dtype.kind == "c" and name in NOT_FOR_COMPLEX
        if not (is_converted or is_refused or (name, dtype) == ("round", "bool")):
            operands = [tensors[id(a)] if id(a) in tensors else xp.asarray(a) for a in arrays]
            cases.append((name, getattr(xp, name)(*operands), expected))
    for start in range(0, len(cases), 9):
        run_as_one_kernel(actual for _, actual, _ in cases[start : start + 9])
    for name, actual, expected in cases:
        is_rounded = name in ROUNDED or left.dtype.kind == "c"
        try:
            assert_same(actual, expected, ulps=(64 if left.dtype.kind == "c" else 16) * is_rounded)
        except AssertionError as error:
            pytest.fail(f"{name}: {error}")


@pytest.mark.sample("source", *others("float16", "int16"))
def test_conversions_match_numpy(mode, source):
    array = np.array([0, 1, 2.5, 100, 0.001]).astype(source)
    targets = [each for each in helpers.DTYPES if array.dtype.kind != "c" or each[0] in "bc"]
    x = xp.asarray(array)
    results = [xp.astype(x, target) for target in targets]
    run_as_one_kernel(results[:7])
    run_as_one_kernel(results[-7:])
    for actual, target in zip(results, targets, strict=True):
        assert_same(actual, array.astype(target))


@pytest.mark.sample("source", ["float32"], ["float16", "float64"])
def test_numpy_and_kernels_agree_on_floats_that_an_integer_cannot_hold(source, request):
    with np.errstate(over="ignore"):
        array = np.array([np.nan, np.inf, -np.inf, 300.5, -3, 3e9, -3e9, 1e19, 2e19]).astype(source)

    def converted():
        results = [xp.asarray(array).astype(each) for each in helpers.DTYPES[1:9]]
        run_as_one_kernel(results)
        return [each.tolist() for each in results]

    interpreted = converted()
    request.getfixturevalue("mode")
    assert converted() == interpreted


def test_promotion_is_numpys():
    tensors = {dtype: xp.empty(1, dtype=dtype) for dtype in helpers.DTYPES}
    for left, right in itertools.product(helpers.DTYPES, [*helpers.DTYPES, True, 1, 1.0, 1j]):
        product = tensors[left] * (tensors[right] if isinstance(right, str) else right)
        assert product.dtype == xp.result_type(left, right) == np.result_type(left, right)


def test_any_layouts_broadcast(mode, examples):
    @for_all(examples(25), helpers.shapes, st.data())
    def check(shape, data):
        x, a = data.draw(helpers.strided(shape))
        y, b = data.draw(helpers.broadcastable(shape).flatmap(helpers.strided))
        assert_same(x - y, a - b)


def test_numbers_and_host_arrays_as_operands():
    x, a = pair((5,), "float32")
    results = [2 - x, x**2, np.float64(0.1) * x, a + x, x * [1, 2, 3, 4, 5], xp.clip(x, -1, 2)]
    run_as_one_kernel(results)
    expected = [2 - a, a**2, np.float64(0.1) * a, a + a, a * [1, 2, 3, 4, 5], np.clip(a, -1, 2)]
    for actual, wanted in zip(results, expected, strict=True):
        assert_same(actual, wanted)


def test_integers_compare_exactly(mode):
    signed, unsigned = np.array([-1, 2**63 - 1, 5]), np.array([2**64 - 1, 2**63, 5], "uint64")
    x, y = xp.asarray(signed), xp.asarray(unsigned)
    results = [x == y, x < y, y > -1, x == 2**70]
    run_as_one_kernel(results)
    assert [each.tolist() for each in results] == [
        [False, False, True],
        [True, True, False],
        [True] * 3,
        [False] * 3,
    ]


def test_in_place_forms():
    x, a = pair((2, 3), "float32")
    y = x.clone()
    assert y.addcmul_(x, x, value=2) is y
    assert xp.sigmoid(y, out=y) is y
    assert_same(y, 1 / (1 + np.exp(-(a + 2 * a * a))), ulps=8)


def test_a_chain_of_temporaries_updated_in_place_is_one_kernel():
    x, a = pair((7,), "float32")
    with xp.profile() as run:
        y = x * x
        y += x
        y.neg_()
    assert run.count("kernel") == 1
    assert_same(y, -(a * a + a))


def test_complex_atanh_of_nan_has_an_angle_only_at_infinity():
    values = np.array([complex(np.nan, 1e30), complex(np.nan, np.inf)], np.complex64)
    angles = xp.atanh(xp.asarray(values)).numpy().imag
    assert np.isnan(angles[0]) and angles[1] == np.float32(np.pi / 2)

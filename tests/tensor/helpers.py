"""Operands that exist both as a tensor and as the NumPy array that it must behave like."""

from functools import reduce

import hypothesis
import numpy as np
from hypothesis import strategies as st

import weftcl.tensor as xp

DTYPES = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
]


def others(*chosen):
    return chosen, [dtype for dtype in DTYPES if dtype not in chosen]


def assert_same(actual, expected, ulps=0):
    """The same shape, dtype and values, NaNs included."""
    assert isinstance(actual, xp.Tensor)
    expected = np.asarray(expected)
    if ulps and expected.dtype.kind in "fc":
        limits = np.finfo(expected.dtype)
        tolerances = {"rtol": ulps * float(limits.eps), "atol": float(limits.smallest_normal)}
        np.testing.assert_allclose(actual.numpy(), expected, **tolerances, strict=True)
    else:
        np.testing.assert_array_equal(actual.numpy(), expected, strict=True)


def assert_close(actual, expected, may_be_array=False):
    """Like `assert_same` for results that are rounded, and for sequences of them."""
    if isinstance(expected, list | tuple):
        assert getattr(actual, "_fields", None) == getattr(expected, "_fields", None)
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair, may_be_array)
    elif expected is None or type(expected) is bool:
        assert actual is expected
    else:
        assert may_be_array or isinstance(actual, xp.Tensor)
        dtype = np.asarray(expected).dtype
        error = 2000 * np.finfo(dtype).eps if dtype.kind in "fc" else 0
        np.testing.assert_allclose(np.asarray(actual), expected, error, error, strict=True)


def small_numbers(shape, dtype="int32", seed=0):
    """Whole numbers, whose sums are exact in any order."""
    values = np.random.default_rng(seed).integers(-4, 5, (2, *shape))
    if np.dtype(dtype).kind == "c":
        return np.asarray(values[0] + 1j * values[1], dtype)
    return np.asarray(values[0]).astype(dtype)


def pair(shape, dtype="int32", seed=0):
    array = small_numbers(shape, dtype, seed)
    return xp.asarray(array), array


def run_as_one_kernel(tensors):
    """Many operations for the price of one build: a kernel keeps every value that is in use."""
    reduce(xp.logical_or, tensors).stride()


def for_all(count, *strategies):
    """Run the decorated function at once, on `count` seeded examples."""

    def run(function):
        hypothesis.settings(max_examples=count)(hypothesis.given(*strategies)(function))()

    return run


shapes = st.lists(st.sampled_from([2, 3, 1, 5, 0]), max_size=5).map(tuple)


@st.composite
def strided(draw, shape, dtype="int32"):
    """A pair of this shape, with axes that may be permuted, stepped and reversed."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, -1, 2])) for _ in shape]
    base = tuple(shape[axis] * abs(step) + 1 for axis, step in zip(order, steps, strict=True))
    tensor, array = pair(base, dtype, draw(st.integers(0, 9)))
    key = (*(slice(1, None, step) if step > 0 else slice(None, 0, step) for step in steps), ...)
    back = tuple(np.argsort(order).tolist())
    return xp.permute_dims(tensor[key], back), np.permute_dims(array[key], back)


@st.composite
def broadcastable(draw, shape):
    kept = shape[draw(st.integers(0, len(shape))) :]
    return tuple(draw(st.sampled_from([size, size, 1])) for size in kept)


def operands(dtype="int32", shapes=shapes):
    return shapes.flatmap(lambda shape: strided(shape, dtype))

"""Views, index tensors, masks and rearrangements against NumPy."""

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import weftcl.tensor as xp
from tests.tensor import helpers
from tests.tensor.helpers import assert_same, for_all, pair, small_numbers

both_ways = pytest.mark.parametrize("mode", ["as it is", "as a GPU"], indirect=True)


@st.composite
def advanced_keys(draw, shape):
    """Slices, integers and new axes, mixed with index arrays or with one mask."""
    key, axis = [], 0
    has_mask = draw(st.booleans())
    kinds = ["slice", "integer", "new", "mask" if has_mask else "indices"]
    while axis < len(shape):
        size, kind = shape[axis], draw(st.sampled_from(kinds))
        if kind == "mask":
            kinds.remove("mask")
            key.append(draw(arrays.arrays(bool, shape[axis : axis + draw(st.integers(0, 2))])))
            axis += key[-1].ndim
        elif kind == "new" and None not in [each for each in key if each is None]:
            key.append(None)
        elif kind in ("integer", "indices") and size:
            index = st.integers(-size, size - 1)
            layouts = st.sampled_from([(4,), (2, 1)])
            key.append(
                draw(index if kind == "integer" else arrays.arrays(int, layouts, elements=index))
            )
            axis += 1
        else:
            key.append(draw(st.slices(size)))
            axis += 1
    return tuple(key)


def on_device(key):
    return tuple(xp.asarray(each) if isinstance(each, np.ndarray) else each for each in key)


def test_basic_indices_give_numpys_views(examples):
    @for_all(examples(100), helpers.operands(), st.data())
    def check(operand, data):
        x, a = operand
        key = data.draw(arrays.basic_indices(a.shape, allow_newaxis=True))
        assert_same(x[key], a[key])
        assert (x[key].storage() is x.storage()) == isinstance(a[key], np.ndarray)


@both_ways
def test_reading_and_writing_through_any_key(mode, examples):
    @for_all(examples(15 if mode == "as a GPU" else 60), helpers.operands(), st.data())
    def check(operand, data):
        x, a = operand
        key = data.draw(advanced_keys(a.shape))
        assert_same(x[on_device(key)], a[key])
        values = 10 + small_numbers(np.shape(a[key]))
        x[on_device(key)], a[key] = xp.asarray(values), values
        assert_same(x, a)


@both_ways
def test_the_last_of_repeated_indices_wins(mode):
    indices = np.random.default_rng(0).integers(-7, 7, 50_000)
    values = np.arange(indices.size, dtype="int32")
    x, a = pair((7,))
    x[indices], a[indices] = values, values
    assert_same(x, a)


@both_ways
def test_masks(mode):
    x, a = pair((30, 40))
    assert_same(x[x > 1], a[a > 1])
    x[x > 1], a[a > 1] = -9, -9
    assert_same(x, a)
    for actual, expected in zip(xp.nonzero(x), np.nonzero(a), strict=True):
        assert_same(actual, expected)


def test_elements_swap():
    x = xp.asarray([1, 2])
    x[0], x[1] = x[1], x[0]
    assert x.tolist() == [2, 1]


@both_ways
def test_gather_and_scatter_along_an_axis(mode):
    (x, a), (y, b) = pair((3, 4)), pair((3, 2), seed=1)
    indices = np.array([[3, 0], [-1, 1], [2, 1]])
    assert_same(xp.take_along_axis(x, xp.asarray(indices)), np.take_along_axis(a, indices, -1))
    assert_same(xp.take(x, xp.asarray([2, 0]), axis=1), a[:, [2, 0]])
    np.put_along_axis(a, indices, b, 1)
    assert_same(x.scatter_(1, xp.asarray(indices), y), a)
    a[2, 0] = 77
    assert_same(x.scatter_(0, xp.asarray([[2]]), 77), a)


def test_reshape_is_a_view_whenever_numpys_is(examples):
    @for_all(examples(60), helpers.operands(), st.data())
    def check(operand, data):
        x, a = operand
        cut = data.draw(st.integers(0, a.ndim))
        shape = (int(np.prod(a.shape[:cut])), 1, *data.draw(st.permutations(a.shape[cut:])))
        assert_same(xp.reshape(x, shape), a.reshape(shape))
        if a.size:
            is_view = xp.reshape(x, shape).storage() is x.storage()
            assert is_view == np.shares_memory(a, a.reshape(shape))


REARRANGEMENTS = {
    "concat": lambda xp, x: xp.concat([x, x[:, :1], x[:, :0]], axis=1),
    "stack": lambda xp, x: xp.stack([x, xp.flip(x)], axis=-1),
    "roll": lambda xp, x: xp.roll(x, (1, -7), axis=(0, 2)),
    "tile": lambda xp, x: xp.tile(x, (2, 1, 1, 3)),
    "repeat": lambda xp, x: xp.repeat(x, 2, axis=1),
    "repeat each": lambda xp, x: xp.repeat(x, xp.asarray([2, 0, 1]), axis=1),
    "moveaxis": lambda xp, x: xp.moveaxis(x, (0, 1), (2, 0)),
    "squeeze": lambda xp, x: xp.squeeze(xp.expand_dims(x, axis=(0, -1)), axis=0),
    "unstack": lambda xp, x: xp.unstack(x, axis=2)[3],
    "broadcast": lambda xp, x: xp.broadcast_arrays(x[0, :, :1], x)[0],
    "triangles": lambda xp, x: xp.triu(xp.tril(x, k=1), k=-1),
    "diff": lambda xp, x: xp.diff(x, n=2, prepend=x),
    "meshgrid": lambda xp, x: xp.meshgrid(x[0, 0], x[0, :, 0], x[:, 0, 0])[0],
    "eye": lambda xp, x: xp.eye(3, 5, k=-1, dtype=x.dtype),
    "ranges": lambda xp, x: xp.concat([xp.arange(1, 2, 0.25), xp.linspace(0, 1, 3)]),
}


@pytest.mark.parametrize("name", REARRANGEMENTS)
def test_rearrangements(name):
    x, a = pair((2, 3, 4))
    assert_same(REARRANGEMENTS[name](xp, x), REARRANGEMENTS[name](np, a))


def test_windows_and_pieces():
    x, a = pair((2, 7))
    windows = np.lib.stride_tricks.sliding_window_view(a, 3, axis=1)
    assert_same(x.unfold(1, 3, 2), windows[:, ::2])
    assert [each.shape[1] for each in x.split(3, 1)] == [3, 3, 1]
    assert_same(x.chunk(2, -1)[1], a[:, 4:])


def test_the_most_dimensions(mode):
    x, a = pair((2,) * 12 + (1,) * 20)
    assert_same(x.T.contiguous(), a.T)


def test_a_long_mask_is_compacted_in_chunks(discrete_device):
    mask = np.random.default_rng(0).random(3_000_001) < 0.3
    x = xp.asarray(mask, device=discrete_device)
    assert_same(xp.flatnonzero(x[1:]), np.flatnonzero(mask[1:]))

"""Storages, the tensors over them, and how both print."""

import pickle

import numpy as np
import pytest

import weftcl.tensor as xp


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ([], ""),
        ([3e10, 1], " 3.0000e+10\n 1.0000e+00\n"),
        ([6, -40, 128], "   6\n -40\n 128\n"),
        ([0.001, 250.5], " 1.0000e-03\n 2.5050e+02\n"),
        ([0.002, 0.035], "0.01 *\n 0.2000\n 3.5000\n"),
        ([0.25, -12.5], "  0.2500\n-12.5000\n"),
        ([1, np.nan, -np.inf], "   1\n nan\n-inf\n"),
    ],
)
def test_storages_print_in_one_number_format(values, text):
    assert str(xp.Storage(values)) == f"{text}[weftcl.Storage of size {len(values)}, float32]\n"


@pytest.mark.parametrize(
    ("values", "text"),
    [
        (2.5, " 2.5000\n"),
        ([[1, 2, 3], [40, 5, 6]], "  1   2   3\n 40   5   6\n"),
        ([[0.002, 0.035]], "0.01 *\n  0.2000  3.5000\n"),
        ([True, False], "  True\n False\n"),
        ([1 + 2j, -3j], " 1+2j\n-0-3j\n"),
        ([1e-120, 1.5], " 1.0000e-120\n  1.5000e+00\n"),
        ([2**62 + 1], " 4611686018427387905\n"),
        (
            np.arange(8).reshape(2, 2, 2),
            "(1,.,.) = \n  0  1\n  2  3\n\n(2,.,.) = \n  4  5\n  6  7\n",
        ),
        (np.arange(2000), "    0\n    1\n    2\n  ...\n 1997\n 1998\n 1999\n"),
        (
            np.full((1, 11), 0.5),
            f"Columns 1 to 10\n{' '.join([' 0.5000'] * 10)}\n\nColumns 11 to 11\n 0.5000\n",
        ),
    ],
)
def test_tensors_print_likewise(values, text):
    assert str(xp.asarray(values)).partition("[weftcl.Tensor of ")[0] == text


def test_a_huge_tensor_prints_briefly():
    huge = xp.broadcast_to(xp.asarray(1), (1000,) * 5)
    assert len(str(huge).splitlines()) < 400
    assert str(huge).endswith("[weftcl.Tensor of size 1000x1000x1000x1000x1000, int64]\n")


def test_elements_and_copies():
    storage = xp.Storage(3).fill_(7)
    storage[-1] = 2.5
    assert (len(storage), storage[2], list(storage)) == (3, 2.5, [7, 7, 2.5])
    assert xp.Storage(3).copy_(storage).tolist() == [7, 7, 2.5]
    assert storage.copy_(np.arange(3.0)).tolist() == [0, 1, 2]
    assert pickle.loads(pickle.dumps(storage)).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="cannot copy 1 values to a storage of size 3"):
        storage.copy_([1])
    with pytest.raises(IndexError, match=r"index 3 .* size 3"):
        storage[3]


def test_tensors_share_their_storage():
    storage = xp.Storage(range(6))
    x = xp.Tensor(storage, 1, (2, 2), (1, 2))
    assert (x.tolist(), x.stride(), x.storage_offset()) == ([[1, 3], [2, 4]], (1, 2), 1)
    x[1, 1] = 9
    assert x.storage() is storage
    assert storage[4] == 9
    with pytest.raises(IndexError, match="elements 1 to 6 of a storage of size 6"):
        xp.Tensor(storage, 1, (2, 3))


def test_resizing_keeps_the_prefix_and_stale_views_are_refused():
    storage = xp.Storage([1, 2, 3])
    x = xp.Tensor(storage)
    assert storage.resize_(1000).tolist()[:4] == [1, 2, 3, 0]
    doubled = x + x
    assert storage.resize_(2).tolist() == [1, 2]
    assert doubled.tolist() == [2, 4, 6]
    for use in (x.tolist, x.sum, x.zero_, lambda: x + 1):
        with pytest.raises(IndexError, match="storage of size 2"):
            use()
    assert x.resize_(2, 2).tolist() == [[1, 2], [0, 0]]

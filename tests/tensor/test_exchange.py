"""Devices, DLPack, pickles, files and NumPy's functions."""

import copy
import gc
import pickle

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.tensor.helpers import assert_same, pair, small_numbers


def test_devices_are_chosen_by_name_or_by_block(current_device, discrete_device):
    assert current_device in xp.__array_namespace_info__().devices()
    assert xp.get_device(str(current_device).upper()).name == current_device.name
    with discrete_device:
        x = xp.asarray([1, 2])
    assert (x.device, xp.empty(1).device) == (discrete_device, current_device)
    assert x.to_device(current_device).device is current_device
    assert xp.zeros(2, dtype=x.dtype).copy_(x).tolist() == [1, 2]
    with pytest.raises(ValueError, match="no device matches 'abacus': 0 is "):
        xp.get_device("abacus")


def test_dlpack_shares_memory_both_ways(host_memory):
    array = small_numbers((4, 6))
    window = array[::-1, 1::2]
    x = xp.from_dlpack(window)
    assert_same(x, window)
    back = np.from_dlpack(x.T)
    assert (back.ctypes.data, back.strides) == (window.ctypes.data, window.T.strides)
    assert not np.shares_memory(np.from_dlpack(x, copy=True), array)
    assert np.shares_memory(np.asarray(xp.asarray(array, copy=False), copy=False), array)


def test_lent_memory_outlives_its_tensor(host_memory):
    x, a = pair((100,))
    lent = np.from_dlpack(x)
    with pytest.raises(BufferError, match="shared"):
        x.storage().resize_(1)
    del x
    gc.collect()
    xp.zeros(100, dtype=xp.int32).numpy()
    np.testing.assert_array_equal(lent, a)


def test_read_only_and_unaligned_memory(host_memory):
    frozen = np.frombuffer(bytes(16), "int32")
    with pytest.raises(ValueError, match="read-only"):
        xp.from_dlpack(frozen)[0] = 1
    unaligned = np.zeros(17, "uint8")[1:].view("int32")
    with pytest.raises(ValueError, match="not aligned"):
        xp.asarray(unaligned, copy=False)


def test_dlpack_copies_for_a_device_with_its_own_memory(discrete_device):
    x = xp.from_dlpack(np.arange(3), device=discrete_device)
    assert np.from_dlpack(x, device="cpu").tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="memory of its own"):
        xp.from_dlpack(np.arange(3), device=discrete_device, copy=False)


def test_pickles_and_copies_are_independent():
    x, a = pair((3, 4))
    clones = [pickle.loads(pickle.dumps(x.T)), copy.deepcopy(x.T), copy.copy(x.T)]
    x.zero_()
    for clone in clones:
        assert_same(clone, a.T)
        assert clone.device is x.device


def test_pickles_of_format_1_stay_readable(current_device):
    call = b"cweftcl.tensor\n_unpickle\n(I%d\n(I4\nI2\nlVa device of another machine\nI0\ntR."
    x = pickle.loads(call % 1)
    assert (x.tolist(), x.device) == ([4, 2], current_device)
    with pytest.raises(ValueError, match="format 2"):
        pickle.loads(call % 2)


def test_files_are_npy(tmp_path):
    x, a = pair((3, 4), "complex64")
    xp.save(tmp_path / "ours.npy", x.T)
    np.testing.assert_array_equal(np.load(tmp_path / "ours.npy"), a.T)
    for array in (np.asfortranarray(a.astype(">c8")), a[:0], a[0, 0]):
        np.save(tmp_path / "theirs.npy", array)
        assert_same(xp.load(tmp_path / "theirs.npy"), array.astype("complex64"))


def test_cut_and_foreign_files_are_refused_by_name(tmp_path):
    path = tmp_path / "weights.npy"
    np.save(path, np.array([{}]))
    objects = path.read_bytes()
    np.save(path, np.array(["text"]))
    text = path.read_bytes()
    xp.save(path, xp.arange(10))
    whole = path.read_bytes()
    huge = whole.replace(b"(10,), }" + b" " * 12, b"(10000000000000,), }")
    cuts = [whole[:size] for size in range(len(whole))]
    for content in [*cuts, objects, text, huge, whole.replace(b"}", b" "), b"1,2,3\n"]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"weights\.npy is"):
            xp.load(path)


def test_numpys_functions_stay_on_the_device_where_they_can():
    x, a = pair((3, 4), "float32")
    assert_same(np.sum(np.add(x, a), 1, keepdims=True), np.sum(a + a, 1, keepdims=True))
    assert_same(np.concatenate([x, x], 1), np.concatenate([a, a], 1))
    assert_same(np.transpose(x), a.T)
    assert np.shape(x) == (3, 4)
    assert type(np.cov(x)) is np.ndarray
    with pytest.raises(ValueError, match="read-only"):
        np.cumsum(a, 1, None, x)

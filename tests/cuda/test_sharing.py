"""Tensors and buffers pass to and from CUDA's other users with no copy, in stream order."""

import gc
import weakref

import numpy as np
import pyopencl as cl
import pytest

import weftcl.tensor as xp
from tests.cuda import download, upload

pytestmark = pytest.mark.gpu

LARGE = 1 << 26  # elements, whose kernels are still running when the next library's begin


@pytest.fixture(autouse=True)
def gpu(gpu_queue):
    with xp.get_device(gpu_queue.device) as device:
        yield device


class Foreign:
    """Shows only DLPack, as another library's array does."""

    def __init__(self, x):
        self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__


class Old(Foreign):
    def __init__(self, x):
        super().__init__(x)
        self.__dlpack__ = lambda stream: x.__dlpack__(stream=stream)


@pytest.fixture(scope="module")
def other(gpu_queue):
    """The same GPU with a queue and a pool of its own."""
    return xp.Device(gpu_queue.device)


@pytest.fixture(params=["cupy", "torch"])
def peer(request, real_card):
    return pytest.importorskip(request.param)


def full(peer, size, value):
    where = {"device": "cuda"} if peer.__name__ == "torch" else {}
    return peer.full((size,), value, dtype=peer.int32, **where)


@pytest.mark.parametrize("kind", [Foreign, Old])
def test_two_queues_take_turns_in_one_memory(other, kind):
    ours = xp.asarray(np.arange(12, dtype=np.int32).reshape(3, 4))
    theirs = xp.from_dlpack(kind(ours[::-1, 1:]), device=other, copy=False)
    earlier = ours + ours
    for _ in range(3):
        theirs += 1
        ours *= 2
    expected = np.arange(12).reshape(3, 4) * 8 + [0, 14, 14, 14]
    assert theirs.tolist() == expected[::-1, 1:].tolist()
    assert earlier.tolist() == (2 * np.arange(12).reshape(3, 4)).tolist()


def test_memory_lives_as_long_as_either_side_uses_it(other):
    ours = xp.asarray([1, 2, 3])
    memory = weakref.ref(ours._value.memory)
    theirs, copied = (xp.from_dlpack(Foreign(ours), device=other, copy=c) for c in (None, True))
    ours[0] = 7
    del ours
    assert xp.zeros(3, dtype=xp.int64).tolist() == [0, 0, 0]
    assert (theirs.tolist(), copied.tolist()) == ([7, 2, 3], [1, 2, 3])
    del theirs
    xp.synchronize(other)
    gc.collect()
    assert memory() is None


def test_odd_tensors_and_requests(gpu):
    for x in (xp.empty((0, 2)), xp.asarray(True), xp.asarray([1j])):
        back = xp.from_dlpack(Foreign(x))
        assert (back.device, back.dtype, back.tolist()) == (gpu, x.dtype, x.tolist())
    with pytest.raises(ValueError, match="read-only"):
        xp.from_dlpack(Foreign(xp.broadcast_to(x, (2,))))[0] = 1
    with pytest.raises(ValueError, match="stream must be"):
        x.__dlpack__(stream=0)
    assert xp.from_dlpack(Foreign(x), device="cpu").tolist() == [1j]


def test_buffers_pass_both_ways(gpu_queue):
    buffer = upload(gpu_queue, np.arange(6, dtype=np.int32))
    x = xp.from_dlpack(xp.lend_buffer(gpu_queue, buffer, "int32", (2, 3)))
    x += 1
    row = xp.borrow_buffer(gpu_queue, x[1])
    cl.enqueue_fill_buffer(gpu_queue, row, np.int32(9), 0, 4)
    assert download(gpu_queue, buffer).tolist() == [1, 2, 3, 9, 5, 6]
    mapped, _ = cl.enqueue_map_buffer(gpu_queue, row, cl.map_flags.READ, 0, 3, np.int32)
    assert mapped.tolist() == [9, 5, 6]
    with pytest.raises(ValueError, match="does not fit a buffer of 24 bytes"):
        xp.lend_buffer(gpu_queue, buffer, "int32", 7)
    with pytest.raises(BufferError, match="in C order"):
        xp.borrow_buffer(gpu_queue, x.T)
    with pytest.raises(BufferError, match="is not on"):
        xp.borrow_buffer(gpu_queue, np.ones(3))


def test_a_peer_takes_turns_with_us(peer):
    ours = xp.zeros(LARGE, dtype=xp.int32)
    for given, taken in [(ours, peer.from_dlpack(ours)), (None, full(peer, LARGE, 0))]:
        x = xp.from_dlpack(taken, copy=False) if given is None else given
        for _ in range(10):
            x += 1
            taken *= 2
        assert (int(xp.min(x)), int(taken.max())) == (2046, 2046)


def test_a_peer_s_own_stream_is_ordered_at_the_exchange(peer):
    is_torch = peer.__name__ == "torch"
    for _ in range(3):  # The first round builds the kernels, and so is slow on the host.
        with peer.cuda.Stream() if is_torch else peer.cuda.Stream(non_blocking=True):
            theirs = full(peer, LARGE, 0)
            for _ in range(20):
                theirs += 1
            ours = xp.from_dlpack(theirs) + 0
            for _ in range(20):
                ours += 1
            assert int(peer.from_dlpack(ours).min()) == 40


def test_a_peer_sees_dtypes_strides_and_buffers(peer, gpu_queue):
    for dtype in ("bool", "int8", "float16", "float64", "complex128"):
        array = np.arange(24).reshape(4, 6).astype(dtype)
        theirs = peer.from_dlpack(xp.asarray(array)[1:, ::2].T)
        assert theirs.tolist() == array[1:, ::2].T.tolist()
        np.testing.assert_array_equal(xp.from_dlpack(theirs[1:]), array[1:, 2::2].T, strict=True)
    theirs = full(peer, 5, 3)
    buffer = xp.borrow_buffer(gpu_queue, theirs[1:])
    cl.enqueue_fill_buffer(gpu_queue, buffer, np.int32(8), 4, 8)
    assert peer.from_dlpack(xp.lend_buffer(gpu_queue, buffer, "int32")).tolist() == [3, 8, 8, 3]
    assert theirs.tolist() == [3, 3, 8, 8, 3]

"""Buffers, rectangles, maps, SVM, and how long memory lives."""

import itertools
import threading

import numpy as np
import pyopencl as cl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests import support
from tests.driver import raw
from weftcl.opencl import MemFlag, MemInfo

NO_EVENTS = 0, None, None
COMPLETE = cl.command_execution_status.COMPLETE


def upload(context, array):
    return cl.Buffer(context, MemFlag.COPY_HOST_PTR, hostbuf=array)


def download(queue, buffer):
    array = np.empty(buffer.size, np.uint8)
    cl.enqueue_copy(queue, array, buffer)
    return array


def noise(size):
    return np.random.default_rng(size).integers(0, 256, size, np.uint8)


@pytest.mark.parametrize("size", [2, 4097, 2**18 + 1, 5 * 2**20 + 3])
def test_copies_of_every_size_arrive_whole(context, queue, size):
    data = noise(size)
    target = upload(context, np.zeros(size, np.uint8))
    cl.enqueue_copy(queue, target, upload(context, data), byte_count=size - 1, src_offset=1)
    assert_array_equal(download(queue, target), np.r_[data[1:], 0])


@pytest.mark.parametrize("size", [4, 532, 2**17 - 1])
def test_a_small_buffer_starts_as_zeros(context, queue, size):
    """FFmpeg's tone mapping takes an index from a buffer that it has never written."""
    for _ in range(20):
        upload(context, noise(size)).release()
        assert not download(queue, cl.Buffer(context, 0, size)).any()


@pytest.mark.parametrize("pattern_size", [1, 2, 16, 128])
@pytest.mark.parametrize("size", [128, 2**20 + 384])
def test_fills_keep_their_phase_and_their_bounds(context, queue, pattern_size, size):
    pattern, expected = noise(pattern_size), noise(size + 2 * pattern_size)
    buffer = upload(context, expected)
    cl.enqueue_fill_buffer(queue, buffer, pattern, pattern_size, size)
    expected[pattern_size:-pattern_size] = np.tile(pattern, size // pattern_size)
    assert_array_equal(download(queue, buffer), expected)


def test_a_large_rectangle_is_split_in_the_middle_of_rows(context, queue):
    cube = noise(7 * 300 * 1000).reshape(7, 300, 1000)
    part = np.zeros((5, 290, 777), np.uint8)
    origins, region = ([3, 2, 1], [0, 0, 0]), [777, 290, 5]
    buffer, pitches = upload(context, cube), (1000, 300_000, 0, 0)
    raw.call(
        "clEnqueueReadBufferRect", queue, buffer, 1, *origins, region, *pitches, part, *NO_EVENTS
    )
    assert_array_equal(part, cube[1:6, 2:292, 3:780])


def triples(low, high):
    return st.lists(st.integers(low, high), min_size=3, max_size=3)


@settings(max_examples=300)
@given(source=triples(0, 4), to=triples(0, 4), region=triples(1, 4))
def test_a_copy_within_a_buffer_is_refused_just_if_it_overlaps(context, queue, source, to, region):
    def bytes_of(origin):
        axes = [range(start, start + size) for start, size in zip(origin, region, strict=True)]
        return [x + 5 * y + 20 * z for x, y, z in itertools.product(*axes)]

    expected = noise(256)
    buffer = upload(context, expected)
    arguments = queue, buffer, buffer, source, to, region, 5, 20, 5, 20, *NO_EVENTS
    status = raw.status_of("clEnqueueCopyBufferRect", *arguments)
    if set(bytes_of(source)) & set(bytes_of(to)):
        assert status == "MEM_COPY_OVERLAP"
    else:
        expected[bytes_of(to)] = expected[bytes_of(source)]
        assert_array_equal(download(queue, buffer), expected)


def test_host_pointers_sub_buffers_and_maps_copy_nothing(context, queue):
    array = noise(1024)
    buffer = cl.Buffer(context, MemFlag.USE_HOST_PTR, hostbuf=array)
    part = buffer.get_sub_region(256, 512)
    window, _ = cl.enqueue_map_buffer(queue, part, cl.map_flags.WRITE, 8, 16, np.uint8)
    assert window.ctypes.data == array.ctypes.data + 264
    assert (part.map_count, part.offset) == (1, 256)
    window.base.release(queue)
    assert part.map_count == 0


def test_equal_buffers_are_aligned_and_do_not_share_cache_sets(context, queue):
    buffers = [cl.Buffer(context, 0, 3 * 2**20) for _ in range(4)]
    maps = [cl.enqueue_map_buffer(queue, b, cl.map_flags.READ, 0, 1, np.uint8)[0] for b in buffers]
    starts = {window.ctypes.data % 4096 for window in maps}
    assert len(starts) == 4
    assert all(start % 128 == 0 for start in starts)


def test_destructors_run_in_reverse_when_the_last_command_has_ended(context):
    queue, gate = cl.CommandQueue(context), cl.UserEvent(context)
    order, done = [], threading.Event()
    destructor = raw.callback(lambda _, n: (order.append(n), n == 1 and done.set()), 2)
    buffer = raw.call("clCreateBuffer", context, 0, 2**20, None)
    for n in (1, 2):
        raw.call("clSetMemObjectDestructorCallback", buffer, destructor, n)
    raw.call("clEnqueueFillBuffer", queue, buffer, [7], 8, 0, 2**20, 1, [gate], None)
    raw.call("clReleaseMemObject", buffer)
    assert order == []
    gate.set_status(COMPLETE)
    assert done.wait(60)
    assert order == [2, 1]


@pytest.fixture(scope="module")
def follow(device):
    source = """
    typedef struct node { global struct node *next; long value; } node;
    kernel void k(global node *n, global long *sum) {
        for (*sum = 0; n; n = n->next) *sum += n->value;
    }"""
    return support.build(cl.Context([device]), source).k


def test_being_an_argument_keeps_no_buffer_alive(follow):
    queue, freed = cl.CommandQueue(follow.context), []
    destructor = raw.callback(lambda *_: freed.append(True), 2)
    buffer = cl.Buffer(follow.context, 0, 8)
    raw.call("clSetMemObjectDestructorCallback", buffer, destructor, None)
    follow(queue, (1,), None, None, buffer)
    queue.finish()
    buffer.release()
    assert freed


def test_kernels_follow_pointers_between_svm_allocations(follow):
    context, queue = follow.context, cl.CommandQueue(follow.context)
    first, second, total = (cl.fsvm_empty(context, 2, np.int64, alignment=4096) for _ in range(3))
    first[:], second[:] = (second.ctypes.data, 40), (0, 2)
    raw.call("clSetKernelExecInfo", follow, 0x11B6, 8, [second])
    follow(queue, (1,), None, cl.SVM(first), cl.SVM(total[1:])).wait()
    assert total[1] == 42
    assert first.ctypes.data % 4096 == 0
    window = cl.Buffer(context, MemFlag.USE_HOST_PTR, hostbuf=total)
    assert raw.query("clGetMemObjectInfo", window, MemInfo.USES_SVM_POINTER)


def test_svm_commands_stay_inside_their_allocation(follow):
    queue, out = cl.CommandQueue(follow.context), np.zeros(8, np.int64)
    pointer = raw.call("clSVMAlloc", follow.context, 0, 64, 0)
    raw.call("clEnqueueSVMMemFill", queue, pointer, [5], 8, 64, *NO_EVENTS)
    status = raw.status_of("clEnqueueSVMMemcpy", queue, 1, out, pointer + 8, 64, *NO_EVENTS)
    assert status == "INVALID_VALUE"
    raw.call("clEnqueueSVMMemcpy", queue, 0, out, pointer, 64, *NO_EVENTS)
    freed = []
    free = raw.callback(lambda _, count, array, data: freed.append((out.sum(), data)), 4)
    raw.call("clEnqueueSVMFree", queue, 1, [pointer], free, 9, *NO_EVENTS)
    queue.finish()
    assert freed == [(40, 9)]

"""Transfers and memory on a GPU, alone and beside the CPU."""

import numpy as np
import pyopencl as cl
import pytest

from tests.cuda import download, upload

pytestmark = pytest.mark.gpu

COMPLETE = cl.command_execution_status.COMPLETE


@pytest.mark.parametrize("pattern_bytes", [1, 2, 4, 8, 128])
def test_fills(gpu_queue, pattern_bytes):
    buffer = upload(gpu_queue, np.zeros(300_032, np.uint8))
    pattern = np.arange(1, pattern_bytes + 1, dtype=np.uint8)
    cl.enqueue_fill_buffer(gpu_queue, buffer, pattern, 128, 299_776)
    wanted = np.pad(np.resize(pattern, 299_776), 128)
    np.testing.assert_array_equal(download(gpu_queue, buffer, np.uint8), wanted)


def test_rectangles(gpu_queue):
    box = np.arange(7 * 9 * 11, dtype=np.uint8).reshape(7, 9, 11)
    source, to = upload(gpu_queue, box), upload(gpu_queue, np.zeros((5, 6, 13), np.uint8))
    pitches = {"src_pitches": (11, 99), "dst_pitches": (13, 78)}
    origins = {"src_origin": (1, 2, 3), "dst_origin": (2, 1, 0)}
    cl.enqueue_copy(gpu_queue, to, source, region=(5, 4, 3), **origins, **pitches)
    seen, wanted = np.zeros((3, 4, 6), np.uint8), np.zeros((3, 4, 6), np.uint8)
    origins = {"buffer_origin": (2, 1, 0), "host_origin": (0, 0, 0)}
    pitches = {"buffer_pitches": (13, 78), "host_pitches": (6, 24)}
    cl.enqueue_copy(gpu_queue, seen, to, region=(5, 4, 3), **origins, **pitches)
    wanted[..., :5] = box[3:6, 2:6, 1:6]
    np.testing.assert_array_equal(seen, wanted)


@pytest.mark.parametrize("count", [100, 40_000])
def test_maps_and_transfers_from_mapped_memory(gpu_queue, kernels, count):
    flags = cl.mem_flags.ALLOC_HOST_PTR | cl.mem_flags.COPY_HOST_PTR
    pinned = upload(gpu_queue, np.ones(count, np.int32), flags)
    plain = upload(gpu_queue, np.zeros(count, np.int32))
    access = cl.map_flags.READ | cl.map_flags.WRITE
    mapped, _ = cl.enqueue_map_buffer(gpu_queue, pinned, access, 0, count, np.int32)
    mapped += 1
    cl.enqueue_copy(gpu_queue, plain, mapped, is_blocking=False)
    kernels["add"](gpu_queue, (count,), None, plain, plain, np.int32(1))
    cl.enqueue_copy(gpu_queue, mapped, plain, is_blocking=False).wait()
    assert (mapped == 5).all()
    mapped.base.release()
    kernels["add"](gpu_queue, (count,), None, plain, pinned, np.int32(0))
    assert (download(gpu_queue, plain) == 10).all()


def test_a_buffer_follows_events_between_the_cpu_and_the_gpu(both):
    cpu, gpu, add = both
    total = upload(cpu, np.zeros(5000, np.int32))
    ones = upload(cpu, np.ones(5000, np.int32), cl.mem_flags.USE_HOST_PTR)
    events = [start := cl.UserEvent(cpu.context)]
    for queue in [gpu, cpu] * 5:
        events.append(add(queue, (5000,), None, total, ones, np.int32(0), wait_for=events[-1:]))
    start.set_status(COMPLETE)
    events[-1].wait()
    assert (download(gpu, total) == 10).all() and (download(cpu, total) == 10).all()


def test_both_devices_write_their_own_sub_buffers_at_once(both):
    cpu, gpu, add = both
    whole, ones = upload(cpu, np.zeros(2048, np.int32)), upload(cpu, np.ones(1024, np.int32))
    halves = whole[:4096], whole[4096:]
    for _ in range(3):
        add(gpu, (1024,), None, halves[0], ones, np.int32(0))
        add(cpu, (1024,), None, halves[1], ones, np.int32(1))
    gpu.finish()
    cpu.finish()
    assert download(gpu, whole).tolist() == [3] * 1024 + [6] * 1024


@pytest.mark.parametrize("size", [70_001, 9 * 2**20 + 5, 25 * 2**20])
def test_long_transfers_of_pageable_memory(gpu_queue, size):
    data = np.random.default_rng(size).integers(0, 256, size, np.uint8)
    buffer = upload(gpu_queue, data)
    np.testing.assert_array_equal(download(gpu_queue, buffer, np.uint8), data)
    cl.enqueue_copy(gpu_queue, buffer, data[3:], dst_offset=1)
    np.testing.assert_array_equal(download(gpu_queue, buffer, np.uint8)[1:-2], data[3:])


def test_released_memory_is_not_reused_under_its_work(gpu_queue, kernels):
    context, other = gpu_queue.context, cl.CommandQueue(gpu_queue.context)
    released, kept = (cl.Buffer(context, cl.mem_flags.READ_WRITE, 300_000) for _ in range(2))
    for number in range(50):
        cl.enqueue_fill_buffer(gpu_queue, released, np.int32(number), 0, released.size)
    cl.enqueue_copy(gpu_queue, kept, released)
    released.release()
    fresh = cl.Buffer(context, cl.mem_flags.READ_WRITE, 300_000)
    cl.enqueue_fill_buffer(other, fresh, np.int32(-1), 0, fresh.size)
    other.finish()
    assert (download(gpu_queue, kept) == 49).all() and (download(other, fresh) == -1).all()


def test_svm_is_shared_with_the_host_and_the_cpu(both):
    cpu, gpu, add = both
    numbers = cl.fsvm_empty(cpu.context, 200, np.int32)
    numbers[:] = np.arange(200)
    for queue in (gpu, cpu):
        add(queue, (100,), None, cl.SVM(numbers), cl.SVM(numbers[100:]), np.int32(0)).wait()
    assert numbers[:100].tolist() == [3 * n + 200 for n in range(100)]


def test_a_pointer_argument_needs_only_the_alignment_of_its_type(gpu_queue, kernels):
    numbers = cl.fsvm_empty(gpu_queue.context, 8, np.int32)
    numbers[:] = 0
    kernels["count_to_four"](gpu_queue, (1,), None, cl.SVM(numbers[1:])).wait()
    assert numbers.tolist() == [0, 1, 2, 3, 4, 0, 0, 0]

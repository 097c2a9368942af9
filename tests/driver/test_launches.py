"""Launches on the thread pool, and the code that is chosen for them."""

import ctypes
import os
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal

from tests import support
from tests.driver import raw
from weftcl.opencl import BuildInfo, BuildStatus

COUNT_VISITS = """
kernel void free(global int *visits) { atomic_inc(visits + get_global_linear_id()); }
kernel void grouped(global int *visits) {
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(visits + get_global_linear_id(), get_local_id(0) < get_local_size(0));
}"""
RANGES = [
    ((1,), None),
    ((10007,), None),
    ((1000,), (7,)),
    ((8192,), (8192,)),
    ((33, 65), None),
    ((5000, 3), (64, 2)),
    ((5, 7, 300), None),
    ((9, 9, 9), (2, 4, 5)),
]


def visit_each_item():
    queue = support.open_queue()
    program = support.build(queue.context, COUNT_VISITS, "-cl-std=CL3.0")
    for kernel in program.all_kernels():
        for size, local in RANGES * 3:
            visits = np.zeros(np.prod(size) + 64, np.int32)
            support.launch(queue, kernel, size, local, visits, offset=(3, 1, 4)[: len(size)])
            assert_array_equal(visits, np.arange(len(visits)) < np.prod(size), str((size, local)))
    return queue.device.max_compute_units


def visit_from_two_threads():
    """The main thread of a Python leaves kernels to the workers, and any other thread helps."""
    with ThreadPoolExecutor() as pool:
        return visit_each_item(), pool.submit(visit_each_item).result()


@pytest.mark.parametrize("threads", [1, 17])
def test_each_work_item_runs_once(threads):
    env = {"WEFTCL_THREADS": threads, "WEFTCL_SPECIALIZE": 0}
    assert support.call_in_child(visit_from_two_threads, env=env) == (threads, threads)


def partition():
    device = support.find_device()
    by_counts = cl.device_partition_property.BY_COUNTS
    parts = device.create_sub_devices([cl.device_partition_property.EQUALLY, 2])
    parts += parts[0].create_sub_devices([by_counts, 1, 1, 0])
    with pytest.raises(cl.Error, match="PARTITION_COUNT"):
        device.create_sub_devices([by_counts, 4, 2, 0])
    with pytest.raises(cl.Error, match="PARTITION_COUNT"):
        device.create_sub_devices([cl.device_partition_property.EQUALLY, 6])
    with pytest.raises(cl.Error, match="PARTITION_FAILED"):
        device.create_sub_devices([cl.device_partition_property.EQUALLY, 5])
    context = cl.Context(parts)
    kernel, visits = support.build(context, COUNT_VISITS, "-cl-std=CL3.0").free, np.zeros(999, "i")
    for part in parts:
        support.launch(cl.CommandQueue(context, part), kernel, 999, None, visits)
    assert_array_equal(visits, len(parts))
    return [part.max_compute_units for part in parts]


def test_sub_devices_have_their_share_and_run_kernels():
    assert support.call_in_child(partition, env={"WEFTCL_THREADS": 5}) == [2, 2, 1, 1]


def build_for_the_parent():
    device = support.find_device()
    parts = device.create_sub_devices([cl.device_partition_property.EQUALLY, 1])
    statuses, visits = [], np.zeros(9, "i")
    for context in cl.Context([*parts, device]), cl.Context(parts):
        text = ctypes.create_string_buffer(COUNT_VISITS.encode())
        handle = raw.call("clCreateProgramWithSource", context, 1, [ctypes.addressof(text)], None)
        raw.call("clBuildProgram", handle, 1, [device], b"-cl-std=CL3.0", None, None)
        kernel = cl.Kernel.from_int_ptr(raw.call("clCreateKernel", handle, b"free"))
        for part in parts:
            statuses.append(
                raw.query("clGetProgramBuildInfo", handle, part, BuildInfo.BUILD_STATUS)
            )
            support.launch(cl.CommandQueue(context, part), kernel, 9, None, visits)
    return statuses, set(visits)


def test_a_build_for_a_device_counts_for_its_sub_devices():
    outcome = support.call_in_child(build_for_the_parent, env={"WEFTCL_THREADS": 2})
    assert outcome == ([BuildStatus.SUCCESS] * 4, {4})


def test_an_empty_range_runs_nothing_but_keeps_its_place(context):
    queue, gate = cl.CommandQueue(context), cl.UserEvent(context)
    kernel = support.build(context, COUNT_VISITS, "-cl-std=CL3.0").free
    event = kernel(queue, (0,), None, None, wait_for=[gate], allow_empty_ndrange=False)
    assert event.command_execution_status == cl.command_execution_status.QUEUED
    gate.set_status(cl.command_execution_status.COMPLETE)
    event.wait()
    raw.call("clEnqueueNDRangeKernel", queue, kernel, 2, None, None, None, 0, None, None)


def launch_from_a_small_stack():
    source = """
    kernel void k(global int *x) {
        volatile int table[1000];
        for (int i = 0; i < 1000; i++) table[i] = i;
        x[get_global_id(0)] = table[x[get_global_id(0)]] + 1;
    }"""
    queue, x = support.open_queue(), np.arange(64, dtype=np.int32)
    kernel = support.build(queue.context, source).k
    support.launch(queue, kernel, 64, 64, x)
    threading.stack_size(max(64 * 1024, os.sysconf("SC_THREAD_STACK_MIN")))
    with ThreadPoolExecutor() as pool:
        pool.submit(support.launch, queue, kernel, 64, 64, x).result()
    return x


def test_a_waiter_with_a_small_stack_leaves_the_kernel_to_the_workers():
    assert_array_equal(support.call_in_child(launch_from_a_small_stack), np.arange(64) + 2)


def worker_switches():
    tasks = [t for t in Path("/proc/self/task").iterdir() if "weftcl" in (t / "comm").read_text()]
    return [((t / "stat").read_text().split()[2], (t / "status").read_text()[-80:]) for t in tasks]


def rest_after_work():
    visit_each_item()
    while any(state != "S" for state, _ in worker_switches()):
        time.sleep(0.01)
    before = worker_switches()
    time.sleep(0.3)
    return before, worker_switches()


def test_idle_workers_sleep_and_are_never_woken():
    before, after = support.call_in_child(rest_after_work, env={"WEFTCL_SPECIALIZE": 0})
    assert before
    assert before == after


def run_out_of_memory():
    source = """
    kernel void k(global int *x) {
        volatile int table[1 << 16];
        table[x[0]] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        x[1] = table[x[0]];
    }"""
    queue, x = support.open_queue(), np.zeros(2, np.int32)
    kernel = support.build(queue.context, source).k
    support.launch(queue, kernel, 1, 1, x)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, resource.RLIM_INFINITY))
    with pytest.raises(cl.Error, match="MEM_OBJECT_ALLOCATION_FAILURE"):
        cl.Buffer(queue.context, 0, 2**29)
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
    kernel(queue, (4096,), (4096,), buffer)
    with pytest.raises(cl.Error):
        cl.enqueue_copy(queue, x, buffer)
    x[1] = 0
    support.launch(queue, kernel, 1, 1, x)
    return x[1]


def test_a_cap_on_memory_gives_errors_and_the_queue_lives_on():
    assert support.call_in_child(run_out_of_memory, env={"WEFTCL_SPECIALIZE": 0}) == 1


@pytest.mark.parametrize("size", [(1,), (48,), (10007,), (4096,), (100, 30), (12, 5, 64)])
def test_the_suggested_local_size_is_the_one_that_a_launch_gets(queue, size):
    source = """kernel void k(global ulong *out, local int *unused) {
        if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
            for (int d = 0; d < 3; d++) out[d] = get_local_size(d);
    }"""
    kernel, out = support.build(queue.context, source).k, cl.Buffer(queue.context, 0, 24)
    suggested, seen = np.ones(3, np.uint64), np.zeros(3, np.uint64)
    query = "clGetKernelSuggestedLocalWorkSize", queue, kernel, len(size), None, [*size], suggested
    assert raw.status_of(*query) == "INVALID_KERNEL_ARGS"
    kernel.set_arg(0, out)
    raw.call("clSetKernelArg", kernel, 1, 0, None)
    raw.call(*query)
    cl.enqueue_nd_range_kernel(queue, kernel, size, None)
    cl.enqueue_copy(queue, seen, out)
    assert_array_equal(seen, suggested)

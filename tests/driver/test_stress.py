"""Loads and mistakes that crash or hang other platforms. Each runs in a process of its own."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

from tests import support
from tests.driver import raw
from tests.driver.random_calls import resident_mib

COUNT = "kernel void k(global int *x) { x[get_global_id(0)] += STEP; }"


def divide_badly():
    source = """kernel void k(global int *x, global int *by) {
        size_t i = get_global_id(0);
        x[i] = x[i] / by[i] + x[i] % by[i];
    }"""
    x, by = np.int32([7, -(2**31), 7] * 11), np.int32([0, -1, 2] * 11)
    support.run_kernel(support.open_queue(), source, len(x), None, x, by)
    return set(x[2::3])


@pytest.mark.parametrize("width", [None, 1])
def test_divisions_without_a_result_do_not_trap(width):
    assert support.call_in_child(divide_badly, env={"WEFTCL_WIDTH": width}) == {4}


def reach_a_barrier_partly():
    source = """kernel void k(global int *x) {
        if (get_local_id(0) % 2) barrier(CLK_GLOBAL_MEM_FENCE);
        x[get_global_id(0)] = get_local_id(0) % 2 ? 1 : 2;
    }"""
    x = np.zeros(128, np.int32)
    support.run_kernel(support.open_queue(), source, 128, 64, x)
    return x.tolist()


def test_items_that_miss_a_barrier_keep_their_own_branch():
    assert support.call_in_child(reach_a_barrier_partly) == [2, 1] * 64


def allocate_much():
    queue = support.open_queue()
    largest, before = queue.device.max_mem_alloc_size, resident_mib()
    sizes = [2**40 + largest, *[largest] * 16]
    statuses = [raw.status_of("clCreateBuffer", queue.context, 0, size, None) for size in sizes]
    return statuses, resident_mib() - before


def test_untouched_buffers_take_no_memory_and_a_terabyte_is_refused():
    (too_large, *others), growth = support.call_in_child(allocate_much)
    assert too_large == "INVALID_BUFFER_SIZE"
    assert set(others) <= {"SUCCESS", "MEM_OBJECT_ALLOCATION_FAILURE"}
    assert growth < 16


def count(queue, launches, step=1, wait_for=None, then=lambda: None):
    x = np.zeros(64, np.int32)
    buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
    kernel = support.build(queue.context, COUNT, f"-DSTEP={step}").k
    kernel(queue, x.shape, None, buffer, wait_for=wait_for)
    for _ in range(launches - 1):
        cl.enqueue_nd_range_kernel(queue, kernel, x.shape, None)
    then()
    cl.enqueue_copy(queue, x, buffer)
    return set(x)


def count_in_threads():
    context = support.open_queue().context
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda n: count(cl.CommandQueue(context), 500, n), range(8)))


def test_eight_threads_build_and_launch_in_one_context():
    assert support.call_in_child(count_in_threads) == [{500 * n} for n in range(8)]


def count_behind_a_gate():
    queue = support.open_queue()
    gate = cl.UserEvent(queue.context)
    return count(queue, 100_000, wait_for=[gate], then=lambda: gate.set_status(0))


def test_a_hundred_thousand_launches_wait_behind_a_user_event():
    assert support.call_in_child(count_behind_a_gate) == {100_000}


def count_without_waiting(launches):
    queue, memory = support.open_queue(), []
    for number in (10_000, launches):
        assert count(queue, number, then=lambda: memory.append(resident_mib())) == {number}
    return memory[1] - memory[0]


def test_launches_that_nobody_waits_for_leave_memory_flat():
    assert support.call_in_child(count_without_waiting, 200_000) < 8


def fail_to_build_and_link():
    context = support.open_queue().context
    for _ in range(3):
        with pytest.raises(cl.RuntimeError, match="BUILD_PROGRAM_FAILURE"):
            support.build(context, "not OpenCL")
        with pytest.raises(cl.RuntimeError, match="LINK_PROGRAM_FAILURE"):
            source = "void f(void); kernel void k(void) { f(); }"
            cl.link_program(context, [cl.Program(context, source).compile()])


def test_a_failed_program_is_released_while_its_error_is_being_raised():
    outcome = support.run_in_child(fail_to_build_and_link, env={"PYOPENCL_NO_CACHE": None}).check()
    assert "Error" not in outcome.stderr


def cores_of_rested_workers(narrowed):
    queue = support.open_queue()
    kernel = support.build(queue.context, COUNT.replace("STEP", "1")).k
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4 << 20)

    def wake_workers_and_let_them_rest():
        for _ in range(5):
            kernel(queue, (1 << 20,), None, buffer).wait()
            time.sleep(0.05)
        tasks = Path("/proc/self/task").iterdir()
        workers = [task for task in tasks if "worker" in (task / "comm").read_text()]
        while any((task / "stat").read_text().split()[2] != "S" for task in workers):
            time.sleep(0.01)
        return [int(task.name) for task in workers]

    workers = wake_workers_and_let_them_rest()
    for worker in workers if narrowed else ():
        os.sched_setaffinity(worker, narrowed)
    same_workers = {*workers} & {*wake_workers_and_let_them_rest()}
    return {frozenset(os.sched_getaffinity(worker)) for worker in same_workers}


@pytest.mark.parametrize("narrowed", [None, {min(os.sched_getaffinity(0))}])
def test_workers_keep_the_cores_that_the_user_gave_them(narrowed):
    cores = support.call_in_child(cores_of_rested_workers, narrowed, env={"WEFTCL_THREADS": 2})
    assert cores == {frozenset(narrowed or os.sched_getaffinity(0))}

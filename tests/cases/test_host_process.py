"""The platform as a guest in someone else's process."""

import contextlib
import ctypes
import multiprocessing
import os
import signal
import threading
import time
from pathlib import Path
from unittest import SkipTest

import numpy as np
import pyopencl as cl

from tests.cases.kit import KEPT, build, need_cpu, queue, smoke, upload
from tests.support import call_in_child


def work_or_refuse() -> None:
    KEPT.append(queue())  # the child leaves the parent's objects alone
    queue.cache_clear()
    try:
        smoke(5)
    except cl.Error as error:  # a clean error is acceptable
        print(error)


def test_forked_child_does_not_hang() -> None:
    """After the parent has run a kernel, a forked worker that uses OpenCL hangs."""
    smoke()
    child = multiprocessing.get_context("fork").Process(target=work_or_refuse)
    child.start()
    child.join(30)
    status = child.exitcode
    child.kill()
    assert status == 0, "child hangs" if status is None else f"child status {status}"
    smoke(7)


def test_ctrl_c_reaches_the_host_handler() -> None:
    """SIGINT during a build is swallowed, or comes back as a compile error."""
    seen: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: seen.append(number))
    smoke()
    stop = threading.Event()

    def interrupt() -> None:
        while not stop.wait(0.02):
            os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=interrupt)
    thread.start()
    try:
        for factor in range(200, 204):
            smoke(factor)
    finally:
        stop.set()
        thread.join()
    time.sleep(0.1)
    seen.clear()
    signal.raise_signal(signal.SIGINT)
    assert seen == [signal.SIGINT]


def test_host_has_its_own_llvm() -> None:
    """A second LLVM user in the process, such as numba, clashes with the platform's."""
    try:
        from llvmlite import binding as llvm
    except ImportError:
        raise SkipTest("needs llvmlite") from None
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for n in (300, 301):
        module = llvm.parse_assembly(f"define i32 @k() {{ ret i32 {n} }}")
        machine = llvm.Target.from_default_triple().create_target_machine()
        with llvm.create_mcjit_compiler(module, machine) as engine:
            engine.finalize_object()
            smoke(n)
            address = engine.get_function_address("k")
            assert ctypes.CFUNCTYPE(ctypes.c_int)(address)() == n


def leave_work_behind() -> None:
    kernel = build(f"""
    kernel void k(global uint *x) {{
        uint v = x[get_global_id(0)];
        for (int i = 0; i < 2000; i++) v = v * v + {os.getpid()};
        x[get_global_id(0)] = v;
    }}""")
    data = upload(np.ones(4096, np.uint32))
    KEPT.extend(kernel(queue(), (4096,), None, data) for _ in range(20))
    queue().flush()
    for thing in (queue(), kernel, data):  # as a C program that releases nothing
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))


def test_exit_with_work_in_flight() -> None:
    """A program that ends without waiting or releasing crashes or hangs on exit."""
    for _ in range(3):
        call_in_child(leave_work_behind)


def run_on_one_cpu() -> None:
    smoke()
    allowed = os.sched_getaffinity(0)
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(ProcessLookupError):
            assert os.sched_getaffinity(int(task.name)) <= allowed
    units = queue().device.max_compute_units
    assert units == 1, f"{units} compute units on one allowed CPU"


def test_cpu_affinity_is_respected() -> None:
    """Under taskset or a batch scheduler the device still counts every core."""
    need_cpu()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    call_in_child(run_on_one_cpu)

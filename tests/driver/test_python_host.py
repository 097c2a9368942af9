"""The platform inside a Python program, whose interpreter is not ours."""

import atexit
import ctypes
import gc
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest

from tests import support
from tests.driver import raw

SOURCE = """
kernel void count(global int *x) { x[get_global_id(0)] += 1; }
kernel void spin(volatile global int *x) { x[1] = 1; while (!x[0]) {} }
kernel void greet(void) { printf("hello\\n"); }
"""


class Fixture:
    def __init__(self):
        self.queue = support.open_queue()
        program = support.build(self.queue.context, SOURCE)
        self.count, self.spin, self.greet = program.count, program.spin, program.greet
        self.array = np.zeros(4096, np.int32)
        flags = cl.mem_flags.USE_HOST_PTR
        self.buffer = cl.Buffer(self.queue.context, flags, hostbuf=self.array)

    def start_endless_kernel(self):
        event = self.spin(self.queue, (1,), None, self.buffer)
        while not self.array[1]:
            time.sleep(0.001)
        return event

    def counts_right(self):
        x = np.zeros(4096, np.int32)
        support.launch(self.queue, self.count, 4096, None, x)
        return bool((x == 1).all())


def list_from_threads():
    start = threading.Barrier(8)

    def first_call(_):
        start.wait()
        return [d.max_compute_units for p in cl.get_platforms() for d in p.get_devices()]

    path, handlers = sys.path.copy(), [signal.getsignal(n) for n in signal.valid_signals()]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(first_call, range(8)))
    assert Fixture().counts_right()
    assert (path, handlers) == (sys.path, [signal.getsignal(n) for n in signal.valid_signals()])
    return answers


def test_threads_may_make_the_first_call_together_and_the_interpreter_is_left_alone():
    first, *others = support.call_in_child(list_from_threads)
    assert first
    assert others == [first] * 7


def interrupt_soon():
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()


def wait_for_ever():
    it = Fixture()
    it.start_endless_kernel()
    interrupt_soon()
    it.queue.finish()


def test_ctrl_c_ends_a_program_that_waits_on_an_endless_kernel():
    outcome = support.run_in_child(wait_for_ever)
    assert outcome.signal == signal.SIGINT
    assert outcome.stderr.endswith("KeyboardInterrupt\n")


def interrupt_a_read():
    it, out = Fixture(), np.full(2, -1, np.int32)
    it.start_endless_kernel()
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        cl.enqueue_copy(it.queue, out, it.buffer)
    it.array[0] = 1
    return it.counts_right(), list(out)


def test_an_interrupted_read_never_lands_and_the_queue_lives_on():
    assert support.call_in_child(interrupt_a_read) == (True, [-1, -1])


def outlast_a_quiet_handler():
    it, heard = Fixture(), []

    def let_the_kernel_end(*_):
        heard.append(True)
        it.array[0] = 1

    signal.signal(signal.SIGINT, let_the_kernel_end)
    it.start_endless_kernel()
    interrupt_soon()
    it.queue.finish()
    return heard, signal.getsignal(signal.SIGINT) is let_the_kernel_end


def test_a_handler_that_does_not_raise_lets_the_wait_go_on():
    assert support.call_in_child(outlast_a_quiet_handler) == ([True], True)


def interrupt_anywhere():
    def ring(*_):
        raise TimeoutError

    it, out = Fixture(), np.zeros(2, np.int32)
    it.count.set_args(it.buffer)
    cl.enqueue_nd_range_kernel(it.queue, it.count, (64,), None).wait()
    cl.enqueue_copy(it.queue, out, it.buffer)
    signal.signal(signal.SIGALRM, ring)
    for n in range(500):
        with pytest.raises(TimeoutError):
            signal.setitimer(signal.ITIMER_REAL, 1e-4 + n * 1e-6)
            while True:
                it.count.set_arg(0, it.buffer)
                cl.enqueue_nd_range_kernel(it.queue, it.count, (64 + n % 2,), None).wait()
                cl.enqueue_copy(it.queue, out, it.buffer)
    return it.counts_right()


def test_a_handlers_exception_reaches_the_program_wherever_it_strikes():
    outcome = support.run_in_child(interrupt_anywhere, env={"WEFTCL_SPECIALIZE": 0}).check()
    assert (outcome.value, outcome.stderr) == (True, "")


def collect_inside_calls():
    it = Fixture()
    gc.set_threshold(1, 1, 1000)
    for _ in range(300):
        cycle = [cl.Buffer(it.queue.context, 0, 4), it.count.clone(), cl.enqueue_marker(it.queue)]
        cycle.append(cycle)
        del cycle
        assert it.counts_right()


def test_finalizers_may_release_objects_in_the_middle_of_a_call():
    assert support.run_in_child(collect_inside_calls).check().stderr == ""


def test_a_release_leaves_the_exception_that_is_unwinding_alone(context, capfd):
    with pytest.raises(ZeroDivisionError):
        print(cl.Buffer(context, 0, 4), 1 / 0)
    assert capfd.readouterr().err == ""


def use_late():
    made = []
    atexit.register(lambda: print(made[0].counts_right()))
    it = Fixture()
    made.append(it)
    # The C library calls this when Python has gone.
    release = ctypes.CDLL(str(raw.LIBRARY)).clReleaseCommandQueue
    ctypes.CDLL(None)["__cxa_atexit"](release, ctypes.c_void_p(it.queue.int_ptr), None)


def test_exit_functions_can_work_and_releases_after_finalization_are_harmless():
    outcome = support.run_in_child(use_late).check()
    assert (outcome.stdout, outcome.stderr) == ("True\n", "")


def fork_with_work_in_flight():
    it = Fixture()
    assert it.counts_right()
    it.start_endless_kernel()
    event = it.greet(it.queue, (1,), None)
    statuses = []
    for fork in (os.fork, ctypes.PyDLL(None).fork):
        if fork() == 0:
            failed = event.command_execution_status < 0 and raw.status_of("clFinish", it.queue)
            os._exit(0 if failed == "OUT_OF_RESOURCES" and it.counts_right() else 1)
        statuses.append(os.wait()[1])
    it.array[0] = 1
    event.wait()
    return statuses


def test_a_forked_child_hears_that_work_was_lost_and_then_works_afresh():
    outcome = support.run_in_child(fork_with_work_in_flight).check()
    assert (outcome.value, outcome.stdout) == ([0, 0], "hello\n")


def use_buffers_after_a_fork():
    it, seen = Fixture(), np.empty(4096, np.int32)
    context, other = it.queue.context, cl.CommandQueue(it.queue.context)
    source = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.full(4096, 7, np.int32))
    gate = cl.UserEvent(context)
    event = cl.enqueue_copy(it.queue, it.buffer, source, wait_for=[gate])
    if os.fork() == 0:
        uses = [
            lambda: cl.enqueue_copy(other, seen, it.buffer),
            lambda: cl.enqueue_copy(other, seen[:4], it.buffer.get_sub_region(0, 16)),
            lambda: cl.enqueue_copy(other, it.buffer, seen[:4]),
            lambda: cl.enqueue_map_buffer(other, it.buffer, cl.map_flags.READ, 0, 4, np.int32),
            lambda: it.count(other, (1,), None, it.buffer),
        ]
        for use in uses:
            try:
                use()
            except cl.Error as error:
                print(error.code, flush=True)
        cl.enqueue_copy(other, it.buffer, source)
        it.count(other, (4096,), None, it.buffer)
        cl.enqueue_copy(other, seen, it.buffer)
        print(*set(seen.tolist()), flush=True)
        os._exit(0)
    os.wait()
    gate.set_status(cl.command_execution_status.COMPLETE)
    event.wait()
    return set(it.array.tolist())


def test_in_a_forked_child_a_half_written_buffer_is_refused_until_it_is_overwritten():
    outcome = support.run_in_child(use_buffers_after_a_fork).check()
    assert outcome.stdout.split() == [str(cl.status_code.OUT_OF_RESOURCES)] * 5 + ["8"]
    assert outcome.value == {7}


def map_svm_after_a_fork():
    queue = support.open_queue()
    other, gate = cl.CommandQueue(queue.context), cl.UserEvent(queue.context)
    pointer = raw.call("clSVMAlloc", queue.context, 0, 64, 4096)
    raw.call("clEnqueueSVMMemFill", queue, pointer, [1], 8, 64, 1, [gate], None)
    if os.fork() == 0:
        mapping = "clEnqueueSVMMap", other, True, cl.map_flags.READ, pointer, 64, 0, None, None
        before = raw.status_of(*mapping)
        raw.attempt("clEnqueueSVMMemFill", other, pointer, [2], 8, 64, 0, None, None)
        print(before, raw.status_of(*mapping), flush=True)
        os._exit(0)
    os.wait()
    gate.set_status(cl.command_execution_status.COMPLETE)


def test_in_a_forked_child_half_written_svm_cannot_be_mapped_until_it_is_overwritten():
    outcome = support.run_in_child(map_svm_after_a_fork).check()
    assert outcome.stdout.split() == ["OUT_OF_RESOURCES", "SUCCESS"]


def count_platforms():
    return [platform.name for platform in cl.get_platforms()].count("WeftCL")


def test_the_platform_is_listed_once_though_found_twice_and_in_two_copies(tmp_path):
    (tmp_path / raw.LIBRARY.name).write_bytes(raw.LIBRARY.read_bytes())
    (tmp_path / "same.icd").write_text(str(raw.LIBRARY))
    (tmp_path / "same-again.icd").write_text(str(raw.LIBRARY))
    (tmp_path / "copy.icd").write_text(str(tmp_path / raw.LIBRARY.name))
    assert support.call_in_child(count_platforms, env={"OCL_ICD_VENDORS": tmp_path}) == 1

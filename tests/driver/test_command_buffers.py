"""cl_khr_command_buffer, which pyopencl does not wrap."""

import ctypes

import numpy as np
import pyopencl as cl
import pytest

from tests import support
from tests.driver import raw
from weftcl.opencl import Status

STEP = "kernel void advance(global int *p, int add) { p += get_global_id(0); *p = 2 * *p + add; }"


def attempt(name, *arguments, result=ctypes.c_int32):
    address = raw.call("clGetExtensionFunctionAddress", name.encode())
    function = ctypes.CFUNCTYPE(result, *[ctypes.c_void_p] * len(arguments))(address)
    return function(*(getattr(argument, "int_ptr", argument) for argument in arguments))


class Commands:
    def __init__(self, queue):
        arguments = 1, raw.words(queue.int_ptr), None, None
        self.int_ptr = attempt("clCreateCommandBufferKHR", *arguments, result=ctypes.c_void_p)

    def __del__(self):
        assert attempt("clReleaseCommandBufferKHR", self) == 0

    def record(self, kind, *arguments, after=()):
        waits = (ctypes.c_uint32 * len(after))(*after) if after else None
        ending = len(after), waits, None, None
        return attempt(f"clCommand{kind}KHR", self, None, None, *arguments, *ending)

    def finalize(self):
        return attempt("clFinalizeCommandBufferKHR", self)

    def enqueue(self, queue, after=None):
        event, waits = raw.words(0), after and raw.words(after.int_ptr)
        queues = 1, raw.words(queue.int_ptr)
        status = attempt("clEnqueueCommandBufferKHR", *queues, self, bool(after), waits, event)
        return status or cl.Event.from_int_ptr(event[0], retain=False)


@pytest.fixture(scope="module")
def step(context):
    return support.build(context, STEP).all_kernels()[0]


def record_steps(queue, step, count):
    """Fill a buffer with 1, step it to 2, 5 and 12, and copy it to the result."""
    work, result = (cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4 * count) for _ in range(2))
    commands = Commands(queue)
    assert commands.record("FillBuffer", work, raw.words(1), 4, 0, 4 * count) == 0
    for add in range(3):
        step.set_args(work, np.int32(add))
        assert commands.record("NDRangeKernel", step, 1, None, raw.words(count), None) == 0
    assert commands.record("BarrierWithWaitList", after=[1, 4]) == 0
    assert commands.record("CopyBuffer", work, result, 0, 0, 4 * count) == 0
    assert commands.finalize() == 0
    return commands, result


def contents(queue, buffer):
    seen = np.empty(buffer.size // 4, np.int32)
    cl.enqueue_copy(queue, seen, buffer)
    return set(seen.tolist())


@pytest.mark.parametrize("count", [5, 2**15])
def test_each_replay_runs_what_was_recorded_with_the_arguments_of_then(queue, step, count):
    commands, result = record_steps(queue, step, count)
    for _ in range(5):
        cl.enqueue_fill_buffer(queue, result, np.int32(-1), 0, result.size)
        commands.enqueue(queue)
        assert contents(queue, result) == {12}


def test_another_queue_may_run_it_out_of_order_after_an_event_and_time_it(queue, step):
    commands, result = record_steps(queue, step, 5)
    flags = cl.command_queue_properties
    other = cl.CommandQueue(
        queue.context, properties=flags.OUT_OF_ORDER_EXEC_MODE_ENABLE | flags.PROFILING_ENABLE
    )
    start = cl.UserEvent(queue.context)
    event = commands.enqueue(other, after=start)
    del commands
    assert event.command_execution_status > cl.command_execution_status.RUNNING
    start.set_status(cl.command_execution_status.COMPLETE)
    event.wait()
    assert contents(queue, result) == {12}
    assert event.profile.queued <= event.profile.start < event.profile.end


def test_misuse_is_refused_and_records_nothing(queue):
    commands, buffer = Commands(queue), cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 8)
    assert commands.enqueue(queue) == Status.INVALID_OPERATION
    assert commands.record("CopyBuffer", buffer, buffer, 0, 4, 8) == Status.INVALID_VALUE
    refusal = commands.record("BarrierWithWaitList", after=[1])
    assert refusal == Status.INVALID_SYNC_POINT_WAIT_LIST_KHR
    assert (commands.finalize(), commands.finalize()) == (0, Status.INVALID_OPERATION)
    assert commands.record("BarrierWithWaitList") == Status.INVALID_OPERATION
    assert attempt("clFinalizeCommandBufferKHR", buffer) == Status.INVALID_COMMAND_BUFFER_KHR
    commands.enqueue(queue).wait()

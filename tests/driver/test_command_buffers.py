"""cl_khr_command_buffer, which pyopencl does not wrap."""

import ctypes

import numpy as np
import pyopencl as cl
import pytest

from tests import support
from tests.driver import raw
from weftcl.opencl import Status
from weftcl.opencl.vendor import CommandBufferValue, MutableCommandInfo

STEP = "kernel void advance(global int *p, int add) { p += get_global_id(0); *p = 2 * *p + add; }"


def attempt(name, *arguments, result=ctypes.c_int32):
    address = raw.call("clGetExtensionFunctionAddress", name.encode())
    function = ctypes.CFUNCTYPE(result, *[ctypes.c_void_p] * len(arguments))(address)
    return function(*(getattr(argument, "int_ptr", argument) for argument in arguments))


class Commands:
    def __init__(self, queue, flags=0):
        properties = raw.words(CommandBufferValue.FLAGS_KHR, flags, 0)
        arguments = 1, raw.words(queue.int_ptr), properties, None
        self.int_ptr = attempt("clCreateCommandBufferKHR", *arguments, result=ctypes.c_void_p)

    def __del__(self):
        assert attempt("clReleaseCommandBufferKHR", self) == 0

    def record(self, kind, *arguments, after=(), handle=None):
        waits = (ctypes.c_uint32 * len(after))(*after) if after else None
        ending = len(after), waits, None, handle
        return attempt(f"clCommand{kind}KHR", self, None, None, *arguments, *ending)

    def update(self, handle, arguments, size=None):
        """`arguments` has the bytes of each by its index."""
        values = {index: np.frombuffer(value, np.uint8) for index, value in arguments.items()}
        rows = np.uint64([(index, v.size, v.ctypes.data) for index, v in values.items()])
        sizes = np.uint64([size or 0])
        config = np.zeros(9, np.uint64)
        config[:4] = handle[0], len(rows), 0, rows.ctypes.data if len(rows) else 0
        config[7] = sizes.ctypes.data if size else 0
        listed = raw.words(0), raw.words(config.ctypes.data)
        return attempt("clUpdateMutableCommandsKHR", self, 1, *listed)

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


def test_an_update_changes_later_replays_alone_and_is_all_or_nothing(queue, step):
    commands, handle = Commands(queue, CommandBufferValue.MUTABLE_KHR), raw.words(0)
    unset = cl.Kernel(step.program, "advance")
    assert commands.record("NDRangeKernel", unset, 1, None, raw.words(4), None, handle=handle) == 0
    assert commands.finalize() == 0
    assert commands.enqueue(queue) == Status.INVALID_OPERATION

    seen = np.zeros(8, np.int32)
    whole = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=seen)
    buffer = whole[:]
    assert commands.update(handle, {0: np.uint64([buffer.int_ptr]), 1: np.int32([1])}) == 0
    buffer.release()
    start = cl.UserEvent(queue.context)
    commands.enqueue(queue, after=start)
    assert commands.update(handle, {1: np.int32([10])}, size=6) == 0
    refusal = commands.update(handle, {1: np.int32([99]), 2: np.int32([0])}, size=8)
    assert refusal == Status.INVALID_ARG_INDEX
    commands.enqueue(queue)
    start.set_status(cl.command_execution_status.COMPLETE)
    cl.enqueue_copy(queue, seen, whole)
    assert seen.tolist() == [12, 12, 12, 12, 10, 10, 0, 0]

    size, name = raw.words(0), MutableCommandInfo.DISPATCH_GLOBAL_WORK_SIZE_KHR
    assert attempt("clGetMutableCommandInfoKHR", handle[0], name, 8, size, None) == 0
    assert size[0] == 6
    del commands
    refusal = attempt("clGetMutableCommandInfoKHR", handle[0], name, 8, size, None)
    assert refusal == Status.INVALID_MUTABLE_COMMAND_KHR

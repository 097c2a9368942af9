"""The order of commands: queues, events, callbacks and native kernels."""

import ctypes
import queue as queues
import random
import time

import numpy as np
import pyopencl as cl
import pytest

from tests.driver import raw

STATUS = cl.command_execution_status
OUT_OF_ORDER = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
PROFILING = cl.command_queue_properties.PROFILING_ENABLE


def fill(queue, buffer, value, wait_for=None):
    return cl.enqueue_fill_buffer(queue, buffer, np.int32(value), 0, buffer.size, wait_for=wait_for)


def test_an_out_of_order_queue_overtakes_until_a_barrier(context):
    queue, gate = cl.CommandQueue(context, properties=OUT_OF_ORDER), cl.UserEvent(context)
    buffer = cl.Buffer(context, 0, 4)
    held = fill(queue, buffer, 1, [gate])
    marker = cl.enqueue_marker(queue)
    fill(queue, buffer, 2).wait()
    barrier = cl.enqueue_barrier(queue)
    behind = fill(queue, buffer, 3)
    assert all(e.command_execution_status == STATUS.QUEUED for e in (held, marker, barrier, behind))
    gate.set_status(STATUS.COMPLETE)
    queue.finish()
    out = np.zeros(1, np.int32)
    cl.enqueue_copy(queue, out, buffer)
    assert out[0] == 3


def test_a_random_graph_runs_each_command_after_what_it_waits_for(context):
    rng, gate = random.Random(1), cl.UserEvent(context)
    in_order = cl.CommandQueue(context, properties=PROFILING)
    free = cl.CommandQueue(context, properties=PROFILING | OUT_OF_ORDER)
    buffers = [cl.Buffer(context, 0, size) for size in (4, 2**20)]
    events, pairs, previous = [], [], []
    for n in range(400):
        waits = rng.sample(events[-20:], min(len(events), rng.randrange(3)))
        queue = rng.choice([in_order, free])
        event = fill(queue, rng.choice(buffers), n, waits + [gate] * (n % 50 == 0))
        pairs += [(earlier, event) for earlier in waits + previous * (queue is in_order)]
        previous = [event] if queue is in_order else previous
        events.append(event)
    gate.set_status(STATUS.COMPLETE)
    cl.wait_for_events(events)
    assert all(earlier.profile.end <= later.profile.start for earlier, later in pairs)
    stamps = [(p.queued, p.submit, p.start, p.end) for p in (event.profile for event in events)]
    assert all(0 < a <= b <= c <= d for a, b, c, d in stamps)


def test_a_failure_passes_along_wait_lists_and_the_queue_lives_on(context):
    queue, gate = cl.CommandQueue(context), cl.UserEvent(context)
    buffer, out = cl.Buffer(context, 0, 4), np.zeros(1, np.int32)
    fill(queue, buffer, 1)
    event = gate
    for _ in range(20_000):
        event = cl.enqueue_marker(queue, wait_for=[event])
    event = fill(queue, buffer, 2, [event])
    gate.set_status(-5)
    with pytest.raises(cl.Error, match="EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"):
        event.wait()
    assert raw.status_of("clSetUserEventStatus", gate, 0) == "INVALID_OPERATION"
    cl.enqueue_copy(queue, out, buffer)
    assert out[0] == 1


@pytest.mark.parametrize(("ending", "heard"), [(0, [2, 1, 0]), (-5, [2, 1, -14])])
def test_callbacks_hear_each_status_of_an_event_that_has_been_released(context, ending, heard):
    queue, gate, statuses = cl.CommandQueue(context), cl.UserEvent(context), queues.SimpleQueue()

    def listen(event, status, _):
        statuses.put((ctypes.c_int(status).value, raw.query("clGetEventInfo", event, 0x11D1)))

    listener = raw.callback(listen, 3)
    event = cl.enqueue_marker(queue, wait_for=[gate])
    for status in range(3):
        raw.call("clSetEventCallback", event, status, listener, None)
    del event
    gate.set_status(ending)
    assert [statuses.get(timeout=60) for _ in heard] == [(n, cl.command_type.MARKER) for n in heard]


def test_callbacks_have_run_when_finish_returns(context):
    queue, buffer, heard = cl.CommandQueue(context), cl.Buffer(context, 0, 2**20), []

    def listen(*_):
        time.sleep(0.01)
        heard.append(raw.status_of("clFinish", queue))

    listener = raw.callback(listen, 3)
    for count in range(1, 6):
        raw.call("clSetEventCallback", fill(queue, buffer, 1), STATUS.COMPLETE, listener, None)
        queue.finish()
        assert heard == ["SUCCESS"] * count


def test_a_native_kernel_gets_a_copy_of_its_arguments_and_the_buffers_address(context):
    def store(arguments):
        address, value = (ctypes.c_uint64 * 2).from_address(arguments)
        ctypes.c_int64.from_address(address).value = value

    queue, gate = cl.CommandQueue(context), cl.UserEvent(context)
    buffer, function = cl.Buffer(context, 0, 8), raw.callback(store, 1)
    arguments, out = np.uint64([buffer.int_ptr, 42]), np.zeros(1, np.int64)
    memory = 1, [buffer], [arguments]
    raw.call("clEnqueueNativeKernel", queue, function, arguments, 16, *memory, 1, [gate], None)
    arguments[1] = 0
    gate.set_status(STATUS.COMPLETE)
    cl.enqueue_copy(queue, out, buffer)
    assert out[0] == 42

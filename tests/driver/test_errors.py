"""Bad calls get the specification's code and a sentence, and never a crash."""

import ctypes
from types import SimpleNamespace

import numpy as np
import pyopencl as cl
import pytest

from tests import support
from tests.driver import raw
from tests.driver.raw import status_of
from weftcl.opencl import ChannelOrder, ChannelType, DeviceInfo, MemFlag, MemInfo, MemType

SOURCE = """
kernel void k(global int *x, int n, local int *scratch) { scratch[0] = n; x[0] = scratch[0]; }
kernel __attribute__((reqd_work_group_size(4, 1, 1))) void four(void) {}
kernel void sample(sampler_t sampler) {}
"""
HUGE = 2**64 - 1
NO_EVENTS = 0, None, None
WITHOUT_HANDLE = ("clGetPlatform", "clGetDeviceIDs", "clGetExtension", "clUnloadCompiler")
RGBA8 = [ChannelOrder.RGBA | ChannelType.UNORM_INT8 << 32]


@pytest.fixture(scope="module")
def it(context, queue):
    program = support.build(context, SOURCE)
    kernel, buffer = cl.Kernel(program, "k"), cl.Buffer(context, 0, 1024)
    kernel.set_args(buffer, np.int32(1), cl.LocalMemory(4))
    greedy = kernel.clone()
    greedy.set_arg(2, cl.LocalMemory(queue.device.local_mem_size + 1))
    return SimpleNamespace(
        context=context,
        queue=queue,
        program=program,
        kernel=kernel,
        greedy=greedy,
        unset=cl.Kernel(program, "k"),
        four=cl.Kernel(program, "four"),
        sample=cl.Kernel(program, "sample"),
        buffer=buffer,
        hidden=cl.Buffer(context, MemFlag.HOST_NO_ACCESS | MemFlag.READ_ONLY, 256),
        foreign=cl.Buffer(cl.Context([queue.device]), 0, 256),
        host=np.zeros(1024, np.uint8),
    )


def launch(it, kernel, size, local=None, offset=None):
    return "clEnqueueNDRangeKernel", it.queue, kernel, len(size), offset, size, local, *NO_EVENTS


def read(it, buffer, offset, size, waits=NO_EVENTS):
    return "clEnqueueReadBuffer", it.queue, buffer, 1, offset, size, it.host, *waits


def image(it, width, format=RGBA8, row_pitch=0):
    descriptor = [MemType.IMAGE2D, width, 4, 0, 0, row_pitch, 0, 0, 0]
    return "clCreateImage", it.context, 0, format, descriptor, None


def fill(it, pattern_size, offset):
    return "clEnqueueFillBuffer", it.queue, it.buffer, it.host, pattern_size, offset, 96, *NO_EVENTS


BAD_CALLS = [
    ("INVALID_BUFFER_SIZE", lambda it: ("clCreateBuffer", it.context, 0, 0, None)),
    ("INVALID_BUFFER_SIZE", lambda it: ("clCreateBuffer", it.context, 0, 2**40 * 1024, None)),
    ("INVALID_VALUE", lambda it: ("clCreateBuffer", it.context, 3, 8, None)),
    ("INVALID_HOST_PTR", lambda it: ("clCreateBuffer", it.context, 0, 8, it.host)),
    ("INVALID_HOST_PTR", lambda it: ("clCreateBuffer", it.context, MemFlag.USE_HOST_PTR, 8, None)),
    (
        "MISALIGNED_SUB_BUFFER_OFFSET",
        lambda it: ("clCreateSubBuffer", it.buffer, 0, 0x1220, [4, 4]),
    ),
    ("INVALID_VALUE", lambda it: ("clCreateSubBuffer", it.buffer, 0, 0x1220, [128, HUGE])),
    ("INVALID_VALUE", lambda it: ("clCreateSubBuffer", it.hidden, 1, 0x1220, [0, 4])),
    ("INVALID_VALUE", lambda it: read(it, it.buffer, 1020, 8)),
    ("INVALID_VALUE", lambda it: read(it, it.buffer, HUGE, 2)),
    ("INVALID_OPERATION", lambda it: read(it, it.hidden, 0, 4)),
    ("INVALID_CONTEXT", lambda it: read(it, it.foreign, 0, 4)),
    ("INVALID_MEM_OBJECT", lambda it: read(it, it.kernel, 0, 4)),
    ("INVALID_EVENT_WAIT_LIST", lambda it: read(it, it.buffer, 0, 4, (1, None, None))),
    ("INVALID_EVENT_WAIT_LIST", lambda it: read(it, it.buffer, 0, 4, (1, [it.buffer], None))),
    ("INVALID_VALUE", lambda it: fill(it, 3, 0)),
    ("INVALID_VALUE", lambda it: fill(it, 4, 2)),
    (
        "MEM_COPY_OVERLAP",
        lambda it: ("clEnqueueCopyBuffer", it.queue, it.buffer, it.buffer, 0, 7, 8, *NO_EVENTS),
    ),
    ("INVALID_VALUE", lambda it: ("clEnqueueUnmapMemObject", it.queue, it.buffer, 8, *NO_EVENTS)),
    ("INVALID_IMAGE_SIZE", lambda it: image(it, 2**20)),
    ("INVALID_IMAGE_DESCRIPTOR", lambda it: image(it, 4, row_pitch=16)),
    ("INVALID_IMAGE_FORMAT_DESCRIPTOR", lambda it: image(it, 4, [7])),
    ("INVALID_KERNEL_NAME", lambda it: ("clCreateKernel", it.program, b"absent")),
    ("INVALID_OPERATION", lambda it: ("clBuildProgram", it.program, 0, None, None, None, None)),
    ("INVALID_ARG_INDEX", lambda it: ("clSetKernelArg", it.unset, 3, 4, it.host)),
    ("INVALID_SAMPLER", lambda it: ("clSetKernelArg", it.sample, 0, 8, None)),
    ("INVALID_ARG_SIZE", lambda it: ("clSetKernelArg", it.unset, 1, 8, it.host)),
    ("INVALID_ARG_VALUE", lambda it: ("clSetKernelArg", it.unset, 2, 4, it.host)),
    ("INVALID_MEM_OBJECT", lambda it: ("clSetKernelArg", it.unset, 0, 8, [12345])),
    ("INVALID_KERNEL_ARGS", lambda it: launch(it, it.unset, [1])),
    ("INVALID_WORK_DIMENSION", lambda it: launch(it, it.kernel, [1] * 4)),
    ("INVALID_GLOBAL_WORK_SIZE", lambda it: launch(it, it.kernel, [2**32] * 3)),
    ("INVALID_GLOBAL_OFFSET", lambda it: launch(it, it.kernel, [2], offset=[HUGE])),
    ("INVALID_WORK_GROUP_SIZE", lambda it: launch(it, it.kernel, [10], [4])),
    ("INVALID_WORK_GROUP_SIZE", lambda it: launch(it, it.kernel, [10], [0])),
    ("INVALID_WORK_GROUP_SIZE", lambda it: launch(it, it.kernel, [128] * 2, [128] * 2)),
    ("INVALID_WORK_GROUP_SIZE", lambda it: launch(it, it.four, [8], [8])),
    ("INVALID_WORK_ITEM_SIZE", lambda it: launch(it, it.kernel, [2**14], [2**14])),
    ("OUT_OF_RESOURCES", lambda it: launch(it, it.greedy, [1])),
    ("INVALID_VALUE", lambda it: ("clGetMemObjectInfo", it.buffer, MemInfo.SIZE, 4, it.host, None)),
    ("INVALID_VALUE", lambda it: ("clGetMemObjectInfo", it.buffer, 1, 8, it.host, None)),
    ("INVALID_OPERATION", lambda it: ("clCreatePipe", it.context, 0, 4, 4, None)),
    ("INVALID_VALUE", lambda it: ("clCreateProgramWithIL", it.context, it.host, 4)),
]


@pytest.mark.parametrize(("expected", "make_call"), BAD_CALLS)
def test_a_bad_call_gets_its_code(it, expected, make_call):
    assert status_of(*make_call(it)) == expected


def test_every_function_refuses_a_null_wrong_or_released_handle(context, capfd):
    released = raw.call("clCreateBuffer", context, 0, 4, None)
    raw.call("clReleaseMemObject", released)
    for name, (result, parameters) in raw.SIGNATURES.items():
        if name.startswith((*WITHOUT_HANDLE, "clCreateContext", "clWaitForEvents")):
            continue
        for handle in (0, 12345, released):
            status, pointer = raw.attempt(name, handle, *[0] * (len(parameters.rstrip("e")) - 1))
            assert not pointer
            assert status < 0 or name in ("clSVMAlloc", "clSVMFree"), (name, result)
    assert capfd.readouterr().err == ""


def test_a_released_argument_fails_the_launch(it):
    kernel, buffer = it.kernel.clone(), cl.Buffer(it.context, 0, 4)
    kernel.set_arg(0, buffer)
    assert status_of(*launch(it, kernel, [1])) == "SUCCESS"
    buffer.release()
    assert status_of(*launch(it, kernel, [1])) == "INVALID_KERNEL_ARGS"


def test_a_parent_outlives_its_release_but_is_released_only_once():
    context = raw.call("clCreateContext", None, 1, [raw.cpu_device()], None, None)
    buffer = raw.call("clCreateBuffer", context, 0, 4, None)
    assert status_of("clReleaseContext", context) == "SUCCESS"
    assert status_of("clReleaseContext", context) == "INVALID_CONTEXT"
    assert raw.query("clGetMemObjectInfo", buffer, MemInfo.CONTEXT) == context
    assert status_of("clRetainContext", context) == "SUCCESS"
    raw.call("clReleaseContext", context)
    raw.call("clReleaseMemObject", buffer)
    assert status_of("clRetainContext", context) == "INVALID_CONTEXT"


def allocate_too_much():
    heard = []
    listener = raw.callback(lambda text, *_: heard.append(ctypes.string_at(text).decode()), 4)
    device = raw.cpu_device()
    context = raw.call("clCreateContext", None, 1, [device], listener, None)
    raw.attempt("clCreateBuffer", context, 0, 2**60, None)
    return heard, raw.query("clGetDeviceInfo", device, DeviceInfo.MAX_MEM_ALLOC_SIZE)


def test_the_log_and_the_context_hear_the_call_the_argument_and_the_limit():
    outcome = support.run_in_child(allocate_too_much, env={"WEFTCL_LOG": "errors"}).check()
    heard, limit = outcome.value
    sentence = f"clCreateBuffer: size is {2**60}, not from 1 to {limit} (CL_INVALID_BUFFER_SIZE)"
    assert heard == [sentence]
    assert outcome.stderr == f"weftcl: {sentence}\n"


def test_a_bad_setting_is_named_and_ignored():
    outcome = support.run_in_child(allocate_too_much, env={"WEFTCL_THREADS": "many"}).check()
    assert outcome.stderr.startswith("weftcl: WEFTCL_THREADS=many is ignored")

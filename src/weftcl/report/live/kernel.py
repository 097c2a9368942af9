"""Build and run a small kernel: the proof that a listed device also works."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import Array, byref, c_char_p, c_float, c_size_t, c_ssize_t, sizeof

from weftcl.opencl import BuildInfo, ContextProperty, MemFlag, Status
from weftcl.report.live.api import Api, CallError
from weftcl.report.properties.kinds import TEXT

_SOURCE = b"""
kernel void add(global float *restrict sums, global const float *restrict left,
                global const float *restrict right) {
    int i = get_global_id(0);
    sums[i] = left[i] + right[i];
}
"""
_LENGTH = 1024


def context_properties(platform: int | None, *more: int) -> "Array[c_ssize_t]":
    words = [*([ContextProperty.PLATFORM, platform] if platform else []), *more, 0]
    return (c_ssize_t * len(words))(*words)


@contextmanager
def device_context(api: Api, device: int) -> Iterator[int]:
    arguments = (context_properties(api.platform), 1, byref(c_size_t(device)), None, None)
    with api.create("clCreateContext", "clReleaseContext", *arguments) as context:
        yield context


@contextmanager
def built_kernel(api: Api, context: int, device: int) -> Iterator[int]:
    """If the build fails, its log goes to standard error under clinfo's heading."""
    source = (context, 1, byref(c_char_p(_SOURCE)), None)
    with api.create("clCreateProgramWithSource", "clReleaseProgram", *source) as program:
        try:
            api.call("clBuildProgram", program, 1, byref(c_size_t(device)), None, None, None)
        except CallError as error:
            if error.status == Status.BUILD_PROGRAM_FAILURE:
                log = api.info("clGetProgramBuildInfo", program, device, BuildInfo.BUILD_LOG)
                lines = map(TEXT.decode, log.splitlines())
                print("=== CL_PROGRAM_BUILD_LOG ===", *lines, sep="\n", file=sys.stderr, flush=True)
            raise
        with api.create("clCreateKernel", "clReleaseKernel", program, b"add") as kernel:
            yield kernel


def count_wrong_sums(api: Api, context: int, device: int, kernel: int) -> int:
    vector = c_float * _LENGTH
    sums = vector(*[-1] * _LENGTH)
    hosts = (sums, vector(*range(_LENGTH)), vector(*range(0, 2 * _LENGTH, 2)))
    flags = MemFlag.READ_WRITE | MemFlag.COPY_HOST_PTR
    with ExitStack() as stack:
        queue = stack.enter_context(
            api.create("clCreateCommandQueue", "clReleaseCommandQueue", context, device, 0)
        )
        buffers = [
            stack.enter_context(
                api.create("clCreateBuffer", "clReleaseMemObject", context, flags, sizeof(h), h)
            )
            for h in hosts
        ]
        for index, buffer in enumerate(buffers):
            api.call("clSetKernelArg", kernel, index, sizeof(c_size_t), byref(c_size_t(buffer)))
        size = byref(c_size_t(_LENGTH))
        api.call("clEnqueueNDRangeKernel", queue, kernel, 1, None, size, None, 0, None, None)
        api.call("clEnqueueReadBuffer", queue, buffers[0], 1, 0, sizeof(sums), sums, 0, None, None)
    return sum(value != 3 * index for index, value in enumerate(sums))

"""Launches that are enqueued by one call, through `cl_khr_command_buffer`, which pyopencl lacks."""

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import c_int, c_size_t, c_uint, c_void_p
from functools import cache
from typing import Any

import pyopencl as cl

from weftcl.tensor._runtime.launch import Grid
from weftcl.tensor._runtime.opencl import check, extension_function
from weftcl.tensor._runtime.runtime import Runtime

_VERSION = 9 << 12 | 8  # 0.9.8. The extension is provisional, so another may have other signatures.
_P = c_void_p
_SIGNATURES = {
    "clCreateCommandBufferKHR": (_P, c_uint, _P, _P, _P),
    "clCommandNDRangeKernelKHR": (c_int, _P, _P, _P, _P, c_uint, _P, _P, _P, c_uint, _P, _P, _P),
    "clFinalizeCommandBufferKHR": (c_int, _P),
    "clEnqueueCommandBufferKHR": (c_int, c_uint, _P, _P, c_uint, _P, _P),
    "clReleaseCommandBufferKHR": (c_int, _P),
}


@cache
def functions_of(device: cl.Device) -> dict[str, Any] | None:
    """None if the device lacks the extension."""
    if "cl_khr_command_buffer" not in device.extensions.split():
        return None
    versions = {each.name: each.version for each in device.extensions_with_version}
    if versions["cl_khr_command_buffer"] != _VERSION:
        return None
    return {
        name: extension_function(device.platform, name, *types)
        for name, types in _SIGNATURES.items()
    }


class CommandBuffer:
    """Kernels with the arguments that they have now, in order, for the runtime's present queue."""

    def __init__(self, runtime: Runtime, launches: Sequence[tuple[cl.Kernel, Grid]]) -> None:
        functions = functions_of(runtime.device.cl_device)
        assert functions is not None
        self._runtime, self._launches = runtime, launches
        self._enqueue = functions["clEnqueueCommandBufferKHR"]
        status, queues = c_int(), (_P * 1)(runtime.queue.int_ptr)
        self._handle = functions["clCreateCommandBufferKHR"](1, queues, None, ctypes.byref(status))
        check(status.value, "making a command buffer")
        weakref.finalize(self, functions["clReleaseCommandBufferKHR"], self._handle)
        record = functions["clCommandNDRangeKernelKHR"]
        for kernel, grid in launches:
            sizes = [each and (c_size_t * 3)(*each) for each in grid]
            work = kernel.int_ptr, len(grid.global_size), None, *sizes
            check(
                record(self._handle, None, None, *work, 0, None, None, None), "recording a launch"
            )
        check(functions["clFinalizeCommandBufferKHR"](self._handle), "finishing a command buffer")

    def enqueue(self) -> None:
        self._runtime.queued += 1
        if status := self._enqueue(0, None, self._handle, 0, None, None):
            check(status, "enqueueing a command buffer")

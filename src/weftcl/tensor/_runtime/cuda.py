"""Sharing memory and order with CUDA's other users, by the functions of WeftCL's GPU device."""

import ctypes
from ctypes import c_int, c_void_p
from functools import cache
from typing import Any

import pyopencl as cl

from weftcl.tensor._runtime.opencl import OWN_PLATFORM, check, extension_function

DEFAULT_STREAM = 1  # CU_STREAM_LEGACY, which CuPy and PyTorch use unless they are told otherwise


class ForeignBuffer(cl.Buffer):
    """A buffer in memory that `owner` keeps alive."""

    def __init__(self, queue: cl.CommandQueue, address: int, size: int, owner: object) -> None:
        super().__init__(queue.context, cl.mem_flags.READ_WRITE, size)
        self._owner = owner
        _call("clSetCudaAddressWEFTCL", queue, self.int_ptr, address)


@cache
def ordinal_of(device: cl.Device) -> int | None:
    """CUDA's number for a GPU of WeftCL's, and None for any other device."""
    if device.platform.name != OWN_PLATFORM:
        return None
    ordinal = c_int()
    ask = _function(device.platform, "clGetCudaDeviceWEFTCL", 2)
    return None if ask(device.int_ptr, ctypes.byref(ordinal)) else ordinal.value


def address_of(queue: cl.CommandQueue, buffer: cl.Buffer) -> int:
    address = c_void_p()
    _call("clGetCudaAddressWEFTCL", queue, buffer.int_ptr, ctypes.byref(address))
    return address.value or 0


def wait_for(queue: cl.CommandQueue, stream: int = DEFAULT_STREAM) -> None:
    """Later commands follow the stream's work so far. The host does not wait."""
    _call("clEnqueueWaitForCudaWEFTCL", queue, stream)


def signal(queue: cl.CommandQueue, stream: int = DEFAULT_STREAM) -> None:
    """The stream's later work follows the commands so far. The host does not wait."""
    _call("clEnqueueSignalCudaWEFTCL", queue, stream)


def _call(name: str, queue: cl.CommandQueue, *arguments: Any) -> None:
    function = _function(queue.device.platform, name, 1 + len(arguments))
    check(function(queue.int_ptr, *arguments), name)


@cache
def _function(platform: cl.Platform, name: str, count: int) -> Any:
    return extension_function(platform, name, c_int, *[c_void_p] * count)

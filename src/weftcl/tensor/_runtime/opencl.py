"""Calls of OpenCL that pyopencl cannot make."""

import ctypes
from ctypes import c_char_p, c_int, c_size_t, c_uint, c_void_p
from typing import Any

import pyopencl as cl
from numpy.typing import NDArray

OWN_PLATFORM = "WeftCL"

_P = c_void_p
_LOADER = ctypes.CDLL(cl._cl.__file__)  # This finds the very ICD loader that pyopencl is linked to.
_find = ctypes.CFUNCTYPE(_P, _P, c_char_p)(("clGetExtensionFunctionAddressForPlatform", _LOADER))
_read = ctypes.CFUNCTYPE(c_int, _P, _P, c_uint, c_size_t, c_size_t, _P, c_uint, _P, _P)(
    ("clEnqueueReadBuffer", _LOADER)
)


def extension_function(platform: cl.Platform, name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *parameters)(_find(platform.int_ptr, name.encode()))


def check(status: int, action: str) -> None:
    if status:
        raise RuntimeError(f"{action} failed with OpenCL's error {status}")


def read(queue: cl.CommandQueue, buffer: cl.Buffer, start: int, to: NDArray[Any]) -> None:
    """A blocking read with no event. pyopencl always asks for one, which costs a second wait."""
    target = ctypes.byref(ctypes.c_char.from_buffer(to.data))
    status = _read(queue.int_ptr, buffer.int_ptr, True, start, to.nbytes, target, 0, None, None)
    check(status, "reading from the device")

"""The C API as it is, for the calls that pyopencl would refuse or cannot make."""

import ctypes
import functools
from pathlib import Path

import numpy as np

import weftcl
from weftcl.opencl import DeviceType, Status
from weftcl.opencl.functions import FUNCTIONS, signature
from weftcl.opencl.prototypes import EXTENSIONS

LIBRARY = Path(weftcl.__file__).parent / "_built" / "libweftcl.so"
_TYPES = {
    "i": ctypes.c_int32,
    "u": ctypes.c_uint32,
    "b": ctypes.c_uint64,
    "z": ctypes.c_size_t,
    "p": ctypes.c_void_p,
    "e": ctypes.c_void_p,
    "v": None,
}
_library = ctypes.CDLL(str(LIBRARY))
SIGNATURES = {name: s for name, s in FUNCTIONS.items() if s and not name.endswith("KHR")}


@functools.cache
def signature_of(name):
    return SIGNATURES.get(name) or signature(EXTENSIONS[name])


@functools.cache
def _function(name):
    result, parameters = signature_of(name)
    kind = ctypes.CFUNCTYPE(_TYPES[result], *(_TYPES[letter] for letter in parameters))
    if name in SIGNATURES:
        return kind((name, _library))
    return kind(call("clGetExtensionFunctionAddress", name.encode()))


def words(*values):
    return (ctypes.c_uint64 * len(values))(*values)


def _convert(value):
    if isinstance(value, list):
        return words(*map(_convert, value))
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    return getattr(value, "int_ptr", value)


def attempt(name, *arguments):
    """The status, and the pointer if the function returns one. A list is an array of words."""
    converted = [_convert(argument) for argument in arguments]
    result, parameters = signature_of(name)
    if not parameters.endswith("e"):
        returned = _function(name)(*converted)
        return (returned, None) if result == "i" else (0, returned)
    status = ctypes.c_int32(1)
    returned = _function(name)(*converted, ctypes.addressof(status))
    return status.value, returned


def status_of(name, *arguments):
    return Status.name_of(attempt(name, *arguments)[0]).removeprefix("CL_")


def call(name, *arguments):
    status, result = attempt(name, *arguments)
    assert status == 0, f"{name} gave {Status.name_of(status)}"
    return result


def query(name, *arguments):
    """The answer of a clGet*Info function, as a number."""
    value = words(0)
    call(name, *arguments, 8, value, None)
    return value[0]


def cpu_device():
    found = words(0)
    call("clGetDeviceIDs", None, DeviceType.CPU, 1, found, None)
    return found[0]


def build_program(context, source):
    text = ctypes.create_string_buffer(source.encode())
    program = call("clCreateProgramWithSource", context, 1, [ctypes.addressof(text)], None)
    call("clBuildProgram", program, 0, None, None, None, None)
    return program


def callback(function, parameter_count):
    """A C function of words. The caller keeps it alive."""
    return ctypes.CFUNCTYPE(None, *[ctypes.c_uint64] * parameter_count)(function)

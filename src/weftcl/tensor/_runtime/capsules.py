"""DLPack capsules for CUDA's memory.

NumPy writes and reads them as if that memory were the host's, and only the device is changed here.
So a capsule's destructor is native code, which any thread may call, also while Python shuts down.
Such an array's elements must never be touched, so none leaves this module.
"""

import ctypes
from ctypes import c_char_p, c_int32, c_uint32, c_uint64, c_void_p, py_object
from typing import Any, NamedTuple

import numpy as np

from weftcl.tensor._dtypes import DType
from weftcl.tensor._layout import Shape

HOST = (1, 0)  # kDLCPU
CUDA, CUDA_MANAGED = 2, 13  # kDLCUDA, kDLCUDAManaged

_VERSION = (1, 0)
_VERSIONED = b"dltensor_versioned"
_READ_ONLY, _IS_COPIED = 1, 2
_name_of = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_pointer_of = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Elements(NamedTuple):
    """An array on a GPU. `owner` keeps its memory alive."""

    address: int  # of the element whose indices are 0
    dtype: DType
    shape: Shape
    strides: Shape
    is_writable: bool
    owner: object


class _Tensor(ctypes.Structure):
    """The start of DLTensor, and so of DLManagedTensor."""

    _fields_ = (("data", c_void_p), ("device", c_int32 * 2))


class _Versioned(ctypes.Structure):
    """The start of DLManagedTensorVersioned."""

    _fields_ = (
        ("version", c_uint32 * 2),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


def write(elements: Elements, ordinal: int, max_version: Any, *, is_copy: bool = False) -> Any:
    capsule = np.asarray(_AsIfOnHost(elements)).__dlpack__(max_version=max_version)
    tensor, header = _contents(capsule)
    tensor.data, tensor.device[:] = elements.address, (CUDA, ordinal)
    if is_copy and header is not None:
        header.flags |= _IS_COPIED
    return capsule


def read(array: Any, stream: int) -> Elements:
    """Take another library's array, whose pending work it will make `stream` follow."""
    try:
        capsule = array.__dlpack__(stream=stream, max_version=_VERSION)
    except TypeError:  # It predates DLPack 1.
        capsule = array.__dlpack__(stream=stream)
    tensor, header = _contents(capsule)
    device, tensor.device[:] = tuple(tensor.device), HOST
    try:
        seen = np.from_dlpack(_Ready(capsule))
    except RuntimeError as error:
        raise BufferError(f"cannot take this array: {error}") from None
    finally:
        tensor.device[:] = device
    strides = tuple(stride // seen.itemsize for stride in seen.strides)
    is_writable = header is None or not header.flags & _READ_ONLY
    return Elements(seen.ctypes.data, seen.dtype, seen.shape, strides, is_writable, seen.base)


def _contents(capsule: Any) -> tuple[_Tensor, _Versioned | None]:
    name = _name_of(capsule)
    if name == b"dltensor":
        return _Tensor.from_address(_pointer_of(capsule, name)), None
    if name != _VERSIONED:
        raise BufferError(f"a capsule named {name!r} holds no DLPack tensor that is still unused")
    header = _Versioned.from_address(_pointer_of(capsule, name))
    if header.version[0] != _VERSION[0]:
        raise BufferError(f"cannot read version {header.version[0]} of DLPack")
    return header.tensor, header


class _AsIfOnHost:
    def __init__(self, elements: Elements) -> None:
        self._owner, size = elements.owner, elements.dtype.itemsize
        steps = zip(elements.shape, elements.strides, strict=True)
        self.__array_interface__ = {
            "version": 3,
            "data": (elements.address or size, not elements.is_writable),  # NumPy refuses null.
            "typestr": elements.dtype.str,
            "shape": elements.shape,
            "strides": tuple(step * size if length > 1 else size for length, step in steps),
        }


class _Ready(NamedTuple):
    capsule: Any

    def __dlpack__(self, **options: Any) -> Any:
        return self.capsule

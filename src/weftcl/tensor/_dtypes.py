"""The element types. They are NumPy's dtype objects, and promote as NumPy's do."""

from typing import Any, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]

bool_: DType = np.dtype("bool")
int8: DType = np.dtype("int8")
int16: DType = np.dtype("int16")
int32: DType = np.dtype("int32")
int64: DType = np.dtype("int64")
uint8: DType = np.dtype("uint8")
uint16: DType = np.dtype("uint16")
uint32: DType = np.dtype("uint32")
uint64: DType = np.dtype("uint64")
float16: DType = np.dtype("float16")
float32: DType = np.dtype("float32")
float64: DType = np.dtype("float64")
complex64: DType = np.dtype("complex64")
complex128: DType = np.dtype("complex128")

C_TYPES = {
    bool_: "uchar",
    int8: "char",
    int16: "short",
    int32: "int",
    int64: "long",
    uint8: "uchar",
    uint16: "ushort",
    uint32: "uint",
    uint64: "ulong",
    float16: "ushort",  # the bits: few devices compute in half, and all can convert it
    float32: "float",
    float64: "double",
    complex64: "float2",
    complex128: "double2",
}

# The types that need double precision, and what stands in for each on a device without it.
SINGLE_PRECISION = {float64: float32, complex128: complex64}

_CANONICAL = {(dtype.kind, dtype.itemsize): dtype for dtype in C_TYPES}


def as_dtype(specifier: Any) -> DType:
    """The one object, in native byte order, for anything that NumPy takes as a dtype."""
    dtype = np.dtype(specifier)
    canonical = _CANONICAL.get((dtype.kind, dtype.itemsize))
    if canonical is None:
        raise TypeError(f"tensors hold booleans and numbers of up to 64 bits, not {dtype}")
    return canonical


def real_dtype(dtype: DType) -> DType:
    """The type of one component of a complex type; any other type itself."""
    return _CANONICAL["f", dtype.itemsize // 2] if dtype.kind == "c" else dtype


def computing_dtype(dtype: DType) -> DType:
    return float32 if dtype == float16 else dtype

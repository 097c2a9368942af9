"""Converting between dtypes, and asking about them."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from weftcl.tensor._dtypes import DType, as_dtype
from weftcl.tensor._engine import eager, fusion
from weftcl.tensor._engine.loops import conversion
from weftcl.tensor._engine.variable import plain
from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.device import DeviceLike
from weftcl.tensor._tensor import Tensor, as_tensor, holding


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    def __getattr__(self, name: str) -> Any:
        """NumPy's further limits, such as `tiny`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.finfo(self.dtype), name)


class IntegerInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: DType


def astype(x: Tensor, dtype: Any, /, *, copy: bool = True, device: DeviceLike = None) -> Tensor:
    """`x` converted to a dtype. With `copy=False` it is `x` itself, if nothing changes."""
    x = as_tensor(x)
    if device is not None and (moved := x.to_device(device)) is not x:
        return astype(moved, dtype, copy=False)
    wanted = x._runtime.checked_dtype(dtype)
    if wanted == x.dtype:
        return x.clone() if copy else x
    if x.dtype.kind == "c" and wanted.kind not in "bc":
        raise TypeError(f"cannot convert {x.dtype} to {wanted}: take real() or abs() first")
    if (array := eager.small_array(x)) is not None:
        converted = quietly(conversion(x.dtype, wanted).host, array)  # type: ignore[arg-type]
        return holding(converted[()] if x._is_scalar else np.asarray(converted), x)
    result = fusion.defer(Tensor, conversion(x.dtype, wanted), (x,))
    result._is_scalar = x._is_scalar
    return result


def can_cast(from_: Any, to: Any, /) -> bool:
    """Whether promotion leads from one dtype to the other."""
    return bool(np.can_cast(_dtype_of(from_), to))


def finfo(type: Any, /) -> FloatInfo:
    """The limits of a floating dtype."""
    info = np.finfo(_dtype_of(type))
    limits = map(float, (info.eps, info.max, info.min, info.smallest_normal))
    return FloatInfo._make((info.bits, *limits, info.dtype))


def iinfo(type: Any, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    info = np.iinfo(_dtype_of(type))
    return IntegerInfo(info.bits, info.max, info.min, info.dtype)


def isdtype(dtype: Any, kind: Any) -> bool:
    """Whether `dtype` is of a kind, such as "integral", or of one of a tuple of kinds."""
    kinds = kind if isinstance(kind, tuple) else (kind,)
    return np.isdtype(_dtype_of(dtype), tuple(map(_dtype_of, kinds)))


def result_type(*arrays_and_dtypes: Any) -> DType:
    """The dtype that these operands promote to."""
    return as_dtype(np.result_type(*map(_dtype_of, arrays_and_dtypes)))


def shape(x: Any, /) -> tuple[int, ...]:
    """The size of each axis."""
    return x.shape if isinstance(x, Tensor) else np.shape(x)


def ndim(x: Any, /) -> int:
    """The number of axes."""
    return len(shape(x))


def size(x: Any, /, axis: int | None = None) -> int:
    """The number of elements, in all or along an axis."""
    return prod(shape(x)) if axis is None else shape(x)[axis]


def isscalar(x: Any, /) -> bool:
    """Whether it is one number, such as an element or a sum, and no array."""
    return x._is_scalar if isinstance(x, Tensor) else np.isscalar(x)


def _dtype_of(value: Any) -> Any:
    dtype = getattr(value := plain(value), "dtype", None)
    return dtype if isinstance(dtype, np.dtype) else value

"""The namespace's names for dtypes, which can be called as NumPy's can: `float32(0.5)`."""

from typing import Any

from weftcl.tensor._dtypes import as_dtype
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._runtime.device import get_device
from weftcl.tensor._tensor import Tensor, from_host


class ScalarType:
    """It equals a NumPy dtype, has its attributes, and serves wherever NumPy asks for one."""

    def __init__(self, name: str) -> None:
        self.dtype = as_dtype(name)

    def __call__(self, value: Any = 0, /) -> Any:
        if isinstance(value, Tensor):
            return astype(value, self.dtype)
        converted = self.dtype.type(value)
        return from_host(converted, get_device()._runtime) if converted.ndim else converted

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.dtype, name)

    def __instancecheck__(self, value: Any) -> bool:
        if isinstance(value, Tensor):
            return value._is_scalar and value.dtype == self.dtype
        return isinstance(value, self.dtype.type)

    def __eq__(self, other: Any) -> bool:
        return bool(self.dtype == other)

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return ScalarType, (self.dtype.name,)

    def __str__(self) -> str:
        return str(self.dtype)

    def __repr__(self) -> str:
        return repr(self.dtype)


bool_, float16, float32, float64 = map(ScalarType, ("bool", "float16", "float32", "float64"))
int8, int16, int32, int64 = map(ScalarType, ("int8", "int16", "int32", "int64"))
uint8, uint16, uint32, uint64 = map(ScalarType, ("uint8", "uint16", "uint32", "uint64"))
complex64, complex128 = map(ScalarType, ("complex64", "complex128"))

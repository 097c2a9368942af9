"""The tensor's operators and methods. Importing this module adds them to the class."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from weftcl.tensor import _dlpack, _numpy_dispatch, _saving, _statements
from weftcl.tensor import _layout as layout
from weftcl.tensor._arguments import widened
from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._functions import (
    creation,
    data_types,
    elementwise,
    indexing,
    joining,
    manipulation,
    operators,
    products,
    repetition,
    scans,
    scattering,
    sorting,
    statistics,
    with_numpy,
)
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._runtime.view import View
from weftcl.tensor._storage import Storage
from weftcl.tensor._tensor import Tensor, together

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_IN_PLACE = (
    *("abs", "acos", "add", "addcdiv", "addcmul", "asin", "atan", "atan2", "ceil", "clip", "cos"),
    *("cosh", "divide", "exp", "floor", "log", "log1p", "maximum", "minimum", "multiply"),
    *("negative", "pow", "reciprocal", "round", "sigmoid", "sign", "sin", "sinh", "sqrt"),
    *("subtract", "tan", "tanh"),
)
_SHORT_NAMES = {
    "clamp": "clip",
    "div": "divide",
    "mul": "multiply",
    "neg": "negative",
    "sub": "subtract",
}
_FUNCTIONS_AS_METHODS = {
    elementwise: ("clip", "conj", "round"),
    indexing: ("take",),
    manipulation: ("diagonal", "ravel", "squeeze", "swapaxes", "unfold"),
    products: ("dot", "trace"),
    repetition: ("repeat",),
    scattering: ("put",),
    scans: ("cumprod", "cumsum"),
    sorting: ("argsort", "searchsorted"),
    statistics: (
        *("all", "any", "argmax", "argmin", "max", "mean", "min", "nonzero", "prod"),
        *("std", "sum", "var"),
    ),
}


def _in_place(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def method(self: Tensor, *operands: Any, **options: Any) -> Tensor:
        return function(self, *operands, **options, out=self)

    method.__doc__ = f"`{function.__name__}`, written over this tensor, which is returned."
    return method


def _sizes(given: tuple[Any, ...]) -> Shape:
    """From either f(2, 3) or f((2, 3))."""
    return layout.as_integers(given[0] if len(given) == 1 else given)


def _unchecked_view(x: Tensor) -> View:
    """Also for a tensor whose storage has shrunk under it, so that it can be repaired."""
    x._runtime.refuse_replay("it uses a tensor's storage")
    return x._value if type(x._value) is View else evaluate(x)


def _set_component(part: Callable[[Tensor], Tensor]) -> Callable[[Tensor, Any], None]:
    return lambda self, value: indexing.write(part(self), ..., value)


@dataclass(frozen=True)
class _Flags:
    c_contiguous: bool
    f_contiguous: bool

    def __getitem__(self, name: str) -> bool:
        return {"C_CONTIGUOUS": self.c_contiguous, "F_CONTIGUOUS": self.f_contiguous}[name]


class _Methods:
    """Each of these becomes a method of `Tensor`."""

    def __init__(
        self: Any,
        storage: Any = None,
        offset: Any = 0,
        shape: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
        *,
        dtype: Any = None,
    ) -> None:
        if isinstance(storage, Storage | Tensor) or (dtype is None and isinstance(storage, list)):
            self.set_(storage, offset, shape, strides)
        else:  # NumPy's form, `ndarray(shape, dtype)`
            dtype = dtype if isinstance(offset, int) else offset
            self.set_(creation.empty(shape if storage is None else storage, dtype))

    def storage(self: Any) -> Storage:
        return Storage._behind(_unchecked_view(self))

    def storage_offset(self: Any) -> int:
        return _unchecked_view(self).offset

    def set_(
        self: Any,
        source: Tensor | Storage,
        offset: int = 0,
        shape: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
    ) -> Any:
        """Become a view of another tensor's elements, or of a part of a storage."""
        if isinstance(source, Tensor) and (offset, shape, strides) == (0, None, None):
            view = evaluate(source)
        elif isinstance(source, Storage):
            view = source._view(offset, shape, strides)
        else:
            raise TypeError(
                f"expected a Storage with a layout or a Tensor alone, not {type(source).__name__}: "
                "asarray() makes a tensor from data"
            )
        with LOCK:
            view.memory.runtime.refuse_replay("it uses a tensor's storage")
            self._runtime, self._value, self._is_scalar = view.memory.runtime, view, False
        return self

    def resize_(self: Any, *shape: Any) -> Any:
        """See the storage from this offset on, in C order and in a new shape. It grows to fit."""
        sizes = layout.as_shape(_sizes(shape))
        storage, offset = self.storage(), max(self.storage_offset(), 0)
        if offset + prod(sizes) > len(storage):
            storage.resize_(offset + prod(sizes))
        return self.set_(storage, offset, sizes)

    T = property(manipulation.reversed_axes)
    mT = property(manipulation.matrix_transpose)
    real = property(elementwise.real, _set_component(elementwise.real))
    imag = property(elementwise.imag, _set_component(elementwise.imag))

    flat = property(scattering.Flat, lambda self, values: scattering.put(self, ..., values))
    view = manipulation.reinterpreted

    @property
    def strides(self: Any) -> Shape:
        """In bytes, as in NumPy."""
        return tuple(stride * self.itemsize for stride in self.stride())

    @property
    def flags(self: Any) -> _Flags:
        return _Flags(self.is_contiguous(), self.T.is_contiguous())

    def is_integer(self: Any) -> bool:
        return float(self).is_integer()

    def tobytes(self: Any, order: Any = "C") -> bytes:
        return bytes(self.numpy().tobytes(order))

    def copy(self: Any, order: str = "C") -> Any:
        return self.clone()

    def astype(
        self: Any, dtype: Any, order: str = "K", casting: Any = "unsafe", **options: Any
    ) -> Tensor:
        if casting != "unsafe" and not np.can_cast(self.dtype, dtype, casting):
            raise TypeError(f"cannot cast {self.dtype} to {dtype} under the rule {casting!r}")
        return data_types.astype(self, dtype, **options)

    def partition(self: Any, kth: Any, axis: int = -1) -> None:
        """Partition in place."""
        self[...] = with_numpy.FUNCTIONS["partition"](self, kth, axis)

    def compress(self: Any, condition: Any, axis: int | None = None) -> Any:
        return with_numpy.FUNCTIONS["compress"](condition, self, axis)

    argpartition = with_numpy.FUNCTIONS["argpartition"]
    choose = with_numpy.FUNCTIONS["choose"]

    def reshape(self: Any, *shape: Any, order: str = "C", copy: bool | None = None) -> Tensor:
        return manipulation.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    def transpose(self: Any, *axes: Any) -> Tensor:
        return manipulation.transpose(self, None if axes in ((), (None,)) else _sizes(axes))

    def flatten(self: Any, order: str = "C") -> Tensor:
        return manipulation.reshape(self, -1, order, copy=True)

    def split(self: Any, size: int, axis: int = 0) -> tuple[Tensor, ...]:
        """Views of `size` elements each along `axis`. The last may be shorter."""
        if size < 1:
            raise ValueError(f"cannot split into pieces of size {size}")
        axis = layout.as_axis(axis, self.ndim)
        return tuple(joining.split(self, range(size, self.shape[axis], size), axis))

    def chunk(self: Any, count: int, axis: int = 0) -> Any:
        """At most `count` views along `axis`, of equal size but for the last."""
        if count < 1:
            raise ValueError(f"cannot split into {count} pieces")
        length = self.shape[layout.as_axis(axis, self.ndim)]
        return self.split(max(1, layout.ceil_divide(length, count)), axis)

    def sort(self: Any, axis: int = -1, kind: str | None = None) -> None:
        """Sort in place."""
        self[...] = sorting.sort(self, axis, kind)

    def fill(self: Any, value: Any) -> None:
        indexing.write(self, ..., value)

    def fill_(self: Any, value: Any) -> Any:
        indexing.write(self, ..., value)
        return self

    def zero_(self: Any) -> Any:
        return self.fill_(0)

    def copy_(self: Any, source: Any) -> Any:
        """Take the values of `source`, which may be on the host or on another device."""
        return self.fill_(source.to_device(self.device) if isinstance(source, Tensor) else source)

    def scatter_(self: Any, axis: int, indices: Tensor, source: Any) -> Any:
        """Undoes `take_along_axis`: with axis 0, `self[indices[i, j], j] = source[i, j]`."""
        scattering.scatter(self, axis, indices, source)
        return self

    def apply_(self: Any, statement: str) -> Any:
        """Run OpenCL C that assigns to `x` on each element, as in `a.apply_("x = x * x + 1")`."""
        return self.map_(statement)

    def map_(self: Any, *operands_and_statement: Any) -> Any:
        """Like `apply_`, also reading `y` and `z`: `a.map_(b, c, "x = x * y + z")`."""
        *others, statement = operands_and_statement
        _statements.run(statement, together(self, *others))
        return self

    def __contains__(self: Any, value: Any) -> bool:
        return bool(statistics.any(self == value))

    def __rmatmul__(self: Any, other: Any) -> Any:
        return products.matmul(other, self) if operators.is_operand(other) else NotImplemented

    def __imatmul__(self: Any, other: Any) -> Tensor:
        product = products.matmul(self, other)
        if product.shape != self.shape:
            raise ValueError(f"a product of shape {product.shape} cannot replace {self.shape}")
        return elementwise.positive(product, out=self)

    def __divmod__(self: Any, other: Any) -> tuple[Tensor, Tensor]:
        return elementwise.divmod(self, other)

    def __rdivmod__(self: Any, other: Any) -> tuple[Tensor, Tensor]:
        return elementwise.divmod(other, self)

    def __array_namespace__(self: Any, /, *, api_version: str | None = None) -> Any:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(
                f"version {api_version!r} of the array API is not one of {API_VERSIONS}"
            )
        return sys.modules[Tensor.__module__]

    conjugate = elementwise.conj
    addmm_ = _in_place(products.addmm)
    __getitem__ = indexing.read
    __setitem__ = indexing.write
    __reduce__ = _saving.pickled
    __array_ufunc__ = _numpy_dispatch.call_ufunc
    __array_function__ = _numpy_dispatch.call_function
    __dlpack__ = _dlpack.export
    __dlpack_device__ = _dlpack.device_of


def _members() -> dict[str, Any]:
    members = {
        name: member
        for name, member in vars(_Methods).items()
        if callable(member) or isinstance(member, property)
    }
    for module, names in _FUNCTIONS_AS_METHODS.items():
        members |= {
            name: widened(getattr(module, name), getattr(np, name))
            if hasattr(np, name)
            else getattr(module, name)
            for name in names
        }
    members |= operators.special_methods()
    members |= {f"{name}_": _in_place(getattr(elementwise, name)) for name in _IN_PLACE}
    return members | {f"{short}_": members[f"{name}_"] for short, name in _SHORT_NAMES.items()}


for _name, _member in _members().items():
    setattr(Tensor, _name, _member)

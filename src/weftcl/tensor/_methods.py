"""The tensor's operators and methods. Importing this module adds them to the class."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from weftcl.tensor import _dlpack, _numpy_dispatch, _saving, _statements
from weftcl.tensor import _layout as layout
from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._engine.fusion import defer
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._functions import (
    creation,
    data_types,
    elementwise,
    indexing,
    joining,
    manipulation,
    products,
    repetition,
    scans,
    scattering,
    sorting,
    statistics,
)
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._runtime.view import View
from weftcl.tensor._storage import Storage
from weftcl.tensor._tensor import Tensor, together

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_ARITHMETIC = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}
_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_UNARY = {"abs": "abs", "invert": "bitwise_invert", "neg": "negative", "pos": "positive"}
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
    data_types: ("astype",),
    elementwise: ("clip", "conj", "round"),
    indexing: ("take",),
    manipulation: ("diagonal", "ravel", "squeeze", "swapaxes", "unfold"),
    products: ("dot", "trace"),
    repetition: ("repeat",),
    scans: ("cumprod", "cumsum"),
    sorting: ("argsort", "searchsorted"),
    statistics: (
        *("all", "any", "argmax", "argmin", "max", "mean", "min", "nonzero", "prod"),
        *("std", "sum", "var"),
    ),
}
_ARRAY_LIKE = (Tensor, numbers.Number, np.generic, np.ndarray, Storage)


def _is_operand(other: Any) -> bool:
    """Whether NumPy would convert it, and not leave the operation to it."""
    if isinstance(other, _ARRAY_LIKE):
        return True
    if isinstance(other, Sequence):
        return not isinstance(other, str | bytes)
    overrides = hasattr(other, "__array_ufunc__") or hasattr(other, "__array_priority__")
    return hasattr(other, "__array__") and not overrides


def _binary(name: str, *, is_reflected: bool = False) -> Callable[[Tensor, Any], Any]:
    operation, function = OPERATIONS[name], getattr(elementwise, name)
    # The functions for these have cases of their own.
    direct = {"pow": ()}.get(name, (Tensor, float) if name in _COMPARISONS.values() else None)
    kinds = (Tensor, float, int) if direct is None else direct

    def operator(self: Tensor, other: Any) -> Any:
        operands = (other, self) if is_reflected else (self, other)
        if type(other) in kinds:
            return defer(Tensor, operation, operands)
        if _is_operand(other):
            return function(*operands)
        if name in ("equal", "not_equal") and (other is None or isinstance(other, str | bytes)):
            return creation.full_like(self, name != "equal", dtype=bool)
        return NotImplemented

    return operator


def _augmented(function: Callable[..., Tensor]) -> Callable[[Tensor, Any], Tensor]:
    """As in NumPy, `total += 1` makes a new number, and writes over an array."""
    return lambda self, other: function(self, other, out=None if self._is_scalar else self)


def _unary(name: str) -> Callable[[Tensor], Tensor]:
    operation = OPERATIONS[name]
    return lambda self: defer(Tensor, operation, (self,))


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


class _Methods:
    """Each of these becomes a method of `Tensor`."""

    def __init__(
        self: Any,
        storage: Storage,
        offset: int = 0,
        shape: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
    ) -> None:
        self.set_(storage, offset, shape, strides)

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

    T = property(manipulation.transpose)
    mT = property(manipulation.matrix_transpose)
    real = property(elementwise.real, _set_component(elementwise.real))
    imag = property(elementwise.imag, _set_component(elementwise.imag))

    def reshape(self: Any, *shape: Any, order: str = "C", copy: bool | None = None) -> Tensor:
        return manipulation.reshape(self, _sizes(shape), order, copy=copy)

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

    def __matmul__(self: Any, other: Any) -> Any:
        return products.matmul(self, other) if _is_operand(other) else NotImplemented

    def __rmatmul__(self: Any, other: Any) -> Any:
        return products.matmul(other, self) if _is_operand(other) else NotImplemented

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
        members |= {name: getattr(module, name) for name in names}
    for short, name in _ARITHMETIC.items():
        members[f"__{short}__"] = _binary(name)
        members[f"__r{short}__"] = _binary(name, is_reflected=True)
        members[f"__i{short}__"] = _augmented(getattr(elementwise, name))
    members |= {f"__{short}__": _binary(name) for short, name in _COMPARISONS.items()}
    members |= {f"__{short}__": _unary(name) for short, name in _UNARY.items()}
    members |= {f"{name}_": _in_place(getattr(elementwise, name)) for name in _IN_PLACE}
    return members | {f"{short}_": members[f"{name}_"] for short, name in _SHORT_NAMES.items()}


for _name, _member in _members().items():
    setattr(Tensor, _name, _member)

"""The tensor.

Most methods are other spellings of the namespace's functions. Those need this class, so they
are reached through the package, at the time of the call.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from math import prod
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

import weftcl.tensor as xp
from weftcl.tensor import _formatting, _statements
from weftcl.tensor._dtypes import DType
from weftcl.tensor._engine import fusion, host, layout
from weftcl.tensor._engine.layout import Shape
from weftcl.tensor._engine.view import View
from weftcl.tensor._operators import Operators
from weftcl.tensor._runtime.device import Device, DeviceLike, get_device
from weftcl.tensor._runtime.runtime import LOCK

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def _method(name: str) -> Callable[..., Tensor]:
    """The function `name` as a method which, like NumPy's, also takes the axis by position."""

    def method(self: Tensor, axis: Any = None, **options: Any) -> Any:
        return getattr(xp, name)(self, axis=axis, **options)

    method.__doc__ = f"See the function `{name}`."
    return method


def _sizes(given: tuple[Any, ...]) -> Shape:
    """From either f(2, 3) or f((2, 3))."""
    return layout.as_integers(given[0] if len(given) == 1 else given)


class Tensor(Operators):
    """An n-dimensional view of a storage on a device. `asarray` makes one from data."""

    __slots__ = ()
    __module__ = "weftcl.tensor"
    __array_priority__ = 100  # Dask picks the library for mixed chunks by it
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self,
        storage: xp.Storage,
        offset: int = 0,
        shape: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
    ) -> None:
        self.set_(storage, offset, shape, strides)

    @property
    def shape(self) -> Shape:
        return self._value.shape

    @property
    def ndim(self) -> int:
        return len(self._value.shape)

    @property
    def size(self) -> int:
        return prod(self._value.shape)

    @property
    def dtype(self) -> DType:
        return self._value.dtype

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def device(self) -> Device:
        return self._runtime.device

    # The storage underneath

    def _unchecked_view(self) -> View:
        """Also for a tensor whose storage has shrunk under it, so that it can be repaired."""
        return self._value if isinstance(self._value, View) else fusion.evaluate(self)

    def storage(self) -> xp.Storage:
        return xp.Storage._behind(self._unchecked_view())

    def storage_offset(self) -> int:
        return self._unchecked_view().offset

    def stride(self, axis: int | None = None) -> Any:
        """The distance in elements between neighbours, along each axis or along one."""
        strides = fusion.evaluate(self).strides
        return strides if axis is None else strides[layout.as_axis(axis, self.ndim)]

    def is_contiguous(self) -> bool:
        return not isinstance(self._value, View) or self._value.is_dense

    def set_(
        self,
        source: Tensor | xp.Storage,
        offset: int = 0,
        shape: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
    ) -> Tensor:
        """Become a view of another tensor's elements, or of a part of a storage."""
        if isinstance(source, Tensor) and (offset, shape, strides) == (0, None, None):
            view = fusion.evaluate(source)
        elif isinstance(source, xp.Storage):
            view = source._view(offset, shape, strides)
        else:
            raise TypeError(
                f"expected a Storage with a layout or a Tensor alone, not {type(source).__name__}: "
                "asarray() makes a tensor from data"
            )
        with LOCK:
            self._runtime, self._value = view.memory.runtime, view
        return self

    def resize_(self, *shape: Any) -> Tensor:
        """See the storage from this offset on, in C order and in a new shape. It grows to fit."""
        sizes = layout.as_shape(_sizes(shape))
        storage, offset = self.storage(), max(self.storage_offset(), 0)
        if offset + prod(sizes) > len(storage):
            storage.resize_(offset + prod(sizes))
        return self.set_(storage, offset, sizes)

    # Views

    @property
    def T(self) -> Tensor:
        return xp.permute_dims(self, tuple(reversed(range(self.ndim))))

    @property
    def mT(self) -> Tensor:
        return xp.matrix_transpose(self)

    def reshape(self, *shape: Any, copy: bool | None = None) -> Tensor:
        return xp.reshape(self, _sizes(shape), copy=copy)

    def unfold(self, axis: int, size: int, step: int) -> Tensor:
        """Windows of `size` elements, `step` apart along `axis`, as a new last axis."""
        view, axis = fusion.evaluate(self), layout.as_axis(axis, self.ndim)
        size, step = operator.index(size), operator.index(step)
        if not 0 <= size <= view.shape[axis] or step < 1:
            raise ValueError(
                f"cannot take windows of size {size} with step {step} "
                f"along an axis of size {view.shape[axis]}"
            )
        shape, strides = [*view.shape, size], [*view.strides, view.strides[axis]]
        shape[axis] = (shape[axis] - size) // step + 1
        strides[axis] *= step if shape[axis] > 1 else 1
        return wrap(view.restrided(shape, strides))

    def split(self, size: int, axis: int = 0) -> tuple[Tensor, ...]:
        """Views of `size` elements each along `axis`. The last may be shorter."""
        if size < 1:
            raise ValueError(f"cannot split into pieces of size {size}")
        axis = layout.as_axis(axis, self.ndim)
        starts = range(0, max(self.shape[axis], 1), size)
        return tuple(self[along(axis, slice(start, start + size))] for start in starts)

    def chunk(self, count: int, axis: int = 0) -> tuple[Tensor, ...]:
        """At most `count` views along `axis`, of equal size but for the last."""
        if count < 1:
            raise ValueError(f"cannot split into {count} pieces")
        length = self.shape[layout.as_axis(axis, self.ndim)]
        return self.split(max(1, -(-length // count)), axis)

    # Copies

    def clone(self) -> Tensor:
        view = fusion.evaluate(self)
        result = View.empty(self._runtime, view.dtype, view.shape)
        fusion.store(result, view)
        return wrap(result)

    copy = __copy__ = clone

    def __deepcopy__(self, memo: object) -> Tensor:
        return self.clone()

    def contiguous(self) -> Tensor:
        return self if self.is_contiguous() else self.clone()

    def astype(self, dtype: Any, *, copy: bool = True) -> Tensor:
        return xp.astype(self, dtype, copy=copy)

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Tensor:
        if stream is not None:
            raise ValueError(f"a device has one queue, so stream must be None, not {stream!r}")
        runtime = get_device(device)._runtime
        return self if runtime is self._runtime else wrap(host.upload(runtime, self.numpy()))

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. `numpy.from_dlpack` shares memory instead, on a CPU device."""
        return host.download(fusion.evaluate(self))

    def tolist(self) -> Any:
        return self.numpy().tolist()

    def item(self) -> Any:
        if self.size != 1:
            raise ValueError(f"a tensor of shape {self.shape} is not a single number")
        return self.numpy().item()

    # Elements

    def __getitem__(self, key: Any, /) -> Tensor:
        return xp._indexing.read(self, key)

    def __setitem__(self, key: Any, value: Any, /) -> None:
        xp._indexing.write(self, key, value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a tensor of 0 dimensions has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool(xp.any(self == value))

    def fill_(self, value: Any) -> Tensor:
        self[...] = value
        return self

    def zero_(self) -> Tensor:
        return self.fill_(0)

    def copy_(self, source: Any) -> Tensor:
        """Take the values of `source`, which may be on the host or on another device."""
        return self.fill_(source.to_device(self.device) if isinstance(source, Tensor) else source)

    def scatter_(self, axis: int, indices: Tensor, source: Any) -> Tensor:
        """Undoes `take_along_axis`: with axis 0, `self[indices[i, j], j] = source[i, j]`."""
        xp._indexing.scatter(self, axis, indices, source)
        return self

    def apply_(self, statement: str) -> Tensor:
        """Run OpenCL C that assigns to `x` on each element, as in `a.apply_("x = x * x + 1")`."""
        return self.map_(statement)

    def map_(self, *operands_and_statement: Any) -> Tensor:
        """Like `apply_`, also reading `y` and `z`: `a.map_(b, c, "x = x * y + z")`."""
        *others, statement = operands_and_statement
        _statements.run(statement, together(self, *others))
        return self

    all = _method("all")
    any = _method("any")
    argmax = _method("argmax")
    argmin = _method("argmin")
    max = _method("max")
    mean = _method("mean")
    min = _method("min")
    prod = _method("prod")
    squeeze = _method("squeeze")
    std = _method("std")
    sum = _method("sum")
    var = _method("var")

    # Python's protocols

    def _number(self) -> Any:
        if self.shape:
            raise TypeError(f"a tensor of shape {self.shape} is not a scalar: try item()")
        return self.item()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of a tensor of shape {self.shape} is ambiguous: "
                "use any() or all()"
            )
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"a tensor of {self.dtype} cannot be used as an integer")
        return int(self)

    def __repr__(self) -> str:
        return _formatting.tensor_text(fusion.evaluate(self))

    def __format__(self, specification: str) -> str:
        return format(self._number(), specification) if specification else str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return xp._saving.pickled(self)

    # Other libraries' protocols

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(
                f"version {api_version!r} of the array API is not one of {API_VERSIONS}"
            )
        return xp

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is None or copy:
            return np.asarray(self.numpy(), dtype)
        if not self._runtime.shares_host_memory:
            raise ValueError(f"cannot avoid a copy: {self.device} has memory of its own")
        return np.asarray(host.lend(fusion.evaluate(self)), dtype, copy=False)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return xp._numpy_dispatch.call_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        return xp._numpy_dispatch.call_function(function, types, arguments, options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return xp._dlpack.device_of(self)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return xp._dlpack.export(self, stream, max_version, dl_device, copy)


def wrap(view: View) -> Tensor:
    result = object.__new__(Tensor)
    result._runtime = view.memory.runtime
    result._value = view
    return result


def as_tensor(x: Any) -> Tensor:
    return x if isinstance(x, Tensor) else xp.asarray(x)


def view_of(x: Any) -> View:
    return fusion.evaluate(as_tensor(x))


def together(*operands: Any) -> list[Tensor]:
    """Tensors on one device: host data goes where the tensors are."""
    tensors = [each for each in operands if isinstance(each, Tensor)]
    device = fusion.common_runtime(*tensors).device if tensors else None
    return [
        each if isinstance(each, Tensor) else xp.asarray(each, device=device) for each in operands
    ]


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """The key that applies `index` to one axis, and always gives a view."""
    return (*[slice(None)] * axis, index, ...)

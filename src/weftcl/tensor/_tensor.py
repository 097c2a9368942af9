"""The tensor: what it is, and how it leaves the device.

Its operators and most of its methods are other spellings of the namespace's functions. Those need
this class, so they are only declared here, and `_methods` supplies them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import ceil, floor, prod, trunc
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from weftcl.tensor import _formatting
from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import DType, as_dtype
from weftcl.tensor._engine import eager, elementwise, fusion, host, pending
from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._engine.expression import Anchor, Cell, Node, Scalar, Selection, Value, Window
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.device import DeviceLike, get_device
from weftcl.tensor._runtime.runtime import LOCK, Device, Runtime
from weftcl.tensor._runtime.view import View

_Method: TypeAlias = Callable[..., "Tensor"]
_new = object.__new__
_CHEAP_COPY = 1 << 13  # elements


class Tensor(Cell):
    """An n-dimensional view of a storage on a device. `asarray` makes one from data."""

    __slots__ = ()
    __module__ = "weftcl.tensor"
    __array_priority__ = 100  # Dask picks the library for mixed chunks by it

    # The spellings that the package uses itself.
    __abs__: ClassVar[_Method]
    __add__: ClassVar[_Method]
    __and__: ClassVar[_Method]
    __eq__: ClassVar[_Method]  # type: ignore[assignment]
    __floordiv__: ClassVar[_Method]
    __ge__: ClassVar[_Method]
    __getitem__: ClassVar[_Method]
    __gt__: ClassVar[_Method]
    __invert__: ClassVar[_Method]
    __le__: ClassVar[_Method]
    __lt__: ClassVar[_Method]
    __matmul__: ClassVar[_Method]
    __mod__: ClassVar[_Method]
    __mul__: ClassVar[_Method]
    __ne__: ClassVar[_Method]  # type: ignore[assignment]
    __neg__: ClassVar[_Method]
    __or__: ClassVar[_Method]
    __pow__: ClassVar[_Method]
    __radd__: ClassVar[_Method]
    __rmul__: ClassVar[_Method]
    __rshift__: ClassVar[_Method]
    __rsub__: ClassVar[_Method]
    __rtruediv__: ClassVar[_Method]
    __setitem__: ClassVar[Callable[..., None]]
    __sub__: ClassVar[_Method]
    __truediv__: ClassVar[_Method]
    reshape: ClassVar[_Method]

    @property
    def shape(self) -> Shape:
        known = self._held if self._array is None else self._array
        shape: Shape = evaluate(self).shape if type(known) is Selection else known.shape
        return shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        self._runtime.refuse_replay("it changes a tensor's shape")
        try:
            reshaped = self.reshape(shape, copy=False)
        except ValueError as error:
            raise AttributeError(f"cannot change the shape in place: {error}") from None
        with LOCK:
            self._value, self._is_scalar = evaluate(reshaped), False

    @property
    def ndim(self) -> int:
        known = self._held if self._array is None else self._array
        return 1 if type(known) is Selection else len(known.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def dtype(self) -> DType:
        dtype: DType = (self._held if self._array is None else self._array).dtype
        return dtype

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def device(self) -> Device:
        return self._runtime.device

    def stride(self, axis: int | None = None) -> Any:
        """The distance in elements between neighbours, along each axis or along one."""
        strides = evaluate(self).strides
        return strides if axis is None else strides[layout.as_axis(axis, self.ndim)]

    def is_contiguous(self) -> bool:
        if self._array is not None:
            return bool(self._array.flags.c_contiguous)
        return not isinstance(self._value, View | Window) or self._value.is_dense

    def clone(self) -> Tensor:
        if (array := eager.small_array(self)) is not None:
            return holding(array[()] if self._is_scalar else np.array(array, order="C"), self)
        with LOCK:
            value = fusion.value_of(self)
            if type(value) is View:
                value = elementwise.copied(value)
            elif type(value) is not Scalar:
                value = fusion.copy_of(value, value.shape)
            return wrap(value, self._runtime, is_scalar=self._is_scalar)

    __copy__ = clone

    def __deepcopy__(self, memo: object) -> Tensor:
        return self.clone()

    def contiguous(self) -> Tensor:
        return self if self.is_contiguous() else self.clone()

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Tensor:
        if stream is not None:
            raise ValueError(f"a device has one queue, so stream must be None, not {stream!r}")
        runtime = get_device(device)._runtime
        if runtime is self._runtime:
            return self
        return wrap(transfer.adopt(runtime, self.numpy()), is_scalar=self._is_scalar)

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. `numpy.from_dlpack` shares memory instead, on a CPU device."""
        if self._epoch is self._runtime.epoch:
            return np.array(self._array, order="C")
        if self._is_scalar and type(self._value) is Node:
            with LOCK:
                if (
                    type(node := self._value) is Node
                    and (known := host.number_of(node)) is not None
                ):
                    self._value = Scalar(node.dtype, known)
        if type(self._value) is Scalar:
            return np.array(self._value.number)
        return host.download(evaluate(self))

    def tolist(self) -> Any:
        return self.numpy().tolist()

    def item(self, *index: Any) -> Any:
        if index:
            (key,) = index if len(index) == 1 else (index,)
            return (self if isinstance(key, tuple) else self.reshape(-1))[key].item()
        if self._epoch is self._runtime.epoch and self._array.size == 1:
            return self._array.item()
        if type(self._value) is Scalar:
            return self._value.number.item()
        if self.size != 1:
            raise ValueError(f"a tensor of shape {self.shape} is not a single number")
        return self.numpy().item()

    def __len__(self) -> int:
        if not (shape := self.shape):
            raise TypeError("a tensor of 0 dimensions has no length")
        return shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.__getitem__, range(len(self)))

    def _number(self) -> Any:
        if self.ndim:
            raise TypeError(f"a tensor of shape {self.shape} is not a scalar: try item()")
        return self.item()

    def __bool__(self) -> bool:
        if self._is_scalar and self._epoch is self._runtime.epoch:
            return bool(self._array)
        if self.ndim and self.size != 1:
            raise ValueError(
                f"the truth value of a tensor of shape {self.shape} is ambiguous: "
                "use any() or all()"
            )
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        if self._epoch is self._runtime.epoch and type(self._array) is np.float64:
            return float(self._array)
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if isinstance(self._array, np.integer):
            return self._array.__index__()
        if self.dtype.kind not in "iu":
            raise TypeError(f"a tensor of {self.dtype} cannot be used as an integer")
        return int(self)

    def __round__(self, digits: int | None = None) -> Any:
        number = self.dtype.type(self._number())
        if digits is None:
            return round(number)
        return wrap(Scalar(self.dtype, round(number, digits)), self._runtime, is_scalar=True)

    def __floor__(self) -> int:
        whole: int = floor(self._number())
        return whole

    def __ceil__(self) -> int:
        whole: int = ceil(self._number())
        return whole

    def __trunc__(self) -> int:
        whole: int = trunc(self._number())
        return whole

    def __hash__(self) -> int:
        if not self._is_scalar:
            raise TypeError("unhashable type: 'Tensor'")
        return hash(self.item())

    def __repr__(self) -> str:
        return _formatting.tensor_text(evaluate(self))

    def __str__(self) -> str:
        return str(self.numpy()) if self._is_scalar else repr(self)

    def __format__(self, specification: str) -> str:
        if self.ndim and not specification:
            return str(self)
        return format(self.dtype.type(self._number()), specification)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy or (copy is None and self._is_scalar):
            return np.asarray(self.numpy(), dtype)
        if copy is None:  # Read-only, since a write to it could not arrive.
            if self._epoch is self._runtime.epoch and self._array.size <= _CHEAP_COPY:
                array = np.array(self._array, dtype, order="C")
                array.flags.writeable = False
                return array
            return np.asarray(host.snapshot(evaluate(self)), dtype)
        if not self._runtime.shares_host_memory:
            raise ValueError(f"cannot avoid a copy: {self.device} has memory of its own")
        return np.asarray(lent(self), dtype, copy=False)


def wrap(
    value: Value | Selection, runtime: Runtime | None = None, *, is_scalar: bool = False
) -> Tensor:
    """A tensor with this value. Only a view knows its own runtime."""
    result = object.__new__(Tensor)
    result._is_scalar = is_scalar
    if type(value) is View:
        result._runtime, result._value = value.memory.runtime, value
    else:
        assert runtime is not None
        result._runtime = runtime
        with LOCK:
            fusion.hold(result, value)
    return result


def holding(array: Any, source: Cell, shared: Anchor | None = None) -> Tensor:
    """A tensor from NumPy's eager work on `source`: a number, a new array or an anchored view."""
    result = _new(Tensor)
    result._runtime, result._epoch = source._runtime, source._epoch
    result._held, result._anchor = None, shared
    if type(array) is np.ndarray:
        result._is_scalar = False
        if shared is None and array.ndim > 1 and not array.flags.c_contiguous:
            array = array.copy()
    else:
        result._is_scalar = True
    result._array = array
    return result


def owning(array: Any, runtime: Runtime) -> Tensor:
    """A tensor that takes over a number or a new, dense array. The runtime must be eager."""
    result = _new(Tensor)
    result._runtime, result._epoch, result._array = runtime, runtime.epoch, array
    result._held = result._anchor = None
    result._is_scalar = type(array) is not np.ndarray
    return result


def viewable(x: Tensor) -> Any:
    """The array that views of `x` can be taken from at once, or None. It is anchored."""
    array = x._array if x._epoch is x._runtime.epoch else eager.array_at_hand(x)
    if type(array) is not np.ndarray or x._is_scalar:
        return None
    if x._anchor is None:
        anchor(x)
    return array


def anchor(x: Tensor) -> Anchor:
    """For a tensor whose array is about to get a view."""
    with LOCK:
        shared: Anchor = x._anchor or Anchor(x._array)
        x._anchor = shared
    return shared


def as_result(x: Tensor) -> Tensor:
    """A new tensor, marked as a number if it has no axes, as NumPy's results are."""
    x._is_scalar = not x.ndim
    return x


def from_host(obj: Any, runtime: Runtime, dtype: DType | None = None) -> Tensor:
    """A copy of numbers, nested sequences or an array."""
    if isinstance(obj, np.ndarray) and type(obj) is not np.ndarray and np.ma.is_masked(obj):
        raise TypeError("a tensor has no mask: fill the masked array's gaps first")
    array = np.asarray(obj, dtype)
    if not runtime.has_double and dtype is None and not hasattr(obj, "dtype"):
        array = array.astype(runtime.nearest_dtype(array.dtype), copy=False)
    if array.size <= eager.SMALL and runtime.is_eager:
        if array.ndim > layout.MOST_DIMENSIONS:
            layout.as_shape(array.shape)  # raises
        return owning(array.astype(as_dtype(array.dtype), "C"), runtime)
    return wrap(transfer.upload(runtime, array))


def as_tensor(x: Any) -> Tensor:
    return x if isinstance(x, Tensor) else together(x)[0]


def together(*operands: Any) -> list[Tensor]:
    """Tensors on one device: host data goes where the tensors are."""
    tensors = [each for each in operands if isinstance(each, Tensor)]
    runtime = fusion.common_runtime(*tensors) if tensors else get_device()._runtime
    if len(tensors) == len(operands):
        return tensors
    return [each if isinstance(each, Tensor) else from_host(each, runtime) for each in operands]


def view_of(x: Any) -> View:
    return evaluate(x if type(x) is Tensor else as_tensor(x))


def layout_of(x: Tensor) -> View | Window:
    """What views of `x` are made from. Those of a number see a copy, as it never changes."""
    return fusion.layout_of(x.clone() if x._is_scalar else x)


def relaid(x: Tensor, change: Callable[[Any], View | Window]) -> Tensor:
    """A view of `x`, also while it is pending."""
    return wrap(change(layout_of(x)), x._runtime)


def lent(x: Tensor) -> NDArray[Any]:
    """An array over the tensor's own memory, which must be the host's."""
    with LOCK:
        view = evaluate(x)
        pending.evaluate_readers(view.memory)
        return host.lend(view)


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """The key that applies `index` to one axis, and always gives a view."""
    return (*[slice(None)] * axis, index, ...)

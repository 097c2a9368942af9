"""The flat buffer that tensors are views of."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weftcl.tensor import _formatting
from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import DType, float32
from weftcl.tensor._engine import pending
from weftcl.tensor._functions.creation import asarray, empty
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.device import DeviceLike
from weftcl.tensor._runtime.runtime import LOCK, Device
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, view_of, wrap


class Storage:
    """A flat array on a device: of a size, with undefined contents, or a copy of some values.

    The dtype is float32, unless the values are an array, a tensor or a storage with another.
    """

    __module__ = "weftcl.tensor"

    def __init__(self, values: Any = 0, /, *, dtype: Any = None, device: DeviceLike = None) -> None:
        if isinstance(values, int | np.integer):
            made = empty(values, dtype=float32 if dtype is None else dtype, device=device)
        else:
            dtype = getattr(values, "dtype", float32) if dtype is None else dtype
            made = asarray(_unwrapped(values), dtype=dtype, device=device, copy=True)
        if made.ndim != 1:
            raise ValueError(f"a storage is flat, so it cannot take values of shape {made.shape}")
        self._adopt(view_of(made))

    @classmethod
    def _behind(cls, view: View) -> Storage:
        with LOCK:
            storage: Storage | None = (view.memory.storage or {}).get(view.dtype)
            if storage is None:
                storage = object.__new__(cls)
                storage._adopt(view)
            return storage

    def _adopt(self, view: View) -> None:
        self._memory, self._dtype = view.memory, view.dtype
        # The real parts of complex numbers see the same memory as a storage of another dtype.
        view.memory.storage = view.memory.storage or weakref.WeakValueDictionary()
        view.memory.storage[view.dtype] = self

    def _view(
        self, offset: int, shape: Sequence[int] | None, strides: Sequence[int] | None
    ) -> View:
        offset = operator.index(offset)
        if not 0 <= offset <= len(self):
            raise IndexError(f"offset {offset} is out of bounds for a storage of size {len(self)}")
        sizes = layout.as_shape(len(self) - offset if shape is None else shape)
        steps = layout.dense_strides(sizes) if strides is None else layout.as_integers(strides)
        if len(steps) != len(sizes):
            raise ValueError(f"shape {sizes} and strides {steps} differ in length")
        # Only an axis of one element could have a stride too large for a kernel's argument.
        steps = tuple(
            s if abs(s) <= len(self) or n > 1 else 0 for n, s in zip(sizes, steps, strict=True)
        )
        view = View(self._memory, self._dtype, sizes, steps, offset)
        view.check_bounds()
        return view

    @property
    def _tensor(self) -> Tensor:
        return wrap(View(self._memory, self._dtype, (len(self),), (1,), 0))

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def device(self) -> Device:
        return self._memory.runtime.device

    def __len__(self) -> int:
        return self._memory.nbytes // self._dtype.itemsize

    def size(self) -> int:
        return len(self)

    def __getitem__(self, index: int) -> Any:
        return self._tensor[operator.index(index)].item()

    def __setitem__(self, index: int, value: Any) -> None:
        self._tensor[operator.index(index)] = value

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def fill_(self, value: Any) -> Storage:
        self._tensor[...] = value
        return self

    def resize_(self, size: int) -> Storage:
        """Keep the common prefix; new elements are zero. Tensors on it see the change."""
        (length,) = layout.as_shape(operator.index(size))
        with LOCK:
            pending.evaluate_readers(self._memory)
            transfer.resize(self._memory, length * self._dtype.itemsize)
        return self

    def copy_(self, source: Any) -> Storage:
        """Take as many values as it holds, from the host or from any device."""
        if len(source) != len(self):
            raise ValueError(f"cannot copy {len(source)} values to a storage of size {len(self)}")
        values = _unwrapped(source)
        self._tensor[...] = values.to_device(self.device) if isinstance(values, Tensor) else values
        return self

    def numpy(self) -> NDArray[Any]:
        return self._tensor.numpy()

    def tolist(self) -> list[Any]:
        return list(self._tensor.tolist())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self._tensor.__array__(dtype, copy)

    def __str__(self) -> str:
        return _formatting.storage_text(view_of(self._tensor), abbreviate=False)

    def __repr__(self) -> str:
        return _formatting.storage_text(view_of(self._tensor), abbreviate=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Storage, (self._tensor,)


def _unwrapped(values: Any) -> Any:
    return values._tensor if isinstance(values, Storage) else values

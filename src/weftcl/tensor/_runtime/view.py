"""Elements in device memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import DType, real_dtype
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.pool import Block
from weftcl.tensor._runtime.runtime import Runtime

Base = TypeVar("Base")
Same = TypeVar("Same", bound="Strided[Any]")


class Strided(Generic[Base]):
    """A flat run of elements, seen through a shape, strides and an offset. It never changes."""

    __slots__ = ("dtype", "memory", "offset", "shape", "strides")

    def __init__(self, memory: Base, dtype: DType, shape: Shape, strides: Shape, offset: int):
        self.memory = memory
        self.dtype = dtype
        self.shape = shape
        self.strides = strides
        self.offset = offset

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize

    @property
    def is_dense(self) -> bool:
        return layout.is_dense(self.shape, self.strides)

    def restrided(self: Same, shape: Sequence[int], strides: Sequence[int], shift: int = 0) -> Same:
        sizes = tuple(shape)
        if len(sizes) > len(self.shape):
            layout.as_shape(sizes)
        return type(self)(self.memory, self.dtype, sizes, tuple(strides), self.offset + shift)

    def permuted(self: Same, axes: Sequence[int]) -> Same:
        return self.restrided([self.shape[a] for a in axes], [self.strides[a] for a in axes])

    def broadcast(self: Same, shape: Shape) -> Same:
        if shape == self.shape:
            return self
        return self.restrided(shape, layout.broadcast_strides(self.shape, self.strides, shape))

    def narrowed(self: Same, axis: int, start: int, size: int) -> Same:
        """`size` elements from `start` along an axis. Nothing checks that they exist."""
        shape = layout.replaced(self.shape, axis, size)
        offset = self.offset + start * self.strides[axis]
        return type(self)(self.memory, self.dtype, shape, self.strides, offset)

    def component(self: Same, part: int) -> Same:
        """The real (0) or imaginary (1) parts of complex elements."""
        strides = tuple(2 * stride for stride in self.strides)
        dtype = real_dtype(self.dtype)
        return type(self)(self.memory, dtype, self.shape, strides, 2 * self.offset + part)


class View(Strided[Memory]):
    __slots__ = ()

    @staticmethod
    def empty(runtime: Runtime, dtype: DType, shape: Shape) -> View:
        memory = Memory(runtime, prod(shape) * dtype.itemsize)
        return View(memory, dtype, shape, layout.dense_strides(shape), 0)

    @staticmethod
    def behind(array: NDArray[Any], memory: Memory, block: Block) -> View:
        """The layout of an array over `block`, which holds or once held this memory."""
        itemsize = array.itemsize
        offset = (array.ctypes.data - block.address) // itemsize if array.size else 0
        strides = tuple([stride // itemsize for stride in array.strides])
        return View(memory, array.dtype, array.shape, strides, offset)

    @property
    def extent(self) -> tuple[int, int]:
        return layout.extent(self.shape, self.strides, self.offset)

    def array(self, data: Any = None, first: int = 0) -> NDArray[Any]:
        """The elements as an array over the host's memory, or over bytes that begin at `first`."""
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        itemsize = self.dtype.itemsize
        return np.ndarray(
            self.shape,
            self.dtype,
            self.memory.block.host if data is None else data,
            (self.offset - first) * itemsize,
            _byte_strides(self.shape, self.strides, itemsize),
        )

    def check_bounds(self) -> None:
        start, stop = self.extent
        available = self.memory.nbytes // self.dtype.itemsize
        if start < 0 or stop > available:
            raise IndexError(
                f"a tensor of shape {self.shape} with strides {self.strides} at offset "
                f"{self.offset} reaches elements {start} to {stop - 1} of a storage of size "
                f"{available}"
            )

    def may_overlap(self, other: View) -> bool:
        if self.memory is not other.memory:
            return bool(self.memory.exposures and other.memory.exposures)
        (start, stop), (other_start, other_stop) = self.extent, other.extent
        size, other_size = self.dtype.itemsize, other.dtype.itemsize
        return start * size < other_stop * other_size and other_start * other_size < stop * size

    def coincides_with(self, other: View) -> bool:
        """Whether each index means the same element in both."""
        return (
            self.memory is other.memory
            and self.offset == other.offset
            and self.shape == other.shape
            and self.strides == other.strides
            and self.dtype == other.dtype
        )


@lru_cache(maxsize=1024)
def _byte_strides(shape: Shape, strides: Shape, itemsize: int) -> Shape:
    # An axis of size 1 may have any stride, even one that does not fit a C long.
    steps = zip(shape, strides, strict=True)
    return tuple(s * itemsize if n > 1 or abs(s) < 1 << 48 else itemsize for n, s in steps)

"""Elements in device memory."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from weftcl.tensor._dtypes import DType
from weftcl.tensor._engine import layout
from weftcl.tensor._engine.layout import Shape
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.runtime import Runtime


class View:
    """Memory seen through a shape, strides and an offset. It never changes."""

    __slots__ = ("dtype", "memory", "offset", "shape", "strides")

    def __init__(
        self, memory: Memory, dtype: DType, shape: Shape, strides: Shape, offset: int
    ) -> None:
        self.memory = memory
        self.dtype = dtype
        self.shape = shape
        self.strides = strides
        self.offset = offset

    @staticmethod
    def empty(runtime: Runtime, dtype: DType, shape: Shape) -> View:
        memory = Memory(runtime, prod(shape) * dtype.itemsize)
        return View(memory, dtype, shape, layout.dense_strides(shape), 0)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def is_dense(self) -> bool:
        return layout.is_dense(self.shape, self.strides)

    @property
    def extent(self) -> tuple[int, int]:
        return layout.extent(self.shape, self.strides, self.offset)

    def restrided(self, shape: Sequence[int], strides: Sequence[int], shift: int = 0) -> View:
        sizes = layout.as_shape(shape) if len(shape) > len(self.shape) else tuple(shape)
        return View(self.memory, self.dtype, sizes, tuple(strides), self.offset + shift)

    def permuted(self, axes: Sequence[int]) -> View:
        return self.restrided([self.shape[a] for a in axes], [self.strides[a] for a in axes])

    def broadcast(self, shape: Shape) -> View:
        return self.restrided(shape, layout.broadcast_strides(self.shape, self.strides, shape))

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
        return start < other_stop and other_start < stop

    def coincides_with(self, other: View) -> bool:
        """Whether each index means the same element in both."""
        return (
            self.memory is other.memory
            and self.offset == other.offset
            and self.shape == other.shape
            and self.strides == other.strides
            and self.dtype == other.dtype
        )

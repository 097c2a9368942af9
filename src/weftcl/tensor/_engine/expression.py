"""Element-wise work that has not run yet."""

from __future__ import annotations

import weakref
from dataclasses import dataclass
from typing import Any, TypeAlias

from weftcl.tensor._dtypes import DType
from weftcl.tensor._engine.layout import Shape
from weftcl.tensor._engine.view import View
from weftcl.tensor._runtime.runtime import Runtime

# An expression must fit in a kernel's arguments, so its cost is counted in 8-byte words. A view
# takes a pointer, an offset and up to four strides. Operations take none, but must be bounded.
VIEW_COST = 6
SCALAR_COST = 2
OPERATION_COST = 1


@dataclass(frozen=True, eq=False)
class Loop:
    """An operation for one combination of operand types, as OpenCL C."""

    name: str
    sources: tuple[DType, ...]
    dtype: DType
    template: str  # an expression in {0}, {1}, ...
    definitions: tuple[str, ...] = ()


class Scalar:
    """A number that reaches the kernel as an argument."""

    __slots__ = ("data", "dtype")

    def __init__(self, dtype: DType, value: Any) -> None:
        self.dtype = dtype
        self.data: bytes = bytes(dtype.type(value).data)


class Node:
    """An operation on its operands' values. Views below it broadcast to its shape."""

    __slots__ = ("bits", "cost", "dtype", "has_run", "loop", "operands", "owner", "shape")

    def __init__(self, loop: Loop, operands: list[Value], shape: Shape, cost: int, bits: int):
        self.loop = loop
        self.dtype = loop.dtype
        self.operands = operands
        self.shape = shape
        self.cost = cost  # an upper bound: it counts a shared operand each time
        self.bits = bits  # of every Memory that it reads
        self.owner: weakref.ref[Cell] | None = None
        self.has_run = False  # inside a kernel that did not keep its values


Value: TypeAlias = View | Scalar | Node


class Cell:
    """What the engine knows of a tensor: it holds either elements or the way to compute them."""

    __slots__ = ("__weakref__", "_runtime", "_value")

    _runtime: Runtime
    _value: View | Node


# ("view", dtype), ("scalar", dtype), or a loop followed by the positions of its operands' steps.
Step: TypeAlias = tuple[Any, ...]


class Trace:
    """An expression as a list of steps, each value once. Equal steps mean equal code."""

    __slots__ = ("nodes", "positions", "scalars", "steps", "views")

    def __init__(self, root: Value) -> None:
        self.steps: list[Step] = []
        self.views: list[View] = []
        self.scalars: list[bytes] = []
        self.nodes: list[Node] = []
        self.positions: dict[Value, int] = {}
        self._add(root)

    @property
    def cost(self) -> int:
        return (
            len(self.views) * VIEW_COST
            + len(self.scalars) * SCALAR_COST
            + len(self.nodes) * OPERATION_COST
        )

    def _add(self, value: Value) -> int:
        positions = self.positions
        step: Step
        if isinstance(value, View):
            self.views.append(value)
            step = ("view", value.dtype)
        elif isinstance(value, Node):
            step = (value.loop,)
            for operand in value.operands:
                step += (positions[operand] if operand in positions else self._add(operand),)
            self.nodes.append(value)
        else:
            self.scalars.append(value.data)
            step = ("scalar", value.dtype)
        position = positions[value] = len(self.steps)
        self.steps.append(step)
        return position

"""Element-wise work that has not run yet."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from weftcl.tensor._dtypes import DType
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.runtime import LOCK, Runtime
from weftcl.tensor._runtime.view import Strided, View

# An expression must fit in a kernel's arguments, so its cost is counted in 8-byte words. A view
# takes a pointer, an offset and up to four strides. Operations take none, but must be bounded.
VIEW_COST = 6
SCALAR_COST = 2
OPERATION_COST = 1
RESERVED_WORDS = 24  # of a kernel's arguments, for its result and its sizes

SMALL = 50_000  # elements, up to which a device in the host's memory computes eagerly


@dataclass(frozen=True, eq=False)
class Loop:
    """An operation for one combination of operand types, as OpenCL C."""

    name: str
    sources: tuple[DType, ...]
    dtype: DType
    template: str  # an expression in {0}, {1}, ...; for a choice, its condition
    definitions: tuple[str, ...] = ()
    host: Callable[..., Any] | None = None  # gives the same bits from NumPy arrays
    eager: Callable[..., Any] | None = None  # gives NumPy's bits, as for small tensors
    is_choice: bool = False  # between its last two operands
    is_numpys: bool = False  # `host` rounds otherwise, so a kernel must not take over
    is_users: bool = False  # and so may not compile


class Scalar:
    """A number that the host knows. It reaches a kernel as an argument."""

    __slots__ = ("dtype", "number")
    shape: Shape = ()

    def __init__(self, dtype: DType, number: Any) -> None:
        self.dtype = dtype
        self.number = dtype.type(number)


class Position(View):
    """Where each element of this layout lies, as an int64. Its memory holds one zero."""

    __slots__ = ()


class Node:
    """An operation on its operands' values, which broadcast to its shape."""

    __slots__ = (
        "cost",
        "dtype",
        "has_windows",
        "is_partial",
        "loop",
        "operands",
        "owner",
        "result",
        "runs",
        "shape",
    )

    def __init__(self, loop: Loop, operands: Sequence[Value], shape: Shape, cost: int) -> None:
        self.loop = loop
        self.dtype = loop.dtype
        self.operands = operands
        self.shape = shape
        self.cost = cost  # an estimate: it counts a shared operand each time
        self.owner: weakref.ref[Cell] | None = None
        self.result: View | None = None  # once it has been computed and kept
        self.runs = 0  # inside kernels that did not keep its values
        self.has_windows = False
        self.is_partial = False  # valid only where a join chooses it, so never computed alone


class Window(Strided[Node]):
    """A view of the dense result that a node will have."""

    __slots__ = ()


Value: TypeAlias = View | Scalar | Node | Window


class Selection:
    """`whole[mask]`, for a mask of the same shape. Its size is unknown until it is computed."""

    __slots__ = ("dtype", "mask", "whole")

    def __init__(self, mask: View, whole: View | Node) -> None:
        self.mask = mask
        self.whole = whole
        self.dtype = whole.dtype


class Anchor:
    """What an array and its views share. Their memory is made only when a command needs it."""

    __slots__ = ("array", "block", "memory")

    def __init__(self, array: Any, memory: Any = None) -> None:
        self.array = array  # the dense whole, if there is no memory yet
        self.memory = memory
        self.block = memory and memory.block  # that the arrays lie in, even if the memory moves


class Cell:
    """What the engine knows of a tensor: it holds either elements or the way to compute them.

    Eager work makes a tensor from an array alone. Its value is derived when it is first asked for.
    """

    __slots__ = (
        "__weakref__",
        "_age",
        "_anchor",
        "_array",
        "_epoch",
        "_held",
        "_is_scalar",
        "_runtime",
    )
    _runtime: Runtime
    _held: Any  # a Value or a Selection, or None while there is only the array
    _age: int  # of a pending value, in sweeps
    _is_scalar: bool  # whether NumPy would have given a number, and not an array
    _array: Any  # over the elements, or a NumPy number, or None
    _anchor: Any  # the array's Anchor, or None while it has its elements to itself
    _epoch: object  # in which the array is current

    @property
    def _value(self) -> Any:
        if self._held is None:
            self._derive_value()
        return self._held

    @_value.setter
    def _value(self, value: Any) -> None:
        self._held = value
        self._epoch = self._array = self._anchor = None

    def _derive_value(self) -> None:
        with LOCK:
            array = self._array
            if self._held is not None:
                return
            if type(array) is not np.ndarray:
                self._held = Scalar(array.dtype, array)
                return
            anchor = self._anchor = self._anchor or Anchor(array)
            if anchor.memory is None:
                whole = transfer.over(self._runtime, anchor.array)
                anchor.memory, anchor.block = whole.memory, whole.memory.block
                if array is anchor.array:
                    self._held = whole
                    return
            self._held = View.behind(array, anchor.memory, anchor.block)


def settled(value: Any) -> Any:
    """The view that has taken the place of a node or a window, or else the value itself."""
    if type(value) is Node:
        return value.result or value
    if type(value) is Window and (result := value.memory.result) is not None:
        return View(result.memory, value.dtype, value.shape, value.strides, value.offset)
    return value


def node_of(loop: Loop, operands: Sequence[Value], shape: Shape) -> Node:
    cost = OPERATION_COST
    for operand in operands:
        if type(operand) is View:
            operand.memory.may_have_readers = True
        cost += cost_of(operand)
    return Node(loop, operands, shape, cost)


def cost_of(value: Value) -> int:
    if type(value) is Node:
        return value.cost
    if type(value) is Window:
        return value.memory.cost
    return SCALAR_COST if type(value) is Scalar else VIEW_COST


def memories_read(root: Value | Selection) -> Iterator[Memory]:
    stack: list[Any] = [root]
    seen = set()
    while stack:
        value = stack.pop()
        if type(value) is View:
            yield value.memory
        elif type(value) is Node:
            if value.result is not None:
                yield value.result.memory
            elif value not in seen:
                seen.add(value)
                stack += value.operands
        elif type(value) is Window:
            stack.append(value.memory)
        elif type(value) is Selection:
            stack += (value.mask, value.whole)


# ("view", dtype), ("position", dtype), ("scalar", dtype), or a loop followed by the places of its
# operands' steps.
Step: TypeAlias = tuple[Any, ...]


class Trace:
    """An expression as a list of steps, each value once. Equal steps mean equal code.

    Windows on pending nodes are only listed, unless `inlined` has the value that stands for one.
    """

    __slots__ = ("_inlined", "nodes", "places", "scalars", "steps", "views", "windows")

    def __init__(self, root: Value, inlined: Mapping[Window, Value] | None = None) -> None:
        self.steps: list[Step] = []
        self.views: list[View] = []
        self.scalars: list[Any] = []
        self.nodes: list[Node] = []
        self.windows: list[Window] = []
        self.places: dict[Value, int] = {}
        self._inlined = inlined
        self._add(root)

    @property
    def cost(self) -> int:
        cost = len(self.views) * VIEW_COST + len(self.scalars) * SCALAR_COST + len(self.nodes)
        if self.windows:
            cost += len(self.windows) * VIEW_COST
            cost += sum(base.cost for base in {window.memory for window in self.windows})
        return cost

    def _add(self, value: Any) -> int:
        places, kind = self.places, type(value)
        step: Step
        if kind is View:
            self.views.append(value)
            step = ("view", value.dtype)
        elif kind is Scalar:
            self.scalars.append(value.number)
            step = ("scalar", value.dtype)
        elif kind is Node and value.result is None:
            step = (value.loop,)
            for operand in value.operands:
                step += (places[operand] if operand in places else self._add(operand),)
            self.nodes.append(value)
        elif kind is Position:
            self.views.append(value)
            step = ("position", value.dtype)
        else:
            other: Any = (self._inlined and self._inlined.get(value)) or settled(value)
            if other is not value:
                place = places[value] = places[other] if other in places else self._add(other)
                return place
            self.windows.append(other)
            step = ("window", value.dtype)
        place = places[value] = len(self.steps)
        self.steps.append(step)
        return place

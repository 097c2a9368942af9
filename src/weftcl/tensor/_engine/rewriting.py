"""Views and joins of expressions: the change of indices moves down to the views that they read."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import DType, int64
from weftcl.tensor._engine.expression import (
    Node,
    Position,
    Scalar,
    Trace,
    Value,
    Window,
    node_of,
    settled,
)
from weftcl.tensor._engine.loops import choice, conversion
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.runtime import Runtime
from weftcl.tensor._runtime.view import View


def converted(value: Value, dtype: DType) -> Value:
    if value.dtype == dtype:
        return value
    return node_of(conversion(value.dtype, dtype), [value], value.shape)


def positions(runtime: Runtime, shape: Shape, axis: int) -> Position:
    """Each element's index along one axis."""
    anchor = runtime.plans.get(Position)
    anchor = anchor or runtime.remember(Position, transfer.constant(runtime, np.zeros(1, int64)))
    strides = layout.replaced((0,) * len(shape), axis, 1)
    return Position(anchor.memory, int64, shape, strides, 0)


def rewritten(root: Value, shape: Shape, change: Callable[[Any], Value], runs: int = 1) -> Value:
    """A new expression of this shape, with `change` applied to each view that is not one number.

    Its nodes count as partial, since a view may now reach out of bounds. The old nodes count
    `runs` more runs.
    """
    done: dict[Value, Value] = {}

    def visit(value: Any) -> Value:
        if value in done:
            return done[value]
        current = settled(value)
        result: Value
        if type(current) is Scalar or (not current.shape and type(current) is not Position):
            result = current
        elif type(current) is Node:
            current.runs += runs
            result = node_of(current.loop, [visit(each) for each in current.operands], shape)
            result.is_partial = True
        else:
            result = change(current)
        done[value] = result
        return result

    return visit(root)


def joined(runtime: Runtime, parts: Sequence[Value], axis: int, *, is_new_axis: bool) -> Node:
    """Two or more values of one dtype, side by side along an axis. None is empty.

    Each part's views are stretched over the whole result, and so reach out of bounds elsewhere.
    """
    lengths = [1 if is_new_axis else part.shape[axis] for part in parts]
    before, after = parts[0].shape[:axis], parts[0].shape[axis + (not is_new_axis) :]
    shape = (*before, sum(lengths), *after)
    counter, loop = positions(runtime, shape, axis), choice(parts[0].dtype, is_join=True)

    def stretched(part: Value, start: int) -> Value:
        def change(view: Any) -> Any:
            strides = layout.broadcast_strides(view.shape, view.strides, part.shape)
            if is_new_axis:
                return view.restrided(shape, (*strides[:axis], 0, *strides[axis:]))
            return view.restrided(shape, strides, -start * strides[axis])

        return rewritten(part, shape, change)

    stop = shape[axis] - lengths[-1]
    result = stretched(parts[-1], stop)
    for part, length in zip(parts[-2::-1], lengths[-2::-1], strict=True):
        operands: list[Value] = [
            counter,
            Scalar(int64, stop),
            stretched(part, stop - length),
            result,
        ]
        result, stop = node_of(loop, operands, shape), stop - length
        result.is_partial = stop > 0
    assert isinstance(result, Node)
    return result


def rolled(runtime: Runtime, view: View, axis: int, shift: int) -> Node:
    """The elements moved along an axis, coming back in at the start. The shift is within it."""
    size = view.shape[axis]
    sides = view.narrowed(axis, size - shift, size), view.narrowed(axis, -shift, size)
    operands: list[Value] = [positions(runtime, view.shape, axis), Scalar(int64, shift), *sides]
    return node_of(choice(view.dtype, is_join=True), operands, view.shape)


def inlined(window: Window) -> Value | None:
    """An expression for only the elements that a window shows, if strides can say it."""
    base, strides, offset = window.memory, window.strides, window.offset
    is_component = window.dtype != base.dtype
    if is_component:
        strides, offset = tuple(stride // 2 for stride in strides), offset // 2
    trace = Trace(base)
    views: list[View | Window] = [*trace.views, *trace.windows]
    leaves = [each for each in views if each.shape]
    if all(each.shape == base.shape and each.is_dense for each in leaves):
        result = rewritten(
            base, window.shape, lambda view: view.restrided(window.shape, strides, offset)
        )
    elif found := _index_map(base.shape, window.shape, strides, offset):
        starts, steps = found

        def change(view: Any) -> Any:
            own = layout.broadcast_strides(view.shape, view.strides, base.shape)
            shift = sum(start * stride for start, stride in zip(starts, own, strict=True))
            return view.restrided(window.shape, [own[axis] * step for axis, step in steps], shift)

        result = rewritten(base, window.shape, change)
    else:
        return None
    if not is_component:
        return result
    loop = OPERATIONS["imag" if window.offset % 2 else "real"].loop(True, base.dtype.type)
    return node_of(loop, [result], window.shape)


@lru_cache(maxsize=1024)
def _index_map(
    base: Shape, shape: Shape, strides: Shape, offset: int
) -> tuple[Shape, tuple[tuple[int, int], ...]] | None:
    """For a layout over a dense array: its first index, and the (axis, step) that each axis takes.

    None if some axis of the layout runs across several of the array's.
    """
    units = layout.dense_strides(base)
    if 0 in base or 0 in shape or not base or not 0 <= offset < units[0] * base[0]:
        return None
    starts = tuple(offset // unit % size for unit, size in zip(units, base, strict=True))
    lowest, highest, steps = list(starts), list(starts), []
    for size, stride in zip(shape, strides, strict=True):
        axes = [a for a, unit in enumerate(units) if base[a] > 1 and stride % unit == 0]
        if size == 1 or stride == 0:
            steps.append((0, 0))
        elif not axes:
            return None
        else:
            step = stride // units[axes[0]]
            (highest if step > 0 else lowest)[axes[0]] += step * (size - 1)
            steps.append((axes[0], step))
    fits = min(lowest) >= 0 and all(last < size for last, size in zip(highest, base, strict=True))
    return (starts, tuple(steps)) if fits else None

"""NumPy in the place of a kernel, with the kernel's very bits.

NumPy runs the exact operations. Each other one, such as `exp`, is left to a kernel of its own.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import prod
from typing import Any

import numpy as np

from weftcl.tensor._engine.expression import SMALL, Loop, Step
from weftcl.tensor._engine.tiers import CALL_WORK, MOST_WORK
from weftcl.tensor._layout import Shape, ceil_divide
from weftcl.tensor._runtime.launch import Launch
from weftcl.tensor._runtime.runtime import Runtime
from weftcl.tensor._runtime.view import View

_BLOCK = 1 << 15  # elements, whose temporary arrays stay in the cache
_JOIN_WORK = 4 * CALL_WORK  # for cutting the views of both sides
_HELPER_COST = 4  # of an operation that goes through a kernel, in exact ones


def as_profiled(runtime: Runtime, steps: Sequence[Step], size: int) -> tuple[Step, ...]:
    """A profile records small operations to list them. Their math functions stay NumPy's."""
    if not runtime.interprets or size > SMALL or runtime.recorder is not None:
        return tuple(steps)
    return tuple(
        (_eager_twin(head), *rest) if isinstance(head, Loop) else (head, *rest)
        for head, *rest in steps
    )


@cache
def _eager_twin(loop: Loop) -> Loop:
    return loop if loop.host or not loop.eager else replace(loop, host=loop.eager, is_numpys=True)


def work_of(
    runtime: Runtime, steps: Sequence[Step], views: Sequence[View], size: int
) -> int | None:
    """The work of interpreting an expression over `size` elements, or None if it must not be."""
    loops = [head for head, *_ in steps if not isinstance(head, str)]
    cost = sum(1 if loop.host or loop.is_choice else _HELPER_COST for loop in loops)
    joins = sum(loop.is_choice and not loop.host for loop in loops)
    work = (size + CALL_WORK) * max(cost, 1) + joins * _JOIN_WORK
    if not runtime.interprets or work > MOST_WORK or any(loop.is_users for loop in loops):
        return None
    if any(loop.is_numpys for loop in loops):
        work = 1  # which never gets hot
    heads = [head for head, *_ in steps if head in ("view", "position")]
    positions = [view for head, view in zip(heads, views, strict=False) if head == "position"]
    return None if any(len(_varying_axes(each)) > 1 for each in positions) else work


class Interpreter:
    def __init__(self, steps: Sequence[Step], kernels: Mapping[Loop, Launch]) -> None:
        self.helpers = list(kernels.values())
        self._steps, self._kernels = steps, kernels
        self._arguments: dict[int, int] = {}  # the index among the views or scalars, by place
        counts = {"scalar": 0, "view": 0}
        uses: Counter[int] = Counter()
        self._reads: list[set[int]] = []  # the views that each step depends on
        for place, (head, *operands) in enumerate(steps):
            if isinstance(head, str):
                group = "scalar" if head == "scalar" else "view"
                self._arguments[place] = counts[group]
                self._reads.append({counts[group]} if group == "view" else set())
                counts[group] += 1
            else:
                uses.update(operands)
                self._reads.append(set().union(*(self._reads[each] for each in operands)))
        self._shared = {place for place, count in uses.items() if count > 1}
        # A new array with one use may be written over by that use.
        self._new = {place for place, step in enumerate(steps) if _is_ufunc(step)} - self._shared

    def store(self, kept: Sequence[int], views: Sequence[View], scalars: Sequence[Any]) -> None:
        """Write the steps `kept`, and then the last step, to the last views."""
        loop, *operands = last = self._steps[-1]
        for block in _blocks(views, views[-1].shape):
            known: dict[int, Any] = {}
            for place, view in zip(kept, block[-1 - len(kept) :], strict=False):
                known[place] = self.value(place, block, scalars, known)
                view.array()[...] = known[place]
                known[place] = view.array()
            if _is_ufunc(last):
                values = [self.value(each, block, scalars, known) for each in operands]
                loop.host(*values, out=block[-1].array(), casting="unsafe")
            else:
                block[-1].array()[...] = self.value(len(self._steps) - 1, block, scalars, known)

    def whole(self, shape: Shape, views: Sequence[View], scalars: Sequence[Any]) -> tuple[Any, Any]:
        """The last step's values in this shape, and what keeps their memory alive."""
        last = self._steps[-1]
        if isinstance(last[0], str) or prod(shape) <= _BLOCK:
            values = self.value(len(self._steps) - 1, views, scalars, {})
            return values if values.shape == shape else np.broadcast_to(values, shape), None
        result = View.empty(views[-1].memory.runtime, last[0].dtype, shape)
        self.store((), [*views[:-1], result], scalars)
        return result.array(), result

    def value(
        self, place: int, views: Sequence[View], scalars: Sequence[Any], known: dict[int, Any]
    ) -> Any:
        if place in known:
            return known[place]
        head, *operands = step = self._steps[place]
        if head == "view":
            result = views[self._arguments[place]].array()
        elif head == "scalar":
            result = scalars[self._arguments[place]]
        elif head == "position":
            result = _positions(views[self._arguments[place]])
        elif head.host is None and head.is_choice:
            result = self._joined(step, views, scalars)
        else:
            values = [self.value(each, views, scalars, known) for each in operands]
            if head.host is None:
                result = _launched(self._kernels[head], head, values)
            elif type(head.host) is np.ufunc:
                result = head.host(*values, out=self._spare(step, values, views[-1].shape, known))
            else:
                result = head.host(*values)
            if result.dtype != head.dtype:
                result = result.astype(head.dtype)
        if place in self._shared:
            known[place] = result
        return result

    def _spare(self, step: Step, values: list[Any], shape: Shape, known: dict[int, Any]) -> Any:
        """An operand that can take the result, if there is one."""
        for place, value in zip(step[1:], values, strict=True):
            is_free = place in self._new and place not in known and value.dtype == step[0].dtype
            if (
                is_free
                and value.shape == shape != ()
                and all(each.shape in (shape, ()) for each in values)
            ):
                return value
        return None

    def _joined(self, step: Step, views: Sequence[View], scalars: Sequence[Any]) -> Any:
        """Each side's views reach out of bounds, so they are first cut to that side's part."""
        loop, position, bound, *sides = step
        counter = views[self._arguments[position]]
        is_first = _positions(counter).reshape(-1) < scalars[self._arguments[bound]]
        count, length = int(np.count_nonzero(is_first)), is_first.size
        if count in (0, length):
            return self.value(sides[count == 0], views, scalars, {})
        if not is_first[0]:
            sides, count = sides[::-1], length - count
        (axis,) = _varying_axes(counter)
        back = len(counter.shape) - axis
        result = np.empty(counter.shape, loop.dtype)
        for side, start, stop in zip(sides, (0, count), (count, length), strict=True):
            parts, read = list(views), self._reads[side]
            cut = _narrowed([views[index] for index in read], back, length, start, stop - start)
            for index, view in zip(read, cut, strict=True):
                parts[index] = view
            result[(slice(None),) * axis + (slice(start, stop),)] = self.value(
                side, parts, scalars, {}
            )
        return result


def _varying_axes(view: View) -> list[int]:
    return [axis for axis, size in enumerate(view.shape) if size > 1 and view.strides[axis]]


def _positions(view: View) -> Any:
    for axis in _varying_axes(view):
        steps = np.arange(view.shape[axis]) * view.strides[axis] + view.offset
        return steps.reshape(-1, *[1] * (len(view.shape) - axis - 1))
    return np.int64(view.offset)


def _is_ufunc(step: Step) -> bool:
    return isinstance(step[0], Loop) and type(step[0].host) is np.ufunc


def _blocks(views: Sequence[View], shape: Shape) -> Iterator[Sequence[View]]:
    """The views, which broadcast to `shape`, cut along the outer axes."""
    size = prod(shape)
    if size <= 2 * _BLOCK:
        yield views
        return
    axis = next(axis for axis, length in enumerate(shape) if length > 1)
    length, back = shape[axis], len(shape) - axis
    step = ceil_divide(length, min(length, size // _BLOCK))
    for start in range(0, length, step):
        parts = _narrowed(views, back, length, start, min(step, length - start))
        yield from _blocks(parts, parts[-1].shape)


def _narrowed(views: Sequence[View], back: int, length: int, start: int, size: int) -> list[View]:
    """Along the axis that is `back` from the last, where a view is not broadcast."""
    return [
        view.narrowed(len(view.shape) - back, start, size)
        if len(view.shape) >= back and view.shape[-back] == length
        else view
        for view in views
    ]


def _launched(kernel: Launch, loop: Loop, values: list[Any]) -> Any:
    runtime, shape = kernel.program.runtime, np.broadcast(*values).shape
    views = [View.empty(runtime, dtype, shape) for dtype in (*loop.sources, loop.dtype)]
    for view, value in zip(views, values, strict=False):
        view.array()[...] = value
    kernel.over(prod(shape)).run(views, ())
    runtime.finish()
    return views[-1].array().copy()

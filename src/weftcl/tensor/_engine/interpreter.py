"""NumPy in the place of a kernel, with the kernel's very bits.

NumPy runs the exact operations. Each other one, such as `exp`, is left to a kernel of its own.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from weftcl.tensor._engine.expression import SMALL, Loop, Step
from weftcl.tensor._engine.tiers import CALL_WORK, MOST_WORK
from weftcl.tensor._layout import Shape, ceil_divide, replaced
from weftcl.tensor._runtime.launch import Launch
from weftcl.tensor._runtime.runtime import Runtime
from weftcl.tensor._runtime.view import View

Thunk: TypeAlias = Callable[[], Any]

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
        for block in _blocks(views, views[-1].shape):
            self.storing(kept, block, scalars)()

    def storing(self, kept: Sequence[int], views: Sequence[View], scalars: Sequence[Any]) -> Thunk:
        """`store` in one block, as a function that can be called while the memory stays."""
        scope, actions = _Scope(views, scalars, views[-1].shape, {}), []
        for place, view in zip((*kept, len(self._steps) - 1), views[-1 - len(kept) :], strict=True):
            out, (loop, *operands) = view.array(), self._steps[place]
            if _is_ufunc(self._steps[place]) and place not in scope.known:
                sources = [self._thunk(each, scope) for each in operands]
                actions.append(_applying(partial(loop.host, out=out, casting="unsafe"), sources))
            else:
                actions.append(
                    _applying(partial(out.__setitem__, ...), [self._thunk(place, scope)])
                )
            scope.known[place] = _constant(out)
        return actions[0] if len(actions) == 1 else lambda: [action() for action in actions]

    def whole(self, shape: Shape, views: Sequence[View], scalars: Sequence[Any]) -> tuple[Any, Any]:
        """The last step's values in this shape, and what keeps their memory alive."""
        last = self._steps[-1]
        if isinstance(last[0], str) or prod(shape) <= _BLOCK:
            thunk = self._thunk(len(self._steps) - 1, _Scope(views, scalars, shape, {}))
            values = thunk()
            return values if values.shape == shape else np.broadcast_to(values, shape), thunk
        result = View.empty(views[-1].memory.runtime, last[0].dtype, shape)
        self.store((), [*views[:-1], result], scalars)
        return result.array(), result

    def _thunk(self, place: int, scope: _Scope) -> Thunk:
        """A step's value. Thunks must be called in the order in which they were made."""
        if place in scope.known:
            return scope.known[place]
        head, *operands = step = self._steps[place]
        if isinstance(head, str):
            leaf = (scope.scalars if head == "scalar" else scope.views)[self._arguments[place]]
            value = (
                leaf if head == "scalar" else leaf.array() if head == "view" else _positions(leaf)
            )
            thunk = scope.known[place] = _constant(value)
            return thunk
        if head.host is None and head.is_choice:
            thunk = self._joined(step, scope)
        else:
            sources = [self._thunk(each, scope) for each in operands]
            thunk = _applying(self._function(step, scope), sources)
        if place not in self._shared:
            return thunk
        cell = [None]
        scope.known[place] = lambda: cell[0]

        def remembered() -> Any:
            cell[0] = thunk()
            return cell[0]

        return remembered

    def _function(self, step: Step, scope: _Scope) -> Callable[..., Any]:
        loop, *operands = step
        if loop.host is None:
            return _Helper(self._kernels[loop], loop)
        host, dtype, shape = loop.host, loop.dtype, scope.shape
        spares = [
            index
            for index, place in enumerate(operands)
            if place in self._new and place not in scope.known
            if self._steps[place][0].dtype == dtype and type(host) is np.ufunc and shape
        ]

        def function(*values: Any) -> Any:
            for index in spares:
                if values[index].shape == shape:
                    return host(*values, out=values[index])
            result = host(*values)
            return result if result.dtype is dtype else result.astype(dtype)

        return function

    def _joined(self, step: Step, scope: _Scope) -> Thunk:
        """Each side's views reach out of bounds, so they are first cut to that side's part."""
        loop, position, bound, *sides = step
        counter = scope.views[self._arguments[position]]
        is_first = _positions(counter).reshape(-1) < scope.scalars[self._arguments[bound]]
        count, length = int(np.count_nonzero(is_first)), is_first.size
        if count in (0, length):
            return self._thunk(sides[count == 0], scope._replace(known={}))
        if not is_first[0]:
            sides, count = sides[::-1], length - count
        (axis,) = _varying_axes(counter)
        back = len(counter.shape) - axis
        result, parts = np.empty(counter.shape, loop.dtype), []
        for side, start, stop in zip(sides, (0, count), (count, length), strict=True):
            views, read = list(scope.views), self._reads[side]
            cut = _narrowed([views[index] for index in read], back, length, start, stop - start)
            for index, view in zip(read, cut, strict=True):
                views[index] = view
            part = result[(slice(None),) * axis + (slice(start, stop),)]
            shape = replaced(scope.shape, len(scope.shape) - back, stop - start)
            parts.append((part, self._thunk(side, _Scope(views, scope.scalars, shape, {}))))

        def joined() -> Any:
            for part, thunk in parts:
                part[...] = thunk()
            return result

        return joined


class _Scope(NamedTuple):
    """What the steps are bound to. All values broadcast to `shape`."""

    views: Sequence[View]
    scalars: Sequence[Any]
    shape: Shape
    known: dict[int, Thunk]


class _Helper:
    """Runs an operation's own kernel on arrays, which have the same shapes in each call."""

    def __init__(self, kernel: Launch, loop: Loop) -> None:
        self._kernel, self._dtypes = kernel, (*loop.sources, loop.dtype)
        self._views: list[View] = []

    def __call__(self, *values: Any) -> Any:
        runtime = self._kernel.program.runtime
        if not self._views:
            shape = np.broadcast(*values).shape
            self._views = [View.empty(runtime, dtype, shape) for dtype in self._dtypes]
            self._arrays = [view.array() for view in self._views]
            self._kernel = self._kernel.over(prod(shape))
        for array, value in zip(self._arrays, values, strict=False):
            array[...] = value
        self._kernel.run(self._views, ())
        runtime.finish()
        return self._arrays[-1]


def _constant(value: Any) -> Thunk:
    return lambda: value


def _applying(function: Callable[..., Any], sources: Sequence[Thunk]) -> Thunk:
    if len(sources) == 2:  # The commonest case makes no list.
        first, second = sources
        return lambda: function(first(), second())
    return lambda: function(*[source() for source in sources])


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

"""NumPy in the place of a kernel that is not yet worth building.

A build takes as long as thousands of small operations, and most expressions of a script run only
a few times. Only exact operations are interpreted, so the bits do not depend on who ran them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from weftcl.tensor._engine.expression import Step
from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.program import Program
from weftcl.tensor._runtime.runtime import Command, Runtime
from weftcl.tensor._runtime.view import View

# Work counts the elements that operations make. Each takes NumPy about a nanosecond.
_CALL_WORK = 4000  # what an operation costs beside its elements
_HOT_WORK = 1 << 22  # in all, after which a build starts in the background
_MOST_WORK = 1 << 23  # in one run: more would need large temporary arrays


def work_of(
    runtime: Runtime, steps: Sequence[Step], views: Sequence[View], size: int
) -> int | None:
    """The work of interpreting an expression over `size` elements, or None if it must not be."""
    loops = [head for head, *_ in steps if not isinstance(head, str)]
    work = (size + _CALL_WORK) * max(len(loops), 1)
    if not runtime.interprets or work > _MOST_WORK:
        return None
    if any(loop.host is None and not loop.is_choice for loop in loops):
        return None
    heads = [head for head, *_ in steps if head in ("view", "position")]
    positions = [view for head, view in zip(heads, views, strict=False) if head == "position"]
    return None if any(len(_varying_axes(each)) > 1 for each in positions) else work


class Interpreter:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        self._arguments: dict[int, int] = {}  # the index among the views or scalars, by place
        counts = {"scalar": 0, "view": 0}
        for place, (head, *_) in enumerate(steps):
            if isinstance(head, str):
                group = "scalar" if head == "scalar" else "view"
                self._arguments[place] = counts[group]
                counts[group] += 1

    def store(self, kept: Sequence[int], views: Sequence[View], scalars: Sequence[Any]) -> None:
        """Write the steps `kept`, and then the last step, to the last views."""
        known: dict[int, Any] = {}
        for place, view in zip(kept, views[-1 - len(kept) :], strict=False):
            view.array()[...] = self.value(place, views, scalars, known)
        loop, *operands = self._steps[-1]
        if type(loop.host) is np.ufunc:
            values = [self.value(each, views, scalars, known) for each in operands]
            loop.host(*values, out=views[-1].array(), casting="unsafe")
        else:
            views[-1].array()[...] = self.value(len(self._steps) - 1, views, scalars, known)

    def value(
        self, place: int, views: Sequence[View], scalars: Sequence[Any], known: dict[int, Any]
    ) -> Any:
        if place in known:
            return known[place]
        step = self._steps[place]
        head = step[0]
        if head == "view":
            result = views[self._arguments[place]].array()
        elif head == "scalar":
            result = scalars[self._arguments[place]]
        elif head == "position":
            result = _positions(views[self._arguments[place]])
        elif head.host is None:
            result = self._joined(step, views, scalars)
        else:
            result = head.host(*[self.value(each, views, scalars, known) for each in step[1:]])
            if result.dtype != head.dtype:
                result = result.astype(head.dtype)
        known[place] = result
        return result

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
            parts = [
                view.narrowed(len(view.shape) - back, start, stop - start)
                if len(view.shape) >= back and view.shape[-back] == length
                else view
                for view in views
            ]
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


class _Heat:
    """The work that NumPy has done for one expression, in all its layouts."""

    work = 0


class Tiered(Command):
    """Interprets until that has cost enough to start a build, and launches once that is over.

    `generate` gives the kernel's command and the programs that it needs.
    """

    def __init__(
        self,
        runtime: Runtime,
        label: str,
        expression: Any,
        work: int,
        interpret: Callable[[Sequence[View], Sequence[Any]], None],
        generate: Callable[[], tuple[Command, Sequence[Program]]],
    ) -> None:
        self.label = label
        self._runtime = runtime
        self._expression = expression
        self._heat = runtime.plans.get(expression) or runtime.remember(expression, _Heat())
        self._work = work
        self._interpret = interpret
        self._generate = generate
        self._generated: tuple[Command, Sequence[Program]] | None = None

    def run(self, views: Sequence[View], scalars: Sequence[Any]) -> cl.Event | None:
        self._heat.work += self._work
        if self._heat.work >= _HOT_WORK:
            command, programs = self._generated = self._generated or self._generate()
            if all(program.kernels for program in programs):
                self.run = command.run  # type: ignore[method-assign]
                return command.run(views, scalars)
            for program in programs:
                program.start(is_needed=False)
        self._runtime.finish()
        quietly(self._interpret, views, scalars)
        return None

    def dedicated(self, changing: Sequence[int]) -> Tiered:
        def generate() -> tuple[Command, Sequence[Program]]:
            command, programs = self._generate()
            return command.dedicated(changing), programs

        return Tiered(
            self._runtime, self.label, self._expression, self._work, self._interpret, generate
        )

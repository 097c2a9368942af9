"""Interpreting an expression while it is cold, and launching its kernel once that is ready.

A build takes as long as hundreds of millions of operations, and most expressions of a script run
only a few times. Both tiers give the same bits, so no result depends on when the switch comes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import pyopencl as cl

from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.program import Program
from weftcl.tensor._runtime.runtime import Command, Runtime
from weftcl.tensor._runtime.view import View

# Work counts the elements that operations make. Each takes NumPy up to a nanosecond.
CALL_WORK = 4000  # what an operation costs beside its elements
MOST_WORK = 1 << 28  # in one run: a build is over sooner
_HOT_WORK = 1 << 22  # in all, after which a build starts in the background
_URGENT_WORK = 1 << 26  # in all, after which it no longer waits for its turn


class _Heat:
    """The work that NumPy has done for one expression, in all its layouts."""

    work = 0


class Tiered(Command):
    """`generate` gives the kernel's command and its programs. `interpret` needs `helpers`.

    `bind` prepares what `interpret` does, for views and scalars that never change.
    """

    def __init__(
        self,
        runtime: Runtime,
        label: str,
        expression: Any,
        work: int,
        interpret: Callable[[Sequence[View], Sequence[Any]], None],
        generate: Callable[[], tuple[Command, Sequence[Program]]],
        helpers: Sequence[Command] = (),
        bind: Callable[[Sequence[View], Sequence[Any]], Callable[[], Any]] | None = None,
    ) -> None:
        self.label = label
        self._runtime = runtime
        self._expression = expression
        self._heat = runtime.plans.get(expression) or runtime.remember(expression, _Heat())
        self._work = work
        self._interpret = interpret
        self.bind = bind
        self._generate = generate
        self._helpers = helpers
        self.compiled: Command | None = None
        self._generated: tuple[Command, Sequence[Program]] | None = None

    def is_ready(self) -> bool:
        return not (self._helpers and [each for each in self._helpers if not each.is_ready()])

    def wait_until_ready(self) -> None:
        for each in self._helpers:
            each.wait_until_ready()

    def run(self, views: Sequence[View], scalars: Sequence[Any]) -> cl.Event | None:
        if self._heat.work >= _HOT_WORK and (command := self._promoted(views, scalars)):
            self.compiled, self._helpers = command, ()
            self.run = command.run  # type: ignore[method-assign]
            return command.run(views, scalars)
        self._runtime.finish()
        quietly(self._interpret, views, scalars)
        self._heat.work += self._work
        return None

    def dedicated(self, changing: Sequence[int]) -> Tiered:
        def generate() -> tuple[Command, Sequence[Program]]:
            command, programs = self._generate()
            return command.dedicated(changing), programs

        facts = self._runtime, self.label, self._expression, self._work
        return Tiered(*facts, self._interpret, generate, self._helpers, self.bind)

    def fix(self, views: Sequence[View], scalars: Sequence[Any]) -> None:
        """Learn that every run will be on these."""
        if self.bind is not None:
            action = self.bind(views, scalars)
            self._interpret, self.bind = lambda views, scalars: action(), None

    @property
    def plain_work(self) -> float:
        """That of one run, if `bind` can prepare it and it needs no kernel. Else infinity."""
        return self._work if self.bind and not self._helpers else math.inf

    def _promoted(self, views: Sequence[View], scalars: Sequence[Any]) -> Command | None:
        """Take the next step towards the kernel, and give it if a launch would not wait."""
        command, programs = self._generated = self._generated or self._generate()
        if not all(program.kernels for program in programs):
            for program in programs:
                program.start(is_needed=False, is_urgent=self._heat.work >= _URGENT_WORK)
            return None
        # A platform may leave most of the compiling to the first launch.
        rehearsal = programs[0].rehearsal = programs[0].rehearsal or command.rehearse(
            views, scalars
        )
        is_over = rehearsal.command_execution_status <= cl.command_execution_status.COMPLETE
        return command if is_over else None

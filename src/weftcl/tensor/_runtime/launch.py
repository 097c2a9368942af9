"""Launching kernels.

Every kernel takes a pointer and a `long` offset for each view, then its scalars, and last the
constants of its launch: `long` sizes and strides, and pointers to tables. A kernel that can be
rehearsed ends with the constant `idle`, and does nothing if that is 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from struct import Struct
from typing import Any, NamedTuple, TypeAlias

import pyopencl as cl

from weftcl.tensor._layout import round_up
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.program import Program
from weftcl.tensor._runtime.runtime import LOCK, Command, Runtime
from weftcl.tensor._runtime.view import View

Constant: TypeAlias = int | Memory

_pack_long = Struct("q").pack
_enqueue = cl.enqueue_nd_range_kernel


class Grid(NamedTuple):
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None


def covering(runtime: Runtime, *sizes: int) -> Grid:
    """Whole groups that cover `sizes`. The kernel ignores the excess in dimensions 0 and 1.

    There are few group shapes, because PoCL compiles a kernel again for each.
    """
    group = runtime.largest_group
    if len(sizes) == 1:
        return Grid((round_up(sizes[0], group),), (group,))
    widths = (1, 16) if runtime.is_cpu else (1, 4, 16, 32, 64, 128)
    reach = 4 if runtime.is_cpu and sizes[0] > 1 else 1
    width = min(group, next((width for width in widths if sizes[0] <= width * reach), group))
    local = (width, group // width, 1)[: len(sizes)]
    return Grid(tuple(map(round_up, sizes, local)), local)


class _Arguments:
    """A kernel object, and what its arguments were last set to."""

    __slots__ = ("constants", "kernel", "set_buffer", "set_bytes", "values")

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        self.set_buffer = kernel.set_arg
        # What pyopencl's own generated callers use. set_arg finds out that a value is not a
        # buffer by catching C++ exceptions, which takes longer than a whole launch.
        self.set_bytes = kernel._set_arg_buf
        self.values: list[object] = [None] * kernel.num_args
        self.constants: object = None


class Launch(Command):
    """A kernel over a grid. It sets only the arguments that differ from the kernel's last ones."""

    def __init__(
        self, program: Program, name: str, grid: Grid, constants: Sequence[Constant] = ()
    ) -> None:
        self._name = name
        self.label = program.label
        self.program = program
        self._grid = grid
        self._constants = list(constants)
        self._changing: Sequence[int] | None = None  # views, if it has a kernel object to itself
        self._arguments: _Arguments | None = None

    def is_ready(self) -> bool:
        if not self.program.kernels:
            self.program.start()
            return False
        return True

    def wait_until_ready(self) -> None:
        self.program.wait()

    def dedicated(self, changing: Sequence[int]) -> Launch:
        launch = Launch(self.program, self._name, self._grid, self._constants)
        launch._changing = changing
        return launch

    def over(self, length: int) -> Launch:
        """For a kernel whose only constants are its length and `idle`."""
        grid = covering(self.program.runtime, length)
        return Launch(self.program, self._name, grid, [length, 0])

    def bound(self, views: Sequence[View], scalars: Sequence[Any]) -> tuple[Any, Grid]:
        """The kernel with its arguments set, and the grid."""
        return self._prepared(views, scalars), self._grid

    def rehearse(self, views: Sequence[View], scalars: Sequence[Any]) -> cl.Event:
        idle = Launch(self.program, self._name, self._grid, [*self._constants[:-1], 1])
        queue = self.program.runtime.rehearsals
        event = _enqueue(queue, idle.dedicated(())._prepared(views, scalars), *self._grid)
        queue.flush()
        return event

    def run(self, views: Sequence[View], scalars: Sequence[Any]) -> cl.Event:
        runtime, kernel = self.program.runtime, self._prepared(views, scalars)
        runtime.queued += 1
        return _enqueue(runtime.queue, kernel, *self._grid)

    def _prepared(self, views: Sequence[View], scalars: Sequence[Any]) -> Any:
        runtime = self.program.runtime
        arguments = self._arguments or self._find_arguments()
        last, count = arguments.values, len(views)
        is_set = arguments.constants is self._constants
        for place in self._changing if is_set and self._changing is not None else range(count):
            view, index = views[place], place % count * 2
            block = view.memory.block
            if last[index] is not block.token:
                last[index] = None  # in case of an interrupt
                arguments.set_buffer(index, block.buffer or block.buffer_in(runtime.context))
                last[index] = block.token
            if last[index + 1] != view.offset:
                last[index + 1] = None
                arguments.set_bytes(index + 1, _pack_long(view.offset))
                last[index + 1] = view.offset
        index = 2 * count
        for scalar in scalars:
            if last[index] is not scalar:
                last[index] = None
                arguments.set_bytes(index, scalar)
                last[index] = scalar
            index += 1
        if not is_set:
            self._set_constants(arguments, index)
        return arguments.kernel

    def _find_arguments(self) -> _Arguments:
        program, name = self.program, self._name
        if self._changing is not None:
            arguments = _Arguments(program.new_kernel(name))
        elif name in program.arguments:
            arguments = program.arguments[name]
        else:
            arguments = program.arguments[name] = _Arguments(program.kernels[name])
        self._arguments = arguments
        return arguments

    def _set_constants(self, arguments: _Arguments, first: int) -> None:
        arguments.constants, last = None, arguments.values
        for index, constant in enumerate(self._constants, first):
            if isinstance(constant, Memory):
                last[index] = None
                arguments.set_buffer(index, constant.block.buffer_in(constant.runtime.context))
            elif last[index] != constant:
                last[index] = None
                arguments.set_bytes(index, _pack_long(constant))
                last[index] = constant
        arguments.constants = self._constants


def launch(
    program: Program, name: str, grid: Grid, views: Sequence[View], *constants: Constant
) -> None:
    """Submit a kernel that takes no scalars, once."""
    with LOCK:
        program.runtime.submit(Launch(program, name, grid, constants), views)

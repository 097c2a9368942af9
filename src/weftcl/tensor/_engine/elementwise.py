"""Commands with one work-item per element: expressions, copies, gathers and scatters.

Call these with LOCK held.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from weftcl.tensor._dtypes import C_TYPES
from weftcl.tensor._engine.body import Body, computing, dtype_of, label_of
from weftcl.tensor._engine.coordinates import Coordinate, positions, prefetches
from weftcl.tensor._engine.expression import (
    RESERVED_WORDS,
    VIEW_COST,
    Loop,
    Node,
    Scalar,
    Step,
    Trace,
)
from weftcl.tensor._engine.interpreter import Interpreter, as_profiled, work_of
from weftcl.tensor._engine.loops import conversion
from weftcl.tensor._engine.tiers import Tiered
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._layout import Shape, broadcast_strides, merge_axes
from weftcl.tensor._runtime.activity import LOGS
from weftcl.tensor._runtime.commands import COPY, FILL
from weftcl.tensor._runtime.launch import Launch, covering
from weftcl.tensor._runtime.program import Program, program_for
from weftcl.tensor._runtime.runtime import Command, Runtime
from weftcl.tensor._runtime.view import View

# Moving elements needs only their size, so a few kernels serve all the dtypes.
_TYPE_OF_SIZE = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "ulong2"}
_SHORT_ROW, _WIDE = 12, 64
_MOVES = {
    "gather": "p2[i2] = p1[i1 + p0[i0]];",
    "scatter": "if (p0[i0] != LONG_MIN) p2[i2 + p0[i0]] = p1[i1];",
}


class Layout(NamedTuple):
    """What a plan keeps of a view: not its memory."""

    shape: Shape
    strides: Shape


def layouts_of(views: Sequence[View]) -> list[Layout]:
    return [Layout(view.shape, view.strides) for view in views]


def compute(trace: Trace, kept: tuple[int, ...], outputs: list[View]) -> None:
    """Write the values of the steps `kept`, and then that of the last step, to `outputs`.

    The other views broadcast to the shape of the last output.
    """
    views = trace.views + outputs
    if 0 in views[-1].shape:
        return
    runtime = views[-1].memory.runtime
    steps = as_profiled(runtime, trace.steps, views[-1].size) if LOGS else tuple(trace.steps)
    key: tuple[Any, ...] = (steps, kept)
    for view in views:
        key += (view.shape, view.strides)
    command = runtime.plans.get(key) or runtime.remember(key, _plan(runtime, steps, kept, views))
    runtime.submit(command, views, trace.scalars)


def apply(loop: Loop, operands: Sequence[View | Scalar], target: View) -> None:
    compute(Trace(Node(loop, operands, target.shape, 0)), (), [target])


def fill(target: View, scalar: Scalar) -> None:
    if not target.is_dense or (target.memory.is_borrowed and target.dtype.itemsize > 8):
        apply(conversion(target.dtype, target.dtype), [scalar], target)
    elif 0 not in target.shape:
        target.memory.runtime.submit(FILL, (target,), (scalar.number,))


def copy(target: View, source: View) -> None:
    """Copy elements of the same dtype between views that do not overlap."""
    if not (source.shape == target.shape and source.is_dense and target.is_dense):
        apply(conversion(target.dtype, target.dtype), [source], target)
    elif 0 not in target.shape:
        target.memory.runtime.submit(COPY, (source, target))


def copied(view: View) -> View:
    result = View.empty(view.memory.runtime, view.dtype, view.shape)
    copy(result, view)
    return result


def dense(view: View) -> View:
    return view if view.is_dense else copied(view)


def gather(target: View, source: View, shifts: View) -> None:
    """Copy, reading each element `shifts` further on. The caller has checked the shifts."""
    _move("gather", [shifts, source, target])


def scatter(target: View, source: View, shifts: View) -> None:
    """Copy, writing each element `shifts` further on. The lowest int64 skips the element."""
    _move("scatter", [shifts, source, target])


def _move(move: str, views: list[View]) -> None:
    if 0 in views[-1].shape:
        return
    runtime, element = views[-1].memory.runtime, _TYPE_OF_SIZE[views[-1].dtype.itemsize]
    layouts = layouts_of(views)
    key = (move, element, *layouts)
    command = runtime.plans.get(key)
    if command is None:
        body = Body(move, ["const long", f"const {element}", element], [], [_MOVES[move]])
        command = runtime.remember(key, _launch(runtime, body, layouts))
    runtime.submit(command, views)


def _plan(
    runtime: Runtime, steps: tuple[Step, ...], kept: tuple[int, ...], views: list[View]
) -> Command:
    layouts = layouts_of(views)

    def generate() -> tuple[Launch, list[Program]]:
        launch = _launch(runtime, _storing(steps, kept), layouts)
        return launch, [launch.program]

    work = work_of(runtime, steps, views, views[-1].size)
    if work is not None:
        interpreter, label = interpreter_for(runtime, steps), label_of(steps)
        interpret, bind = partial(interpreter.store, kept), partial(interpreter.storing, kept)
        facts = runtime, label, (steps, kept), work
        return Tiered(*facts, interpret, generate, interpreter.helpers, bind)
    launch, _ = generate()
    if any(isinstance(head, Loop) and head.is_users for head, *_ in steps):
        launch.wait_until_ready()
    return launch


def interpreter_for(runtime: Runtime, steps: Sequence[Step]) -> Interpreter:
    """An operation that NumPy rounds otherwise gets a kernel of its own, which all can share."""

    def alone(loop: Loop) -> Launch:
        loads = [("view", dtype) for dtype in loop.sources]
        body = _storing([*loads, (loop, *range(len(loads)))], ())
        return _launch(runtime, body, [Layout((2,), (1,))] * (len(loads) + 1))

    kernels = {}
    for head, *_ in steps:
        if isinstance(head, Loop) and head.host is None and not head.is_choice:
            kernels[head] = runtime.plans.get(head) or runtime.remember(head, alone(head))
    return Interpreter(steps, kernels)


def _storing(steps: Sequence[Step], kept: Sequence[int]) -> Body:
    stored = (*kept, len(steps) - 1)
    body = computing(steps, stored)
    for place in stored:
        operand = len(body.pointers)
        body.pointers.append(C_TYPES[dtype_of(steps[place])])
        body.statements.append(f"p{operand}[i{operand}] = v{place};")
    return body


def _axes_across(runtime: Runtime, axes: list[tuple[int, Shape]], body: Body) -> int:
    """How many of the last axes share dimension 0, so that short rows fill a CPU's vectors."""
    across, width = 1, axes[-1][0]
    if not runtime.is_cpu or width > _SHORT_ROW:
        return 1
    # Each further axis takes a stride for every operand, and a size.
    words = len(body.scalars) + RESERVED_WORDS + len(body.pointers) * (VIEW_COST - 1)
    most = 1 + (runtime.argument_words - words) // (len(body.pointers) + 1)
    while across < min(len(axes), most) and width < _WIDE and width * axes[-1 - across][0] < 2**31:
        across, width = across + 1, width * axes[-1 - across][0]
    return across


def _launch(runtime: Runtime, body: Body, layouts: list[Layout]) -> Launch:
    target, count = layouts[-1], len(layouts)
    # Walk in the order of the target's memory, so that neighbouring work-items write neighbours.
    order = sorted(range(len(target.shape)), key=lambda axis: -abs(target.strides[axis]))
    strides = [broadcast_strides(*each, target.shape) for each in layouts]
    axes = merge_axes(
        tuple(target.shape[axis] for axis in order),
        [tuple(each[axis] for axis in order) for each in strides],
    ) or [(1, (1,) * count)]

    across = _axes_across(runtime, axes, body)
    coordinates = [Coordinate(runtime, "x", axes[-across:], count, innermost=True)]
    if outer := axes[:-across]:
        coordinates.append(Coordinate(runtime, "y", outer[-1:], count))
        coordinates.append(Coordinate(runtime, "z", outer[:-1], count))
    geometry = [name for each in coordinates for name in each.parameters]
    source = kernel_source(
        "each",
        preamble=body.preamble,
        parameters=", ".join(body.pointer_parameters + body.scalar_parameters + geometry),
        inside="x < width && y < y_size" if outer else "x < width",
        setup="".join(each.setup for each in coordinates),
        positions=positions(coordinates)
        + prefetches(runtime, "x", axes, (count - 1) * (across == 1)),
        code=body.code,
    )
    grid = covering(runtime, *(each.size for each in coordinates))
    constants = [argument for each in coordinates for argument in each.arguments]
    return Launch(program_for(runtime, source, body.label), "each", grid, [*constants, 0])

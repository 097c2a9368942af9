"""Kernels with one work-item per element: expressions, copies, gathers and scatters."""

from collections.abc import Callable, Sequence
from typing import Any

from weftcl.tensor._dtypes import C_TYPES
from weftcl.tensor._engine.body import Body, computing, operand_arguments
from weftcl.tensor._engine.coordinates import Coordinate, positions
from weftcl.tensor._engine.expression import Loop, Scalar, Step, Trace
from weftcl.tensor._engine.layout import broadcast_strides, merge_axes
from weftcl.tensor._engine.view import View
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._runtime.program import Argument, Grid, Launcher, build, covering
from weftcl.tensor._runtime.runtime import Runtime

_MOST_PLANS = 4096

# Moving elements needs only their size, so a few kernels serve all the dtypes.
_TYPE_OF_SIZE = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "ulong2"}
_MOVES = {
    "fill": "p0[i0] = s0;",
    "copy": "p1[i1] = p0[i0];",
    "gather": "p2[i2] = p1[i1 + p0[i0]];",
    "scatter": "if (p0[i0] != LONG_MIN) p2[i2 + p0[i0]] = p1[i1];",
}


def compute(trace: Trace, kept: tuple[int, ...], outputs: list[View]) -> None:
    """Write the values of the steps `kept`, and then that of the last step, to `outputs`."""
    _for_each(_storing, (tuple(trace.steps), kept), trace.views + outputs, trace.scalars)


def compute_on_views(loop: Loop, views: list[View]) -> None:
    """One operation on views, written to the last: the commonest case needs no trace."""
    _for_each(_applying, (loop,), views)


def fill(target: View, scalar: Scalar) -> None:
    size = target.dtype.itemsize
    if not target.is_dense or (target.memory.is_borrowed and size > 8):
        _for_each(_moving, ("fill", size), [target], [scalar.data])
    elif target.size:
        target.memory.fill(target.offset * size, target.size * size, scalar.data)


def copy(target: View, source: View) -> None:
    """Copy elements of the same dtype between views that do not overlap."""
    size = target.dtype.itemsize
    if not (source.shape == target.shape and source.is_dense and target.is_dense):
        _for_each(_moving, ("copy", size), [source, target])
    elif target.size:
        start, source_start = target.offset * size, source.offset * size
        target.memory.copy_from(start, source.memory, source_start, target.size * size)


def gather(target: View, source: View, shifts: View) -> None:
    """Copy, reading each element `shifts` further on. The caller has checked the shifts."""
    _for_each(_moving, ("gather", target.dtype.itemsize), [shifts, source, target])


def scatter(target: View, source: View, shifts: View) -> None:
    """Copy, writing each element `shifts` further on. The lowest int64 skips the element."""
    _for_each(_moving, ("scatter", target.dtype.itemsize), [shifts, source, target])


def remember(runtime: Runtime, key: Any, plan: Any) -> None:
    if len(runtime.plans) >= _MOST_PLANS:
        runtime.plans.clear()
    runtime.plans[key] = plan


def _storing(steps: Sequence[Step], kept: Sequence[int]) -> Body:
    body = computing(steps)
    for position in (*kept, len(steps) - 1):
        operand = len(body.pointers)
        body.pointers.append(C_TYPES[steps[position][0].dtype])
        body.statements.append(f"p{operand}[i{operand}] = v{position};")
    return body


def _applying(loop: Loop) -> Body:
    loads = [("view", dtype) for dtype in loop.sources]
    return _storing([*loads, (loop, *range(len(loads)))], ())


def _moving(move: str, itemsize: int) -> Body:
    element = _TYPE_OF_SIZE[itemsize]
    if move == "fill":
        return Body(move, [element], [element], [_MOVES[move]])
    shifts = [] if move == "copy" else ["const long"]
    return Body(move, [*shifts, f"const {element}", element], [], [_MOVES[move]])


def _for_each(
    describe: Callable[..., Body],
    description: tuple[Any, ...],
    views: list[View],
    scalars: Sequence[bytes] = (),
) -> None:
    """Run `describe(*description)` over the last view's shape, to which the others broadcast."""
    if 0 in views[-1].shape:
        return
    runtime = views[-1].memory.runtime
    key = description
    for view in views:
        key += (view.shape, view.strides)
    plan = runtime.plans.get(key)
    if plan is None:
        plan = _plan(runtime, describe(*description), views)
        remember(runtime, key, plan)
    launch, grid, geometry = plan
    launch(grid, operand_arguments(views, scalars) + geometry)


def _plan(runtime: Runtime, body: Body, views: list[View]) -> tuple[Launcher, Grid, list[Argument]]:
    target = views[-1]
    # Walk in the order of the target's memory, so that neighbouring work-items write neighbours.
    order = sorted(range(len(target.shape)), key=lambda axis: -abs(target.strides[axis]))
    strides = [broadcast_strides(view.shape, view.strides, target.shape) for view in views]
    axes = merge_axes(
        tuple(target.shape[axis] for axis in order),
        [tuple(each[axis] for axis in order) for each in strides],
    ) or [(1, (1,) * len(views))]

    coordinates = [Coordinate(runtime, "x", axes[-1:], len(views), innermost=True)]
    if len(axes) > 1:
        coordinates.append(Coordinate(runtime, "y", axes[-2:-1], len(views)))
        coordinates.append(Coordinate(runtime, "z", axes[:-2], len(views)))
    parameters = body.parameters + [name for each in coordinates for name in each.parameters]
    source = kernel_source(
        "each",
        preamble=body.preamble,
        parameters=", ".join(parameters),
        inside="x < x_size && y < y_size" if len(axes) > 1 else "x < x_size",
        setup=coordinates[-1].setup,
        positions=positions(coordinates),
        code=body.code,
    )
    grid = covering(runtime, *(each.size for each in coordinates))
    geometry = [argument for each in coordinates for argument in each.arguments]
    return build(runtime, source, body.label)["each"], grid, geometry

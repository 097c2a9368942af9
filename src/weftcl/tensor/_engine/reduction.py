"""Reducing an expression along axes: by a kernel, or by NumPy where that is best."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np

from weftcl.tensor._dtypes import DType, int64, real_dtype, uint8
from weftcl.tensor._engine import reduction_kernel
from weftcl.tensor._engine.accumulators import MERGES, accumulator
from weftcl.tensor._engine.body import dtype_of, label_of
from weftcl.tensor._engine.elementwise import Layout, interpreter_for, layouts_of
from weftcl.tensor._engine.evaluation import consume, materialize
from weftcl.tensor._engine.expression import (
    RESERVED_WORDS,
    Node,
    Scalar,
    Step,
    Trace,
    Value,
    node_of,
)
from weftcl.tensor._engine.interpreter import Interpreter, as_profiled, work_of
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._engine.rewriting import rewritten
from weftcl.tensor._engine.summation import Order, partial_sums
from weftcl.tensor._engine.tiers import Tiered
from weftcl.tensor._layout import Shape, dense_strides
from weftcl.tensor._runtime.activity import LOGS
from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.launch import Launch
from weftcl.tensor._runtime.program import Program
from weftcl.tensor._runtime.runtime import Command, Runtime
from weftcl.tensor._runtime.view import View

_SMALL_JOB = 1 << 16  # elements
_BRIEF_WORK = 1 << 17  # for which interpreting costs less than a kernel and a temporary array
_MOST_STORED = 1 << 23  # elements of an expression that is interpreted, and so stored
_LONG_ROW = 128
_SHORT_AXIS = 8
_LOGICAL_MERGES = MERGES | {"min": "logical_and", "max": "logical_or"}  # which have identities


def reduce(runtime: Runtime, reduction: str, value: Value, axes: Shape, divisor: float = 1) -> View:
    """A new dense view, with size 1 along `axes`. Call with LOCK held."""
    shape, dtype = value.shape, value.dtype
    kept = tuple([1 if axis in axes else size for axis, size in enumerate(shape)])
    result = View.empty(runtime, int64 if reduction.startswith("arg") else dtype, kept)
    if 0 in kept:
        return result
    trace = consume(runtime, value, shape)
    command = _planned(runtime, reduction, shape, axes, trace)
    if command is None:
        trace = Trace(materialize(runtime, value))
        command = _planned(runtime, reduction, shape, axes, trace)
    assert command is not None
    runtime.submit(command, [*trace.views, result], [*trace.scalars, result.dtype.type(divisor)])
    return result


def unrolled(
    runtime: Runtime, reduction: str, value: Value, axes: Shape, keepdims: bool
) -> Node | None:
    """A large expression's reduction along one short axis, as an expression that can fuse on.

    It adds in the order that a kernel would. Call with LOCK held.
    """
    if type(value) is not Node or len(axes) != 1 or reduction not in ("sum", "max", "min"):
        return None
    (axis,), whole = axes, value.shape
    room = (runtime.argument_words - RESERVED_WORDS) * 2 // 3
    if not 2 <= whole[axis] <= _SHORT_AXIS or prod(whole) <= _SMALL_JOB:
        return None
    if whole[axis] * (Trace(value).cost + 1) > room:
        return None
    consume(runtime, value, whole)
    kept = [each for each in range(len(whole)) if each != axis or keepdims]
    shape = tuple(1 if each == axis else whole[each] for each in kept)

    def term(index: int) -> Value:
        return rewritten(
            value,
            shape,
            lambda view: view.broadcast(whole).narrowed(axis, index, 1).permuted(kept),
            runs=0,
        )

    merge = OPERATIONS[MERGES[reduction]].loop(runtime.has_double, *[value.dtype.type] * 2)
    terms: list[Value] = [Scalar(value.dtype, 0)] if reduction == "sum" else []
    terms += map(term, range(whole[axis]))
    total = node_of(merge, terms[:2], shape)
    for other in terms[2:]:
        total = node_of(merge, [total, other], shape)
    total.cost = Trace(total).cost
    return total


def _planned(
    runtime: Runtime, reduction: str, shape: Shape, axes: Shape, trace: Trace
) -> Command | None:
    """None if the operand must be stored first."""
    steps = as_profiled(runtime, trace.steps, prod(shape)) if LOGS else tuple(trace.steps)
    key: tuple[Any, ...] = (reduction, shape, axes, steps)
    for view in trace.views:
        key += (view.shape, view.strides)
    if key in runtime.plans:
        return runtime.plans[key]  # type: ignore[no-any-return]
    layouts, dtype = layouts_of(trace.views), dtype_of(steps[-1])
    label = f"{label_of(steps)} {reduction}".strip()
    work = work_of(runtime, steps, trace.views, prod(shape))
    if trace.nodes and prod(shape) > _MOST_STORED:
        work = None
    interpreter = interpreter_for(runtime, steps) if work else Interpreter(steps, {})
    on_host = _NumPyReduction(label, reduction, shape, axes, interpreter)

    def tiered(interpret: Any, generate: Any) -> Command:
        assert work is not None
        facts = runtime, label, (reduction, steps), work
        return Tiered(*facts, interpret, generate, interpreter.helpers)

    def summing(first: Launch, order: Order) -> Command:
        interpret = partial(_sum_in_order, interpreter, shape, order)
        return tiered(interpret, lambda: (first, [first.program]))

    generate = partial(_kernels, runtime, reduction, shape, axes, steps, layouts)
    command: Command | None
    if _belongs_to_numpy(runtime, reduction, dtype, shape, axes, trace):
        is_brief = work is not None and work <= _BRIEF_WORK and not interpreter.helpers
        command = on_host if is_brief or not trace.nodes else None
    elif work is not None and not _is_rounded(reduction, dtype):
        command = tiered(on_host.interpret, generate)
    else:
        command, _ = generate(adapt=summing if work and dtype.kind == "f" else None)
    runtime.remember(key, command)
    return command


def _sum_in_order(
    interpreter: Interpreter,
    shape: Shape,
    order: Order,
    views: Sequence[View],
    scalars: Sequence[Any],
) -> None:
    values, _memory = interpreter.whole(shape, views, scalars)
    out = views[-1].array()
    np.divide(partial_sums(values, order).reshape(out.shape), scalars[-1], out)


def _is_rounded(reduction: str, dtype: DType) -> bool:
    """Whether the result depends on the order, which must then follow from the shapes alone."""
    return reduction in ("sum", "prod") and dtype.kind in "fc"


def _belongs_to_numpy(
    runtime: Runtime, reduction: str, dtype: DType, shape: Shape, axes: Shape, trace: Trace
) -> bool:
    if not runtime.interprets:
        return False
    if _is_rounded(reduction, dtype):
        return reduction == "prod" or prod(shape) <= _SMALL_JOB
    # NumPy finds an index along a dense row at the speed of memory.
    is_stored = not trace.nodes and len(trace.views) == 1 and trace.views[0].is_dense
    is_along_rows = len(shape) - 1 in axes and prod(shape[axis] for axis in axes) >= _LONG_ROW
    return reduction.startswith("arg") and is_stored and is_along_rows


class _NumPyReduction(Command):
    def __init__(
        self, label: str, reduction: str, shape: Shape, axes: Shape, interpreter: Interpreter
    ) -> None:
        self.label = label
        self._reduction, self._shape, self._axes = reduction, shape, axes
        self._interpreter = interpreter

    def run(self, views: Sequence[View], scalars: Sequence[Any]) -> None:
        views[-1].memory.runtime.finish()
        quietly(self.interpret, views, scalars)

    def interpret(self, views: Sequence[View], scalars: Sequence[Any]) -> None:
        values, _memory = self._interpreter.whole(self._shape, views, scalars)
        result = by_numpy(self._reduction, values, self._axes, True, scalars[-1].real)
        views[-1].array()[...] = result


def by_numpy(reduction: str, values: Any, axes: Shape, keepdims: bool, divisor: float) -> Any:
    if reduction not in MERGES:
        axis = axes[0] if len(axes) == 1 else None
        return getattr(values, reduction)(axis, keepdims=keepdims)
    dtype = values.dtype
    if dtype.kind in "fc":  # NumPy's order follows the layout
        values = np.asarray(values, order="C")
    merge = getattr(np, (_LOGICAL_MERGES if dtype.kind == "b" else MERGES)[reduction])
    result = merge.reduce(values, axes, dtype, None, keepdims)
    return result if divisor == 1 else result / real_dtype(dtype).type(divisor)


class _TwoPasses(Command):
    """A kernel that leaves a partial result for each chunk of the range, and their merging."""

    def __init__(self, first: Command, second: Command, dtype: DType, shape: Shape) -> None:
        self.label = first.label
        self._first, self._second, self._dtype, self._shape = first, second, dtype, shape

    def is_ready(self) -> bool:
        return all([self._first.is_ready(), self._second.is_ready()])

    def wait_until_ready(self) -> None:
        self._first.wait_until_ready()
        self._second.wait_until_ready()

    def dedicated(self, changing: Sequence[int]) -> Command:
        first, second = self._first.dedicated([*changing, -1]), self._second.dedicated([0, 1])
        return _TwoPasses(first, second, self._dtype, self._shape)

    def run(self, views: Sequence[View], scalars: Sequence[Any]) -> Any:
        first, second = self._operands(views, scalars)
        event = self._first.run(*first)
        self._second.run(*second)
        return event

    def rehearse(self, views: Sequence[View], scalars: Sequence[Any]) -> Any:
        first, second = self._operands(views, scalars)
        event = self._first.rehearse(*first)
        return self._second.rehearse(*second) if isinstance(self._second, Launch) else event

    def _operands(self, views: Sequence[View], scalars: Sequence[Any]) -> tuple[Any, Any]:
        result = views[-1]
        partials = View.empty(result.memory.runtime, self._dtype, self._shape)
        first = [*views[:-1], partials], [*scalars[:-1], result.dtype.type(1)]
        return first, ((partials, result.restrided((1, result.size), (0, 1))), scalars[-1:])


def _kernels(
    runtime: Runtime,
    reduction: str,
    shape: Shape,
    axes: Shape,
    steps: Sequence[Step],
    layouts: Sequence[Layout],
    *,
    is_last: bool = False,
    adapt: Callable[[Launch, Order], Command] | None = None,
) -> tuple[Command, list[Program]]:
    """`adapt` gives the command that takes the first launch's place."""
    launch, order = reduction_kernel.plan(
        runtime, reduction, shape, axes, steps, layouts, is_whole=is_last
    )
    first, chunks = adapt(launch, order) if adapt else launch, order.chunks
    if chunks == 1:
        return first, [launch.program]
    dtype = dtype_of(steps[-1])
    outputs = prod(size for axis, size in enumerate(shape) if axis not in axes)
    second: Command
    programs: list[Program] = []
    if size := accumulator(reduction, dtype).struct_bytes:
        combine: Launch = reduction_kernel.combination(runtime, reduction, dtype, outputs, chunks)
        passes = _TwoPasses(first, combine, uint8, (chunks * outputs * size,))
        return passes, [launch.program, combine.program]
    table, loads = (chunks, outputs), [("view", dtype)]
    if runtime.interprets and (chunks * outputs <= _SMALL_JOB or outputs >= _LONG_ROW):
        second = _NumPyReduction("", reduction, table, (0,), Interpreter(loads, {}))
    else:
        stored = [Layout(table, dense_strides(table))]
        second, programs = _kernels(runtime, reduction, table, (0,), loads, stored, is_last=True)
    return _TwoPasses(first, second, dtype, table), [launch.program, *programs]

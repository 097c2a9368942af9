"""When pending work runs.

An element-wise operation only records an expression. Its result must still be what running it
at once would give, so an expression runs before anything writes to memory that it reads, and
does not wait at all if NumPy shares that memory.
"""

import weakref
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from weftcl.tensor._dtypes import DType
from weftcl.tensor._engine import elementwise
from weftcl.tensor._engine.expression import (
    OPERATION_COST,
    SCALAR_COST,
    VIEW_COST,
    Cell,
    Loop,
    Node,
    Scalar,
    Trace,
    Value,
)
from weftcl.tensor._engine.layout import broadcast_shapes, broadcasts_to, may_repeat_elements
from weftcl.tensor._engine.loops import Operation, conversion
from weftcl.tensor._engine.view import View
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.runtime import LOCK, Runtime

MOST_PENDING = 256
_RESERVED_WORDS = 24  # of a kernel's arguments, for its result and its sizes
_EXPOSED = 1 << 30  # a bit beside those of Memory.bit

AnyCell = TypeVar("AnyCell", bound=Cell)


def defer(kind: type[AnyCell], operation: Operation | Loop, operands: Sequence[Any]) -> AnyCell:
    """A new tensor that holds `operation` on tensors and numbers."""
    with LOCK:
        runtime, node = express(operation, operands)
        cell = object.__new__(kind)
        cell._runtime = runtime
        cell._value = node
        if node.bits >= _EXPOSED:
            evaluate(cell)
            return cell
        node.owner = weakref.ref(cell)
        runtime.pending.append(node.owner)
        if len(runtime.pending) >= MOST_PENDING:
            for oldest in _waiting(runtime)[: -MOST_PENDING // 2]:
                evaluate(oldest)
        return cell


def express(operation: Operation | Loop, operands: Sequence[Any]) -> tuple[Runtime, Node]:
    """Check the operands, and make the node. Every operation comes through here: keep it lean."""
    runtime: Any = None
    shape: Any = None
    values: list[Any] = []
    types: tuple[Any, ...] = ()
    cost, bits, has_numbers = OPERATION_COST, 0, False
    for operand in operands:
        if not isinstance(operand, Cell):
            has_numbers = True
            values.append(operand)
            types += (type(operand),)
            continue
        value = operand._value
        if isinstance(value, View):
            memory = value.memory
            cost += VIEW_COST
            bits |= memory.bit | _EXPOSED if memory.exposures else memory.bit
            if memory.has_shrunk:
                value.check_bounds()
        else:
            cost += value.cost
            bits |= value.bits
        if runtime is None:
            runtime, shape = operand._runtime, value.shape
        else:
            if operand._runtime is not runtime:
                common_runtime(*(each for each in operands if isinstance(each, Cell)))
            if value.shape != shape:
                shape = broadcast_shapes(shape, value.shape)
        values.append(value)
        types += (value.dtype.type,)

    if isinstance(operation, Operation):
        loop = operation.loops[runtime.has_double].get(types)
        loop = loop or operation.loop(runtime.has_double, *types)
    else:
        loop = operation
    if has_numbers:
        for index, operand in enumerate(operands):
            if not isinstance(operand, Cell):
                values[index] = Scalar(loop.sources[index], operand)
                cost += SCALAR_COST
    node = Node(loop, values, shape, cost, bits)
    if cost > runtime.argument_words - _RESERVED_WORDS:
        node.cost = Trace(node).cost
        if node.cost > runtime.argument_words - _RESERVED_WORDS:
            cells = [each for each in operands if isinstance(each, Cell)]
            evaluate(max(cells, key=lambda cell: getattr(cell._value, "cost", 0)))
            return express(operation, operands)
    return runtime, node


def common_runtime(*cells: Cell) -> Runtime:
    runtime = cells[0]._runtime
    for cell in cells:
        if cell._runtime is not runtime:
            raise ValueError(
                f"the operands are on different devices, {runtime.device} and "
                f"{cell._runtime.device}: move one with to_device()"
            )
    return runtime


def evaluate(cell: Cell) -> View:
    """The tensor's elements, which the device may still be computing."""
    with LOCK:
        value = cell._value
        if isinstance(value, View):
            if value.memory.has_shrunk:
                value.check_bounds()
            return value
        result = View.empty(cell._runtime, value.dtype, value.shape)
        views: list[Any] = [*value.operands, result]
        for view in views:
            if type(view) is not View:
                _compute_with_companions(cell._runtime, Trace(value), result)
                break
        else:
            elementwise.compute_on_views(value.loop, views)
        cell._value = result
        return result


def _compute_with_companions(runtime: Runtime, trace: Trace, result: View) -> None:
    """Also keep the intermediate values that the user still holds.

    Otherwise `v = 0.9 * v + g` in a loop would grow a longer expression, and so a new kernel,
    in every round.
    """
    room = (runtime.argument_words - _RESERVED_WORDS - trace.cost) // VIEW_COST
    companions: list[Cell] = []
    others: list[Cell] = []
    kept, outputs = [], []
    for node in trace.nodes[:-1]:
        owner = node.owner() if node.owner else None
        if owner is None or owner._value is not node or node.has_run:
            continue
        if node.shape == result.shape and len(companions) < room:
            companions.append(owner)
            kept.append(trace.positions[node])
            outputs.append(View.empty(runtime, node.dtype, node.shape))
        else:
            others.append(owner)
    elementwise.compute(trace, tuple(kept), [*outputs, result])
    for owner, output in zip(companions, outputs, strict=True):
        owner._value = output
    for owner in reversed(others):
        evaluate(owner)


def consume(cell: Cell) -> View | Node:
    """The tensor's value, for a kernel that will compute it without keeping it.

    If a part of it has been through that before, it is evidently in repeated use: it is stored.
    """
    value = cell._value
    if isinstance(value, Node):
        nodes = Trace(value).nodes
        if not any(node.has_run for node in nodes):
            for node in nodes:
                node.has_run = True
            return value
    return evaluate(cell)


def converted(value: View | Node, dtype: DType) -> View | Node:
    if value.dtype == dtype:
        return value
    cost, bits = (value.cost, value.bits) if isinstance(value, Node) else (VIEW_COST, 0)
    return Node(conversion(value.dtype, dtype), [value], value.shape, cost, bits)


def update(out: Cell, operation: Operation | Loop, operands: Sequence[Any]) -> None:
    """Put `operation` on tensors and numbers in `out`."""
    with LOCK:
        cells = [each for each in operands if isinstance(each, Cell)]
        common_runtime(out, *cells)
        if isinstance(out._value, View):
            prepare_to_write(evaluate(out))
            for cell in cells:
                consume(cell)
        _, node = express(operation, operands)
        shape, dtype = out._value.shape, out._value.dtype
        if node.shape != shape and not broadcasts_to(node.shape, shape):
            raise ValueError(f"a result of shape {node.shape} does not fit one of shape {shape}")
        if node.dtype != dtype and not np.can_cast(node.dtype, dtype, "same_kind"):
            raise TypeError(
                f"cannot cast the result of {node.loop.name} from {node.dtype} to {dtype}"
            )
        if isinstance(out._value, Node) and node.shape == shape and node.bits < _EXPOSED:
            # It has no memory yet, so no view can tell that the chain simply goes on.
            out._value = result = converted(node, dtype)
            assert isinstance(result, Node)
            result.owner = weakref.ref(out)
        else:
            store(evaluate(out), node)


def prepare_to_write(target: View) -> None:
    """Call with LOCK held, before taking the values of the tensors that will be written."""
    if not target.memory.is_writable:
        raise ValueError("assignment destination is read-only")
    if may_repeat_elements(target.shape, target.strides):
        raise ValueError(
            f"assignment destination is read-only: with shape {target.shape} and strides "
            f"{target.strides}, its elements may share memory"
        )
    evaluate_readers(target.memory)


def evaluate_readers(memory: Memory) -> None:
    for cell in reversed(_waiting(memory.runtime)):
        node = cell._value
        may_read = isinstance(node, Node) and node.bits & memory.bit
        if may_read and any(view.memory is memory for view in Trace(node).views):
            evaluate(cell)


def evaluate_all(runtime: Runtime) -> None:
    with LOCK:
        # The newest first, since it takes its intermediate values along.
        for reference in reversed(runtime.pending):
            cell = reference()
            if cell is not None and isinstance(cell._value, Node):
                evaluate(cell)
        runtime.pending.clear()


def store(target: View, value: Value) -> None:
    """Write `value`, which broadcasts to `target`, as if all of it were read first."""
    if isinstance(value, Scalar):
        elementwise.fill(target, value)
        return
    value = converted(value, target.dtype)
    if isinstance(value, View) and value.coincides_with(target):
        return
    trace = Trace(value)
    if any(view.may_overlap(target) and not view.coincides_with(target) for view in trace.views):
        staged = View.empty(target.memory.runtime, target.dtype, value.shape)
        store(staged, value)
        elementwise.copy(target, staged)
    elif isinstance(value, View):
        elementwise.copy(target, value)
    else:
        elementwise.compute(trace, (), [target])


def _waiting(runtime: Runtime) -> list[Cell]:
    """The tensors that are alive and hold expressions, oldest first. It forgets the others."""
    cells = [reference() for reference in runtime.pending]
    waiting = [cell for cell in cells if cell is not None and isinstance(cell._value, Node)]
    runtime.pending[:] = map(weakref.ref, waiting)
    return waiting

"""Recording element-wise operations. Each checks its operands at once, and computes nothing."""

from collections.abc import Sequence
from typing import Any, TypeVar

from weftcl.tensor._dtypes import DType
from weftcl.tensor._engine import pending, rewriting
from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._engine.expression import (
    OPERATION_COST,
    RESERVED_WORDS,
    SCALAR_COST,
    VIEW_COST,
    Cell,
    Loop,
    Node,
    Scalar,
    Selection,
    Trace,
    Value,
    Window,
    cost_of,
    memories_read,
    node_of,
    settled,
)
from weftcl.tensor._engine.loops import Operation, conversion
from weftcl.tensor._engine.variable import Variable
from weftcl.tensor._layout import Shape, broadcast_shapes, dense_strides
from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.runtime import LOCK, Runtime
from weftcl.tensor._runtime.view import View

AnyCell = TypeVar("AnyCell", bound=Cell)

_MOST_JOINED = 4  # parts: each adds a branch to every kernel that reads the join


def defer(kind: type[AnyCell], operation: Operation | Loop, operands: Sequence[Any]) -> AnyCell:
    """A new tensor that holds `operation` on tensors and numbers."""
    cell = object.__new__(kind)
    with LOCK:
        cell._runtime, value = express(operation, operands)
        cell._is_scalar = not (isinstance(value, Selection) or value.shape)
        hold(cell, value)
    return cell


def hold(cell: Cell, value: Value | Selection) -> None:
    """Give a tensor its value. One that reads memory shared with NumPy cannot wait."""
    cell._value = value
    if type(value) is Scalar or type(value) is View:
        return
    if cell._runtime.exposures and any(memory.exposures for memory in memories_read(value)):
        evaluate(cell)
    else:
        pending.register(cell)


def express(
    operation: Operation | Loop, operands: Sequence[Any], *, selects: bool = True
) -> tuple[Runtime, Node | Scalar | Selection]:
    """Check the operands, and make the value. Every operation comes through here: keep it lean."""
    runtime: Any = None
    shape: Any = None
    values: list[Any] = []
    types: tuple[Any, ...] = ()
    cost, numbers, known, mask = OPERATION_COST, 0, 0, None
    for operand in operands:
        if not isinstance(operand, Cell):
            numbers += 1
            values.append(operand)
            types += (operand.__class__,)
            continue
        value = operand._value
        if type(value) is Node and value.result is None:
            cost += value.cost
        else:
            if type(value) is not View:
                if type(value) is Selection and selects and (mask or _share_a_mask(operands)):
                    mask, value = value.mask, value.whole
                else:
                    value = value_of(operand)
                    known += type(value) is Scalar
            if type(value) is View:
                cost += VIEW_COST
                value.memory.may_have_readers = True
                if value.memory.has_shrunk:
                    value.check_bounds()
            else:
                cost += cost_of(value)
        if runtime is None:
            runtime, shape = operand._runtime, value.shape
        else:
            if operand._runtime is not runtime:
                common_runtime(*(each for each in operands if isinstance(each, Cell)))
            if value.shape != shape:
                shape = broadcast_shapes(shape, value.shape)
        values.append(value)
        types += (value.dtype.type,)

    if type(operation) is Operation:
        loop = operation.loops[runtime.has_double].get(types)
        loop = loop or operation.loop(runtime.has_double, *types)
    else:
        loop = operation  # type: ignore[assignment]
    assert loop is not None
    if numbers:
        cost += numbers * SCALAR_COST
        for index, operand in enumerate(operands):
            if type(operand) is Variable:
                values[index] = operand.as_scalar(loop.sources[index])
            elif not isinstance(operand, Cell):
                values[index] = Scalar(loop.sources[index], operand)
    if known and known + numbers == len(values) and loop.host and runtime.recorder is None:
        return runtime, Scalar(loop.dtype, quietly(loop.host, *[each.number for each in values]))
    node = Node(loop, values, shape, cost)
    if cost > runtime.argument_words - RESERVED_WORDS and _is_too_large(runtime, node):
        cells = [each for each in operands if isinstance(each, Cell)]
        evaluate(max(cells, key=_cost))
        return express(operation, operands, selects=selects)
    return runtime, node if mask is None else Selection(mask, node)


def value_of(cell: Cell) -> Value:
    """The tensor's value as an operand, with a known shape."""
    value = cell._value
    if type(value) is Selection or type(value) is View:
        return evaluate(cell)
    if type(value) is Scalar:
        return value
    value = cell._value = settled(value)
    return evaluate(cell) if type(value) is View else value


def layout_of(cell: Cell) -> View | Window:
    """Where the tensor's elements are, or will be. Views are made from this without computing."""
    if type(cell._value) is View:
        return evaluate(cell)
    with LOCK:
        value = value_of(cell)
        if type(value) is Node:
            value.has_windows = True
            return Window(value, value.dtype, value.shape, dense_strides(value.shape), 0)
        return value if type(value) is Window else evaluate(cell)


def copy_of(value: Value, shape: Shape) -> Node:
    return node_of(conversion(value.dtype, value.dtype), [value], shape)


def join(
    runtime: Runtime, cells: Sequence[Cell], dtype: DType, axis: int, *, is_new_axis: bool
) -> Node | None:
    """A few tensors side by side, as an expression. None if they are better copied one by one."""
    if not 2 <= len(cells) <= _MOST_JOINED:
        return None
    parts = [rewriting.converted(value_of(cell), dtype) for cell in cells]
    # A join cannot be cut, so it leaves room for what will be done with it.
    room = (runtime.argument_words - RESERVED_WORDS) // 2
    if sum(map(cost_of, parts)) > room and sum(Trace(part).cost for part in parts) > room:
        return None
    if any(0 in part.shape for part in parts):
        return None
    return rewriting.joined(runtime, parts, axis, is_new_axis=is_new_axis)


def common_runtime(*cells: Cell) -> Runtime:
    runtime = cells[0]._runtime
    for cell in cells:
        if cell._runtime is not runtime:
            raise ValueError(
                f"the operands are on different devices, {runtime.device} and "
                f"{cell._runtime.device}: move one with to_device()"
            )
    return runtime


def _share_a_mask(operands: Sequence[Any]) -> bool:
    """Whether each operand is one number, or was selected by the same mask as the others."""
    values = [each._value for each in operands if isinstance(each, Cell)]
    mask = next(each.mask for each in values if type(each) is Selection)
    return all(
        each.mask.coincides_with(mask) if type(each) is Selection else not each.shape
        for each in values
    )


def _is_too_large(runtime: Runtime, node: Node) -> bool:
    node.cost = Trace(node).cost
    return node.cost > runtime.argument_words - RESERVED_WORDS


def _cost(cell: Cell) -> int:
    value = cell._value
    return cost_of(value.whole if type(value) is Selection else settled(value))

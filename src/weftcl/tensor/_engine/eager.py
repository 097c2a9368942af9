"""Small tensors in the host's memory, which NumPy computes at once.

Recording an operation and planning its kernel cost as much as tens of thousands of elements. So a
tensor may keep a NumPy array over its elements. The array is current while the tensor's epoch is
the runtime's, which ends whenever a command is submitted or memory moves.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._engine.expression import SMALL as SMALL
from weftcl.tensor._engine.expression import Anchor, Cell, Scalar, Selection
from weftcl.tensor._engine.loops import Operation
from weftcl.tensor._layout import broadcast_shapes, may_repeat_elements
from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._runtime.view import View


def array_of(cell: Cell) -> Any:
    """The elements as an array or a NumPy number, waiting if need be. None unless work is eager."""
    runtime = cell._runtime
    if cell._epoch is runtime.epoch:
        return cell._array
    with LOCK:
        if not runtime.is_eager:
            return None
        if cell._array is None or _has_moved(cell._anchor):
            _attach(cell)
        if (runtime.queued or runtime.backlog) and cell._anchor and cell._anchor.memory:
            runtime.wait()
        cell._epoch = runtime.epoch
        return cell._array


def array_at_hand(cell: Cell) -> Any:
    """Like `array_of`, but None rather than compute or wait."""
    runtime, held = cell._runtime, cell._held
    if runtime.queued or runtime.backlog or not (held is None or type(held) is View):
        return None
    return array_of(cell)


def small_array(cell: Cell) -> Any:
    """Like `array_of`, but None for a large tensor."""
    if cell._epoch is cell._runtime.epoch:
        return cell._array if cell._array.size <= SMALL else None
    shape = _known_shape(cell)
    return None if shape is None or prod(shape) > SMALL else array_of(cell)


def small_arrays(cells: Sequence[Cell]) -> list[Any] | None:
    """For tensors that are all small, and on one device."""
    runtime = cells[0]._runtime
    arrays = [cell._array for cell in cells if cell._epoch is runtime.epoch]
    if len(arrays) == len(cells):
        for array in arrays:
            if array.size > SMALL:
                return None
        return arrays
    for cell in cells:
        shape = _known_shape(cell)
        if cell._runtime is not runtime or shape is None or prod(shape) > SMALL:
            return None
    arrays = [array_of(cell) for cell in cells]
    return None if arrays[0] is None or arrays[-1] is None else arrays


def is_free_to_write(cell: Cell) -> bool:
    """Whether nothing else awaits the present values of a current array. Call with LOCK held."""
    if cell._anchor is None:
        return type(cell._array) is np.ndarray
    memory = cell._anchor.memory
    return memory is None or not (memory.may_have_readers or memory.snapshot)


def computed(operation: Operation, operands: Sequence[Any]) -> tuple[Cell, Any] | None:
    """One of the tensors, and a new array or number. None if the operation must be recorded."""
    first: Any = None
    shape: Any = None
    types: tuple[type, ...] = ()
    for operand in operands:
        if not isinstance(operand, Cell):
            types += (operand.__class__,)
            continue
        known = operand._held if operand._array is None else operand._array
        if type(known) is Selection:
            return None
        if first is None:
            if not operand._runtime.is_eager:
                return None
            first, shape = operand, known.shape
        elif operand._runtime is not first._runtime:
            return None
        elif known.shape != shape:
            shape = broadcast_shapes(shape, known.shape)
        types += (known.dtype.type,)
    if operation.eager is None or not 0 < prod(shape) <= SMALL:
        return None
    loop = operation.loops[True].get(types) or operation.loop(True, *types)
    values = []
    for operand, dtype in zip(operands, loop.sources, strict=True):
        value = array_of(operand) if isinstance(operand, Cell) else dtype.type(operand)
        if value is None:
            return None
        values.append(value)
    result = quietly(operation.eager, *values)
    if result.dtype is not loop.dtype or result.base is not None or result is values[0]:
        result = quietly(result.astype, loop.dtype)
    return first, result if shape else result[()]


def _known_shape(cell: Cell) -> Any:
    known = cell._held if cell._array is None else cell._array
    return None if type(known) is Selection else known.shape


def _has_moved(anchor: Any) -> bool:
    memory = anchor and anchor.memory
    return memory is not None and (memory.block is not anchor.block or memory.has_shrunk)


def _attach(cell: Cell) -> None:
    if type(cell._value) is Scalar:
        cell._array = cell._value.number
        return
    view = evaluate(cell)
    array = view.array()
    if may_repeat_elements(view.shape, view.strides) or not view.memory.is_writable:
        array.flags.writeable = False
    cell._array, cell._anchor = array, Anchor(None, view.memory)

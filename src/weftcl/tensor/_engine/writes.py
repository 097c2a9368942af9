"""Writing to tensors, as if every operand were read first. Call these with LOCK held."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from weftcl.tensor._engine import elementwise, fusion, pending
from weftcl.tensor._engine.evaluation import consume, evaluate
from weftcl.tensor._engine.expression import (
    Cell,
    Loop,
    Node,
    Position,
    Scalar,
    Selection,
    Value,
    memories_read,
    node_of,
    settled,
)
from weftcl.tensor._engine.loops import Operation, choice
from weftcl.tensor._engine.rewriting import converted
from weftcl.tensor._layout import broadcasts_to, may_repeat_elements
from weftcl.tensor._runtime.view import View


def prepare_to_write(target: View, spared: Cell | None = None) -> None:
    """Check the target, and run the pending work that reads its memory, except `spared`."""
    memory = target.memory
    if not memory.is_writable:
        raise ValueError("assignment destination is read-only")
    if may_repeat_elements(target.shape, target.strides):
        raise ValueError(
            f"assignment destination is read-only: with shape {target.shape} and strides "
            f"{target.strides}, its elements may share memory"
        )
    pending.evaluate_readers(memory, spared)
    if memory.snapshot is not None:
        memory.leave_snapshot()
    if memory.runtime.recorder is not None:
        memory.runtime.recorder.will_write(target)


def update(out: Cell, operation: Operation | Loop, operands: Sequence[Any]) -> None:
    """Put `operation` on tensors and numbers in `out`."""
    selects = type(out._value) is Selection and any(each is out for each in operands)
    runtime, value = fusion.express(operation, operands, selects=selects)
    if runtime is not out._runtime:
        fusion.common_runtime(out, *(each for each in operands if isinstance(each, Cell)))
    dtype = out._value.dtype
    if value.dtype != dtype and not np.can_cast(value.dtype, dtype, "same_kind"):
        raise TypeError(f"cannot cast the result of {operation.name} from {value.dtype} to {dtype}")
    if isinstance(value, Selection):
        fusion.hold(out, Selection(value.mask, converted(value.whole, dtype)))  # type: ignore[arg-type]
        return
    old = fusion.value_of(out)
    if value.shape != old.shape and not broadcasts_to(value.shape, old.shape):
        raise ValueError(f"a result of shape {value.shape} does not fit one of shape {old.shape}")
    is_unseen = type(old) is Scalar or (type(old) is Node and not old.has_windows)
    is_users = type(value) is Node and value.loop.is_users
    if is_unseen and value.shape == old.shape and not is_users:
        # It has no memory yet, so no view can tell that the chain simply goes on.
        fusion.hold(out, converted(value, dtype))
    else:
        target = evaluate(out)
        prepare_to_write(target)
        store(target, value)


def assign(target: View, source: Cell) -> None:
    """Write a tensor, which broadcasts to `target`."""
    value = fusion.value_of(source)
    # In `a[...] = 2 * a` the right side must outlive the write. It can then read the target.
    is_replaced = (
        type(value) is Node
        and not value.has_windows
        and (value.shape, value.dtype) == (target.shape, target.dtype)
        and target.memory in memories_read(value)
    )
    prepare_to_write(target, source if is_replaced else None)
    store(target, value)
    if is_replaced and settled(value) is value:
        fusion.hold(source, fusion.copy_of(target, target.shape))


def assign_where(target: View, mask: View, source: Cell | Scalar) -> bool:
    """`target[mask] = source` in one pass, for one number or a selection by this very mask.

    Returns whether the source was of that kind.
    """
    value = source._value if isinstance(source, Cell) else source
    replaced = None
    if type(value) is Selection:
        if not value.mask.coincides_with(mask) or mask.may_overlap(target):
            return False
        if value.dtype == target.dtype:
            replaced = source
        value = value.whole
    elif value.shape:
        return False
    assert replaced is None or isinstance(replaced, Cell)
    prepare_to_write(target, replaced)
    operands = [mask, converted(value, target.dtype), target]
    store(target, node_of(choice(target.dtype), operands, target.shape))
    if replaced is not None:
        fusion.hold(replaced, selected(mask, target))
    return True


def selected(mask: View, whole: View) -> Selection:
    mask.memory.may_have_readers = whole.memory.may_have_readers = True
    return Selection(mask, whole)


def store(target: View, value: Value) -> None:
    """Write `value`, which broadcasts to `target`, after `prepare_to_write`."""
    value = settled(converted(value, target.dtype))
    if type(value) is Scalar:
        elementwise.fill(target, value)
        return
    if type(value) is View:
        if not value.coincides_with(target):
            elementwise.copy(
                target, elementwise.copied(value) if value.may_overlap(target) else value
            )
        return
    runtime = target.memory.runtime
    root = value if type(value) is Node else fusion.copy_of(value, value.shape)
    trace = consume(runtime, root, target.shape)
    if not trace.nodes:
        store(target, settled(value))
    elif any(_is_in_the_way(view, target) for view in trace.views):
        staged = View.empty(runtime, target.dtype, value.shape)
        elementwise.compute(trace, (), [staged])
        elementwise.copy(target, staged)
    else:
        elementwise.compute(trace, (), [target])


def _is_in_the_way(view: View, target: View) -> bool:
    return (
        type(view) is not Position and view.may_overlap(target) and not view.coincides_with(target)
    )

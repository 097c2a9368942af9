"""The tensors that await their values, and the events that make them run.

A pending result must be what running it at once would have given. So it runs before anything
writes to memory that it reads. It also runs when it keeps more memory alive than it would take.
Call these with LOCK held.
"""

import weakref
from math import prod

from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._engine.expression import Cell, Node, Selection, memories_read, settled
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.runtime import Runtime
from weftcl.tensor._runtime.view import View

MOST_PENDING = 256
_SWEEP_BYTES = 16 << 20  # allocated between two looks at what the pending tensors hold
_FEW_PENDING = 16
_OLD = 4  # writes survived, after which a tensor is cheaper to compute than to search again


def register(cell: Cell) -> None:
    """Note a tensor whose value has just become pending."""
    runtime, reference = cell._runtime, weakref.ref(cell)
    cell._age = 0
    if type(cell._value) is Node:
        cell._value.owner = reference
    runtime.pending.append(reference)
    if len(runtime.pending) >= MOST_PENDING:
        for oldest in _waiting(runtime)[: -MOST_PENDING // 2]:
            evaluate(oldest)
    if runtime.allocated > runtime.next_sweep:
        _release_inputs(runtime)


def evaluate_readers(memory: Memory, spared: Cell | None = None) -> None:
    if not memory.may_have_readers:
        return
    # The newest first, since it takes its intermediate values along.
    for rank, cell in enumerate(reversed(_waiting(memory.runtime))):
        if cell is spared or type(settled(cell._value)) is View:
            continue
        cell._age += rank >= _FEW_PENDING
        if cell._age > _OLD or memory in memories_read(cell._value):
            evaluate(cell)
    memory.may_have_readers = spared is not None


def evaluate_all(runtime: Runtime) -> None:
    for cell in reversed(_waiting(runtime)):
        evaluate(cell)
    runtime.pending.clear()


def _release_inputs(runtime: Runtime) -> None:
    for cell in _waiting(runtime):
        value = settled(cell._value)
        if cell._age and type(value) is not View:
            shape = value.mask.shape if type(value) is Selection else value.shape
            held = sum(memory.nbytes for memory in set(memories_read(value)))
            if held > prod(shape) * value.dtype.itemsize:
                evaluate(cell)
        cell._age = cell._age or 1
    runtime.next_sweep = runtime.allocated + _SWEEP_BYTES


def _waiting(runtime: Runtime) -> list[Cell]:
    """The tensors that are alive and hold expressions, oldest first. It forgets the others."""
    waiting = {}
    for reference in runtime.pending:
        if (cell := reference()) is not None:
            cell._value = settled(cell._value)
            if type(cell._value) is not View:
                waiting[id(cell)] = cell
    runtime.pending[:] = map(weakref.ref, waiting.values())
    return list(waiting.values())

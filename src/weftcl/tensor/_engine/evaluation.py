"""Computing expressions: which parts share a kernel, and which values are kept.

Call these with LOCK held, except `evaluate`.
"""

from math import prod
from typing import Any

from weftcl.tensor._engine import elementwise, locate, rewriting
from weftcl.tensor._engine.expression import (
    RESERVED_WORDS,
    VIEW_COST,
    Cell,
    Node,
    Scalar,
    Selection,
    Trace,
    Value,
    Window,
    cost_of,
    settled,
)
from weftcl.tensor._layout import Shape
from weftcl.tensor._runtime.runtime import LOCK, Runtime
from weftcl.tensor._runtime.view import View

_MOST_RUNS = 2  # of a node that is not kept: it is evidently in repeated use after that
_SMALL_JOB = 1 << 14  # elements, for which a launch costs more than repeated arithmetic
_MOST_REPEATS = 3  # of an operand's arithmetic, by broadcasting
_LONG_ROW = 64


def evaluate(cell: Cell) -> View:
    """The tensor's elements, which the device may still be computing."""
    value = cell._value
    if type(value) is View:
        if value.memory.has_shrunk:
            value.check_bounds()
        return value
    with LOCK:
        view = cell._value = materialize(cell._runtime, cell._value)
        if view.memory.has_shrunk:
            view.check_bounds()
        return view


def materialize(runtime: Runtime, value: Any) -> View:
    if type(value) is Node:
        return value.result or _compute(runtime, value)
    if type(value) is Window:
        materialize(runtime, value.memory)
        value = settled(value)
    elif type(value) is Scalar:
        number, value = value, View.empty(runtime, value.dtype, ())
        elementwise.fill(value, number)
    elif type(value) is Selection:
        places = locate.true_positions(value.mask)
        chosen = rewriting.rewritten(
            value.whole, places.shape, lambda view: locate.take_flat(view, places)
        )
        return materialize(runtime, chosen)
    assert isinstance(value, View)
    return value


def consume(runtime: Runtime, value: Value, shape: Shape) -> Trace:
    """The trace for a kernel over `shape` that will use the value without keeping it."""
    if type(value) is Node and value.runs >= _MOST_RUNS:
        materialize(runtime, value)
    trace = _traced(runtime, value, shape)
    for node in trace.nodes:
        node.runs += 1
    return trace


def _compute(runtime: Runtime, root: Node) -> View:
    """Also keep the intermediate values that the user still holds.

    Otherwise `v = 0.9 * v + g` in a loop would grow a longer expression, and so a new kernel,
    in every round.
    """
    shape = root.shape
    trace = _traced(runtime, root, shape)
    kept: list[Node] = []
    if len(trace.nodes) > 1:
        room = (runtime.argument_words - RESERVED_WORDS - trace.cost) // VIEW_COST
        for node in trace.nodes[:-1]:
            if len(kept) < room and node.shape == shape and _is_held(node):
                kept.append(node)
            else:
                node.runs += 1
    places = tuple([trace.places[node] for node in kept]) if kept else ()
    kept.append(root)
    outputs = [View.empty(runtime, node.dtype, shape) for node in kept]
    elementwise.compute(trace, places, outputs)
    for node, output in zip(kept, outputs, strict=True):
        node.result, node.operands, node.cost = output, (), VIEW_COST
        output.memory.may_have_readers = True
    return outputs[-1]


def _is_held(node: Node) -> bool:
    owner = node.owner() if node.owner else None
    return owner is not None and owner._value is node


def _traced(runtime: Runtime, root: Value, shape: Shape) -> Trace:
    """First compute the parts of the expression that should not be in its kernel."""
    inlined: dict[Window, Value] = {}
    while True:
        trace = Trace(root, inlined)
        if trace.windows:
            _resolve_windows(runtime, trace, shape, inlined)
            continue
        for node in reversed(trace.nodes):
            is_wanted = node.runs >= _MOST_RUNS or (
                node.shape != shape and _is_repeated(node, shape)
            )
            if is_wanted and node is not root and not node.is_partial:
                break
        else:
            if trace.cost <= runtime.argument_words - RESERVED_WORDS:
                return trace
            if inlined:
                materialize(runtime, inlined.popitem()[0])
                continue
            parts = [each for each in trace.nodes[:-1] if not each.is_partial]
            if not parts:
                return trace
            node = max(parts, key=cost_of)
        materialize(runtime, node)


def _is_repeated(node: Node, shape: Shape) -> bool:
    """Whether a smaller operand is better computed once, by a kernel of its own."""
    size = prod(node.shape)
    if _is_held(node):
        return size > 1 or node.runs > 0
    # What is the same along a long row costs a vectorized kernel little.
    is_uniform = size == 1 or (node.shape[-1] == 1 and shape[-1] >= _LONG_ROW)
    return not is_uniform and prod(shape) >= max(_SMALL_JOB, _MOST_REPEATS * size)


def _resolve_windows(
    runtime: Runtime, trace: Trace, shape: Shape, inlined: dict[Window, Value]
) -> None:
    """A temporary that is seen through one window, each element once, needs no memory."""
    bases = [window.memory for window in trace.windows]
    for window in trace.windows:
        base = window.memory
        if base.result is not None:
            continue
        is_shared = base.runs or base in trace.places or bases.count(base) > 1 or _is_held(base)
        is_repeated = prod(shape) >= max(_SMALL_JOB, _MOST_REPEATS * prod(base.shape))
        value = None if is_shared or is_repeated else rewriting.inlined(window)
        if value is None:
            materialize(runtime, base)
        else:
            inlined[window] = value

"""Loops over independent rows, each of which has one inner loop that sums floats.

Needs: normal loops.
"""

from weftcl.compiler.analysis.addresses import Addresses, address_steps, are_separate
from weftcl.compiler.analysis.counted_loops import CountedLoop, as_counted
from weftcl.compiler.analysis.induction import find_counters, is_float_sum, steady_counters
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import incoming
from weftcl.compiler.ir.values import Block, Instruction, Value, number_of, signed
from weftcl.protocol.tuples import NamedTuple

_MAX_ROW_INSTRUCTIONS = 150


class RowSums(NamedTuple):
    outer: Loop
    inner: Loop
    rows: CountedLoop
    steps: CountedLoop
    head: list[Block]
    """The way to the inner loop. Only the first block may branch around it."""
    is_dense: bool
    most_rows: int
    """Among this many, no two store to one address, even if an index wraps around."""


def find_row_sums(graph: Graph, inner: Loop, addresses: Addresses) -> RowSums | None:
    outer, body = inner.parent, inner.header.instructions
    if not outer or len(inner.blocks) > 1 or any(map(ops.has_effect, body[:-1])):
        return None
    code = list(outer.instructions())
    if len(code) > _MAX_ROW_INSTRUCTIONS or sum(loop.parent is outer for loop in graph.loops) > 1:
        return None
    rows, steps = (as_counted(graph, loop, may_test_counter=True) for loop in (outer, inner))
    if not (rows and steps and all((number_of(each.stride) or 0) > 0 for each in (rows, steps))):
        return None
    head = [graph.idom[inner.header]]
    while head[0] is not outer.header and len(graph.predecessors[head[0]]) == 1:
        head.insert(0, graph.idom[head[0]])
    if head[0] is not outer.header or any(len(block.successors) > 1 for block in head[1:]):
        return None
    is_dense = {incoming(steps.counter, head[-1]), steps.end}.isdisjoint(code)
    if not any(is_float_sum(phi, inner) for phi in inner.header.phis()):
        return None
    most_rows = _independent_rows(outer, inner, head, addresses)
    return RowSums(outer, inner, rows, steps, head, is_dense, most_rows) if most_rows else None


def _independent_rows(outer: Loop, inner: Loop, head: list[Block], addresses: Addresses) -> int:
    """How many iterations may run in any order, with the loads of `head` and `inner` first."""
    counters, inside = steady_counters(outer, addresses.bits), set(outer.instructions())
    stores = [i for block in outer.blocks for i in block.instructions[:-1] if ops.has_effect(i)]
    steps = [counter.step for counter in find_counters(outer).values() if counter.step]
    if len(steps) < len(outer.header.phis()) or not all(map(ops.is_plain_access, stores)):
        return 0
    starts = {
        phi: phi.operands[phi.blocks[0] in loop.latches]
        for loop in (outer, inner)
        for phi in find_counters(loop)
    }

    def buffer_of(access: Instruction) -> Value:
        root = addresses.of(access).root
        while isinstance(root, Instruction) and root in starts:
            root = address_steps(starts[root])[0]
        return root

    buffers = {each: buffer_of(each) for each in inside if ops.is_plain_access(each)}
    early, widest = [inst for block in (*head, inner.header) for inst in block.instructions], 1
    for store in stores:
        root, place = addresses.of(store)
        motion = addresses.motion(outer, store)
        step = abs(signed(motion.offset, addresses.bits))
        if motion.terms or not inside.intersection([root, *place.terms]) <= counters:
            return 0
        for other in (each for each in buffers if not are_separate(buffers[store], buffers[each])):
            if addresses.of(other) != (root, place) or ops.accessed_value(other).type.size > step:
                return 0
            if other.op == "load" and other in early and store in early[: early.index(other)]:
                return 0
        widest = max(widest, step)
    return (2**31 - 1) // widest

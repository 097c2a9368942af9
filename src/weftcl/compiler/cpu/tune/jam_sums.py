"""Unroll a loop over rows, and jam the rows' sums of floats into one inner loop.

Each step of a sum waits for the one before, and may not be reordered. A work-item that takes many
rows can still work on several at once. Their sums run side by side for as long as none of them is
at its last step. Then each row runs as it was written, from where its sum has got to.
Needs: scalar code with normal loops. Leaves: loops that are no longer normal.
"""

import functools
from typing import NamedTuple

from weftcl.compiler.analysis.addresses import Addresses, address_steps, are_separate
from weftcl.compiler.analysis.counted_loops import CountedLoop, as_counted
from weftcl.compiler.analysis.induction import find_counters, is_float_sum, steady_counters
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import add_incoming, clone_blocks, incoming, take_incoming
from weftcl.compiler.ir.types import I64
from weftcl.compiler.ir.values import (
    FALSE,
    TRUE,
    Block,
    Function,
    Instruction,
    Value,
    number_of,
    signed,
    undefined,
)

_DENSE_ROWS, _SPARSE_ROWS = 4, 2
"""What a longer sparse row has left over runs alone, so more of them gain nothing."""
_MAX_JAMMED_INSTRUCTIONS = 64
_MAX_ROW_INSTRUCTIONS = 150
_FEWEST_STEPS = 16
"""The processor overlaps shorter sums by itself."""

Row = dict[Value, Value]
"""The values of the outer loop in one of its iterations."""


class _Nest(NamedTuple):
    outer: Loop
    inner: Loop
    rows: CountedLoop
    steps: CountedLoop
    head: list[Block]
    """The way to the inner loop. Only the first block may branch around it."""
    is_dense: bool
    rows_at_once: int
    most_rows: int
    """Among this many, no two store to one address, even if an index wraps around."""


def jam_sums(function: Function, graph: Graph, addresses: Addresses) -> bool:
    """Return whether anything changed."""
    nests = [nest for loop in graph.loops if (nest := _find_nest(graph, loop, addresses))]
    for nest in nests:
        _jam(function, nest)
    return bool(nests)


def _find_nest(graph: Graph, inner: Loop, addresses: Addresses) -> _Nest | None:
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
    at_once = min(_DENSE_ROWS if is_dense else _SPARSE_ROWS, _MAX_JAMMED_INSTRUCTIONS // len(body))
    if at_once < 2 or not any(is_float_sum(phi, inner) for phi in inner.header.phis()):
        return None
    most_rows = _independent_rows(outer, inner, head, addresses)
    return (
        _Nest(outer, inner, rows, steps, head, is_dense, at_once, most_rows) if most_rows else None
    )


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


def _jam(function: Function, nest: _Nest) -> None:
    """The original loop stays for the last rows, of which there is always one."""
    header, before, at_once = nest.outer.header, nest.rows.before, nest.rows_at_once
    build = Builder(function, before)
    build.place = before.instructions.pop().place
    counters = find_counters(nest.outer)
    starts = {phi: take_incoming(phi, before) for phi in counters}

    def row_at(index: Value) -> Row:
        return {
            phi: build.gep(starts[phi], build.resize(index, I64), counter.step or 0)
            if counter.advance.op == "gep"
            else build.add(starts[phi], build.mul(build.resize(index, phi.type), counter.step or 0))
            for phi, counter in counters.items()
        }

    later = _later_trips(build, nest.rows, starts[nest.rows.counter], nest.rows.end)
    count = build.extreme("umin", build.resize(later, I64), nest.most_rows)
    rounds = build.binary("udiv", count, at_once)
    with build.when(build.icmp("ne", rounds, 0)), build.count(0, rounds) as round:
        # Dense rows share lines with their neighbours. Sparse ones lie end to end, and the
        # processor prefetches them only as streams that are far apart.
        first = build.mul(round, at_once) if nest.is_dense else round
        indices = [first]
        while len(indices) < at_once:
            indices.append(build.add(indices[-1], 1 if nest.is_dense else rounds))
        rows = list(map(row_at, indices))
        has_begun, *sums = _begin_sums(build, nest, [dict(row) for row in rows])
        for number, row in enumerate(rows):
            _finish_row(build, nest, row, has_begun, sums[number::at_once])
    for phi, value in zip(counters, row_at(build.mul(rounds, at_once)).values(), strict=True):
        add_incoming(phi, value, build.block)
    build.jump(header)


def _later_trips(build: Builder, loop: CountedLoop, start: Value, end: Value) -> Value:
    """How many iterations surely follow the first."""
    tested = build.add(start, loop.stride) if loop.test.operands[0] is loop.step else start
    further = build.binary("udiv", build.add(build.binary("sub", end, tested), -1), loop.stride)
    return build.select(build.icmp(loop.test.detail, tested, end), build.add(further, 1), 0)


def _begin_sums(build: Builder, nest: _Nest, rows: list[Row]) -> list[Value]:
    """Whether they have begun, and then the value of each of the inner loop's phis in each row."""
    body, phis, steps = nest.inner.header, nest.inner.header.phis(), nest.steps

    def copy(block: Block) -> None:
        for row in rows:
            for inst in block.instructions:
                if inst.op != "phi" and not ops.has_effect(inst):
                    row[inst] = build.emit(inst.copy([row.get(v, v) for v in inst.operands]))

    def in_each_row(*values: Value) -> list[Value]:
        return [row.get(value, value) for value in values for row in rows]

    def leave_alone() -> list[Value]:
        return [FALSE, *(undefined(phi.type) for phi in phis for _ in rows)]

    def run_if_long() -> list[Value]:
        for block in nest.head[1:]:
            copy(block)
        starts = in_each_row(incoming(steps.counter, nest.head[-1]))
        trips = map(functools.partial(_later_trips, build, steps), starts, in_each_row(steps.end))
        count = functools.reduce(functools.partial(build.extreme, "umin"), trips)
        return build.either(
            build.icmp("uge", count, _FEWEST_STEPS), lambda: run(count), leave_alone
        )

    def run(count: Value) -> list[Value]:
        before, twins = build.block, []
        with build.count(0, count):
            for phi in phis:
                for row, start in zip(rows, in_each_row(incoming(phi, nest.head[-1])), strict=True):
                    twins.append(build.phi(phi.type, (start, before)))
                    row[phi] = twins[-1]
            copy(body)
            nexts = in_each_row(*(incoming(phi, body) for phi in phis))
            for twin, following in zip(twins, nexts, strict=True):
                add_incoming(twin, following, build.block)
        return [TRUE, *nexts]

    copy(nest.head[0])
    guard = nest.head[0].terminator
    enters: Value = TRUE
    for condition in in_each_row(*guard.operands):
        is_entry = guard.blocks[0] is nest.head[1]
        enters = build.binary("and", enters, condition if is_entry else build.invert(condition))
    return build.either(enters, run_if_long, leave_alone)


def _finish_row(build: Builder, nest: _Nest, row: Row, has_begun: Value, sums: list[Value]) -> None:
    values: Row = {}
    twins = clone_blocks(nest.outer.blocks, values)
    build.function.blocks += twins.values()
    header, before = twins[nest.outer.header], twins[nest.head[-1]]
    for phi, value in zip(header.phis(), row.values(), strict=True):
        phi.operands, phi.blocks = [value], [build.block]
    build.jump(header)
    build.block, jump = before, before.instructions.pop()
    for phi, begun in zip(twins[nest.inner.header].phis(), sums, strict=True):
        add_incoming(phi, build.select(has_begun, begun, take_incoming(phi, before)), before)
    build.append(jump)
    build.block = twins[nest.rows.latch]
    build.block.instructions.pop()

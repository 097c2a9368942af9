"""Unroll a loop over rows, and jam the rows' sums of floats into one inner loop.

Each step of a sum waits for the one before, and may not be reordered. A work-item that takes many
rows can still work on several at once. Their sums run side by side until one of them is at its last
step. That row then runs as it was written, from where its sum has got to.
Needs: scalar code with normal loops. Leaves: loops that are no longer normal.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.counted_loops import CountedLoop
from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.analysis.row_sums import RowSums, find_row_sums
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import add_incoming, clone_blocks, incoming, take_incoming
from weftcl.compiler.ir.types import I64
from weftcl.compiler.ir.values import FALSE, TRUE, Block, Function, Value, constant, undefined

_DENSE_ROWS = 4
_MAX_JAMMED_INSTRUCTIONS = 64
_FEWEST_STEPS = 16
"""The processor overlaps shorter sums by itself."""

Row = dict[Value, Value]
"""The values of the outer loop in one of its iterations."""


class _Progress(NamedTuple):
    """How far a row's inner loop has got."""

    is_ending: Value
    """Whether the row is to be finished now."""
    has_begun: Value
    phis: Sequence[Value]


def jam_sums(function: Function, graph: Graph, addresses: Addresses) -> bool:
    """Return whether anything changed."""
    found = (find_row_sums(graph, loop, addresses) for loop in graph.loops)
    nests = [nest for nest in found if nest and _rows_at_once(nest) > 1]
    for nest in nests:
        _jam(function, nest)
    return bool(nests)


def _rows_at_once(nest: RowSums) -> int:
    room = _MAX_JAMMED_INSTRUCTIONS // len(nest.inner.header.instructions)
    return min(_DENSE_ROWS if nest.is_dense else 2, room)


def _jam(function: Function, nest: RowSums) -> None:
    """The original loop stays for the last rows, of which there is always one."""
    before = nest.rows.before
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
    count = build.extreme("umin", build.resize(later, I64), nest.most_rows - 1)
    rounds = build.binary("udiv", count, _rows_at_once(nest))
    run_rows = _run_dense_rows if nest.is_dense else _run_sparse_rows
    (rest,) = build.either(
        build.icmp("ne", rounds, 0),
        lambda: [run_rows(build, nest, rounds, row_at)],
        lambda: [constant(I64, 0)],
    )
    for phi, value in zip(counters, row_at(rest).values(), strict=True):
        add_incoming(phi, value, build.block)
    build.jump(nest.outer.header)


def _run_dense_rows(
    build: Builder, nest: RowSums, rounds: Value, row_at: Callable[[Value], Row]
) -> Value:
    """Neighbours share lines of the cache, and end together. Return the first row that is left."""
    at_once = _rows_at_once(nest)
    with build.count(0, rounds) as round:
        first = build.mul(round, at_once)
        rows = [row_at(build.add(first, number)) for number in range(at_once)]
        progress = _advance_sums(build, nest, rows, [_unbegun(nest)] * at_once, TRUE)
        for row, each in zip(rows, progress, strict=True):
            _finish_row(build, nest, row, each)
    return build.mul(rounds, at_once)


def _run_sparse_rows(
    build: Builder, nest: RowSums, half: Value, row_at: Callable[[Value], Row]
) -> Value:
    """Sparse rows lie end to end, and the processor prefetches them only as streams far apart.

    So two streams take half of the rows each. A row that ends gives its place to the next of its
    stream, until the first stream has ended. Return the first row that is left of the second.
    """
    before, header, end = build.block, build.function.new_block(), build.mul(half, 2)
    build.jump(header)
    build.block = header
    indices = [build.phi(I64, (start, before)) for start in (constant(I64, 0), half)]
    states = [
        [build.phi(value.type, (value, before)) for value in (FALSE, *_unbegun(nest).phis)]
        for _ in indices
    ]
    rows, has_second = [row_at(index) for index in indices], build.icmp("ult", indices[1], end)
    earlier = [_Progress(TRUE, has_begun, phis) for has_begun, *phis in states]
    progress = _advance_sums(build, nest, rows, earlier, has_second)
    endings = progress[0].is_ending, build.binary("and", progress[1].is_ending, has_second)
    for row, each, is_ending in zip(rows, progress, endings, strict=True):
        with build.when(is_ending):
            _finish_row(build, nest, row, each)
    nexts = []
    for index, state, each, is_ending in zip(indices, states, progress, endings, strict=True):
        nexts.append(build.add(index, build.resize(is_ending, I64)))
        goes_on = build.binary("and", each.has_begun, build.invert(is_ending))
        for phi, value in zip((index, *state), (nexts[-1], goes_on, *each.phis), strict=True):
            add_incoming(phi, value, build.block)
    after = build.function.new_block()
    build.branch(build.icmp("ult", nexts[0], half), header, after)
    build.block = after
    return nexts[1]


def _unbegun(nest: RowSums) -> _Progress:
    return _Progress(TRUE, FALSE, [undefined(phi.type) for phi in nest.inner.header.phis()])


def _later_trips(build: Builder, loop: CountedLoop, start: Value, end: Value) -> Value:
    """How many iterations surely follow the first."""
    tested = build.add(start, loop.stride) if loop.test.operands[0] is loop.step else start
    further = build.binary("udiv", build.add(build.binary("sub", end, tested), -1), loop.stride)
    return build.select(build.icmp(loop.test.detail, tested, end), build.add(further, 1), 0)


def _advance_sums(
    build: Builder, nest: RowSums, given: list[Row], earlier: list[_Progress], may_run: Value
) -> list[_Progress]:
    """Rows that are too short for that are all to be finished, one after another."""
    rows = [dict(row) for row in given]
    body, phis, steps = nest.inner.header, nest.inner.header.phis(), nest.steps

    def copy(block: Block) -> None:
        for row in rows:
            for inst in block.instructions:
                if inst.op != "phi" and not ops.has_effect(inst):
                    row[inst] = build.emit(inst.copy([row.get(v, v) for v in inst.operands]))

    def leave_alone() -> list[Value]:
        return _flattened(earlier)

    def run_if_long() -> list[Value]:
        for block in nest.head[1:]:
            copy(block)
        for row, each in zip(rows, earlier, strict=True):
            for phi, begun in zip(phis, each.phis, strict=True):
                start = incoming(phi, nest.head[-1])
                row[phi] = build.select(each.has_begun, begun, row.get(start, start))
        trips = [
            _later_trips(build, steps, row[steps.counter], row.get(steps.end, steps.end))
            for row in rows
        ]
        count = functools.reduce(functools.partial(build.extreme, "umin"), trips)
        fewest: Value = constant(count.type, _FEWEST_STEPS)
        for each in earlier:
            fewest = build.select(each.has_begun, constant(count.type, 1), fewest)
        is_long = build.icmp("uge", count, fewest)
        return build.either(is_long, lambda: run(count, trips), leave_alone)

    def run(count: Value, trips: list[Value]) -> list[Value]:
        before = build.block
        with build.count(0, count):
            twins = [[build.phi(phi.type, (row[phi], before)) for phi in phis] for row in rows]
            for row, own in zip(rows, twins, strict=True):
                row.update(zip(phis, own, strict=True))
            copy(body)
            following = [incoming(phi, body) for phi in phis]
            nexts = [[row.get(value, value) for value in following] for row in rows]
            for own, values in zip(twins, nexts, strict=True):
                for twin, value in zip(own, values, strict=True):
                    add_incoming(twin, value, build.block)
        return _flattened(
            _Progress(build.icmp("eq", own, count), TRUE, values)
            for own, values in zip(trips, nexts, strict=True)
        )

    copy(nest.head[0])
    guard, enters = nest.head[0].terminator, may_run
    for condition in (row.get(value, value) for value in guard.operands for row in rows):
        is_entry = guard.blocks[0] is nest.head[1]
        enters = build.binary("and", enters, condition if is_entry else build.invert(condition))
    merged = iter(build.either(enters, run_if_long, leave_alone))
    return [_Progress(next(merged), next(merged), [next(merged) for _ in phis]) for _ in rows]


def _flattened(progress: Iterable[_Progress]) -> list[Value]:
    return [value for each in progress for value in (each.is_ending, each.has_begun, *each.phis)]


def _finish_row(build: Builder, nest: RowSums, row: Row, progress: _Progress) -> None:
    values: Row = {}
    twins = clone_blocks(nest.outer.blocks, values)
    build.function.blocks += twins.values()
    header, before = twins[nest.outer.header], twins[nest.head[-1]]
    for phi, value in zip(header.phis(), row.values(), strict=True):
        phi.operands, phi.blocks = [value], [build.block]
    build.jump(header)
    build.block, jump = before, before.instructions.pop()
    for phi, begun in zip(twins[nest.inner.header].phis(), progress.phis, strict=True):
        start = build.select(progress.has_begun, begun, take_incoming(phi, before))
        add_incoming(phi, start, before)
    build.append(jump)
    build.block = twins[nest.rows.latch]
    build.block.instructions.pop()

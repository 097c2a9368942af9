"""Unroll a loop over rows, and jam the rows' sums of floats into one inner loop.

Each step of a sum waits for the one before, and may not be reordered. A work-item that takes many
rows can still work on several at once. Their sums run side by side until one of them is at its last
step. That row then runs as it was written, from where its sum has got to.
Needs: scalar code with normal loops. Leaves: loops that are no longer normal.
"""

import functools
from collections.abc import Callable, Sequence

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.counted_loops import CountedLoop
from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.analysis.row_sums import RowSums, find_row_sums
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import add_incoming, clone_blocks, incoming, take_incoming
from weftcl.compiler.ir.types import I64
from weftcl.compiler.ir.values import TRUE, Block, Function, Value, constant, undefined

_DENSE_ROWS = 4
_SPARSE_ROWS = 3
_MAX_JAMMED_INSTRUCTIONS = 64
_FEWEST_STEPS = 16
"""The processor overlaps shorter sums by itself."""

Row = dict[Value, Value]
"""The values of the outer loop in one of its iterations."""
_Progress = Sequence[Value]
"""The steps that a row may still take beside others, followed by its values of `_carried`."""


def jam_sums(function: Function, graph: Graph, addresses: Addresses) -> bool:
    """Return whether anything changed."""
    found = (find_row_sums(graph, loop, addresses) for loop in graph.loops)
    nests = [nest for nest in found if nest and _rows_at_once(nest) > 1]
    for nest in nests:
        _jam(function, nest)
    return bool(nests)


def _rows_at_once(nest: RowSums) -> int:
    room = _MAX_JAMMED_INSTRUCTIONS // len(nest.inner.header.instructions)
    return min(_DENSE_ROWS if nest.is_dense else _SPARSE_ROWS, room)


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
        begun = [_begin_row(build, nest, row) for row in rows]
        for row, progress in zip(rows, _advance_sums(build, nest, begun), strict=True):
            _finish_row(build, nest, row, progress)
    return build.mul(rounds, at_once)


def _run_sparse_rows(
    build: Builder, nest: RowSums, share: Value, row_at: Callable[[Value], Row]
) -> Value:
    """Sparse rows lie end to end, and the processor prefetches them only as streams far apart.

    So each stream takes its share of the rows, and one that ends gives its place to the next. Once
    a stream has ended, the others finish one after another. Return the first row that is left.
    """
    *starts, total = (build.mul(share, number) for number in range(_rows_at_once(nest) + 1))
    ends, size = [*starts[1:], total], 2 + len(_carried(nest))
    none, all_steps = (constant(nest.steps.counter.type, steps) for steps in (0, -1))

    def finish_rows(stream: Sequence[Value], end: Value, most_steps: Value) -> list[Value]:
        """A stream is the index of its row, followed by that row's progress."""

        def is_due(stream: Sequence[Value]) -> Value:
            is_near_end = build.icmp("ule", stream[1], most_steps)
            return build.binary("and", is_near_end, build.icmp("ult", stream[0], end))

        def take_next(stream: Sequence[Value]) -> list[Value]:
            _finish_row(build, nest, row_at(stream[0]), stream[1:])
            index = build.add(stream[0], 1)
            progress = build.either(
                build.icmp("ult", index, end),
                lambda: _begin_row(build, nest, row_at(index)),
                lambda: _idle(nest),
            )
            return [index, *progress]

        return build.repeat(stream, is_due, take_next)

    def take_turn(state: Sequence[Value]) -> list[Value]:
        _, most_steps, *rest = state
        streams = [
            finish_rows(rest[number * size :][:size], end, most_steps)
            for number, end in enumerate(ends)
        ]
        begun = [stream[1:] for stream in streams]
        has_ended = build.icmp("eq", _common_steps(build, begun), 0)
        state = [build.icmp("eq", most_steps, 0), build.select(has_ended, all_steps, none)]
        for stream, progress in zip(streams, _advance_sums(build, nest, begun), strict=True):
            state += [stream[0], *progress]
        return state

    first = [each for start in starts for each in (start, *_begin_row(build, nest, row_at(start)))]
    build.repeat([TRUE, none, *first], lambda state: state[0], take_turn)
    return total


def _carried(nest: RowSums) -> list[Value]:
    """The inner loop's phis, and then what it takes from its row."""
    body = nest.inner.header
    of_row = {inst for block in nest.head for inst in block.instructions}
    used = [v for inst in body.instructions if inst.op != "phi" for v in inst.operands]
    used += [incoming(phi, body) for phi in body.phis()]
    return [*body.phis(), *dict.fromkeys(value for value in used if value in of_row)]


def _idle(nest: RowSums) -> _Progress:
    return [constant(nest.steps.counter.type, 0), *(undefined(v.type) for v in _carried(nest))]


def _later_trips(build: Builder, loop: CountedLoop, start: Value, end: Value) -> Value:
    """How many iterations surely follow the first."""
    tested = build.add(start, loop.stride) if loop.test.operands[0] is loop.step else start
    further = build.binary("udiv", build.add(build.binary("sub", end, tested), -1), loop.stride)
    return build.select(build.icmp(loop.test.detail, tested, end), build.add(further, 1), 0)


def _copy(build: Builder, block: Block, row: Row) -> None:
    for inst in block.instructions:
        if inst.op != "phi" and not ops.has_effect(inst):
            row[inst] = build.emit(inst.copy([row.get(value, value) for value in inst.operands]))


def _begin_row(build: Builder, nest: RowSums, given: Row) -> _Progress:
    row, steps, guard = dict(given), nest.steps, nest.head[0].terminator

    def enter() -> _Progress:
        for block in nest.head[1:]:
            _copy(build, block, row)
        for phi in nest.inner.header.phis():
            start = incoming(phi, nest.head[-1])
            row[phi] = row.get(start, start)
        trips = _later_trips(build, steps, row[steps.counter], row.get(steps.end, steps.end))
        is_long = build.icmp("uge", trips, _FEWEST_STEPS)
        return [build.select(is_long, trips, 0), *(row[value] for value in _carried(nest))]

    _copy(build, nest.head[0], row)
    if not guard.operands:
        return enter()
    condition = row.get(guard.operands[0], guard.operands[0])
    enters = condition if guard.blocks[0] is nest.head[1] else build.invert(condition)
    return build.either(enters, enter, lambda: _idle(nest))


def _common_steps(build: Builder, begun: Sequence[_Progress]) -> Value:
    return functools.reduce(functools.partial(build.extreme, "umin"), (each[0] for each in begun))


def _advance_sums(build: Builder, nest: RowSums, begun: Sequence[_Progress]) -> list[_Progress]:
    """Take the steps that all the rows have left."""
    body, phis, carried = nest.inner.header, nest.inner.header.phis(), _carried(nest)
    count = _common_steps(build, begun)

    def run() -> list[Value]:
        rows, before = [dict(zip(carried, each[1:], strict=True)) for each in begun], build.block
        nexts = []
        with build.count(0, count):
            twins = [[build.phi(phi.type, (row[phi], before)) for phi in phis] for row in rows]
            for row, own in zip(rows, twins, strict=True):
                row.update(zip(phis, own, strict=True))
                _copy(build, body, row)
                for twin, value in zip(own, (incoming(phi, body) for phi in phis), strict=True):
                    nexts.append(row.get(value, value))
                    add_incoming(twin, nexts[-1], build.block)
        return nexts

    starts = [value for each in begun for value in each[1:][: len(phis)]]
    reached = iter(build.either(build.icmp("ne", count, 0), run, lambda: starts))
    return [
        [build.binary("sub", left, count), *(next(reached) for _ in phis), *values[len(phis) :]]
        for left, *values in begun
    ]


def _finish_row(build: Builder, nest: RowSums, row: Row, progress: _Progress) -> None:
    """A row whose progress is undefined does not enter its inner loop."""
    values: Row = {}
    twins = clone_blocks(nest.outer.blocks, values)
    build.function.blocks += twins.values()
    header, before = twins[nest.outer.header], twins[nest.head[-1]]
    for phi, value in zip(header.phis(), row.values(), strict=True):
        phi.operands, phi.blocks = [value], [build.block]
    build.jump(header)
    for phi, reached in zip(twins[nest.inner.header].phis(), progress[1:], strict=False):
        take_incoming(phi, before)
        add_incoming(phi, reached, before)
    build.block = twins[nest.rows.latch]
    build.block.instructions.pop()

"""Prefetch what the hardware cannot foresee, since its prefetchers stop at the edge of a page.

That is a loop with long steps, such as a grid-stride loop, the rows that a narrow group writes, the
next block of a matrix, and large arrays that are walked in short pieces.
Needs: planned accesses.
"""

import functools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence

from weftcl.compiler.analysis.addresses import PAGE_BYTES, Addresses
from weftcl.compiler.analysis.affine import ZERO, Sum, add_up
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import COLUMN, ROW, Tile
from weftcl.compiler.cpu.machines import LINE_BYTES, Machine
from weftcl.compiler.cpu.plan import Setting
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.plans import Strided
from weftcl.compiler.ir.types import GLOBAL, I64, LOCAL, PRIVATE, space_of
from weftcl.compiler.ir.values import Function, Instruction, Value

_INSTRUCTIONS_AHEAD = 600
"""About as many as run while memory answers."""
STREAM_AHEAD_BYTES = 2048
DENSE_STRIDE = 16
_SHORT_ROW_BYTES = 128

_Offsets = dict[Instruction, list[Sum]]
"""What to fetch before an access, in bytes from its address."""


def prefetch(
    function: Function, graph: Graph, addresses: Addresses, tile: Tile, setting: Setting
) -> bool:
    """Return whether anything changed."""
    offsets: _Offsets = {}
    if setting.prefetches_streams:
        offsets |= _streams(function, addresses, tile, setting.machine.prefetch_reach)
    if (columns := setting.extent[0]) and tile.rows > 1:
        offsets |= _short_rows(function, addresses.divergence, tile, columns)
    if setting.unrolls:  # There can be dozens of these, which first code does not repay.
        offsets |= _next_run(graph, addresses, tile, setting.advances)
    offsets |= _later_iterations(graph, addresses, tile, setting.machine)

    def expand(build: Builder, inst: Instruction) -> None:
        for terms, offset in offsets.get(inst, ()):
            ahead = build.gep(ops.address(inst), add_up(build, terms.items(), 0, I64))
            build.append(Instruction("prefetch", operands=[build.gep(ahead, offset)]))

    if offsets:
        rewrite(function, expand)
    return bool(offsets)


def _later_iterations(graph: Graph, addresses: Addresses, tile: Tile, machine: Machine) -> _Offsets:
    offsets, reach = {}, machine.prefetch_reach
    for loop in (loop for loop in graph.loops if loop.is_innermost):
        code = list(loop.instructions())
        iterations = reach * min(8, 1 + _INSTRUCTIONS_AHEAD // (len(code) * tile.vectors))
        seen = []
        for inst, plan in _dense_accesses(code):
            is_far = abs(addresses.step(loop, inst)) >= machine.far_step_bytes
            ahead = addresses.motion(loop, inst).times(iterations)
            is_shared = addresses.lane_step(ahead) == 0
            is_new = addresses.of(inst) not in seen and not addresses.is_revisited(loop, inst)
            if is_far and is_shared and is_new:
                offsets[inst] = _lines(ahead, plan, tile)
                seen.append(addresses.of(inst))
    return offsets


def _next_run(
    graph: Graph, addresses: Addresses, tile: Tile, advances: Sequence[Mapping[Value, int]]
) -> _Offsets:
    """The blocks of a matrix that a loop around barriers, or else the next group, will come to."""
    offsets, seen = {}, []
    straight = (block for block in graph.order if block not in graph.loop_of)
    for inst, plan in _dense_accesses(inst for block in straight for inst in block.instructions):
        address = addresses.of(inst)
        terms = address.bytes.terms.items()
        steps = (sum(factor * each.get(term, 0) for term, factor in terms) for each in advances)
        step = next(filter(None, steps), 0)
        if abs(step) >= PAGE_BYTES and address not in seen:
            last_byte = Sum({}, step + plan.stride * tile.width - 1)  # Rows are seldom aligned.
            offsets[inst] = [*_lines(Sum({}, step), plan, tile), last_byte]
            seen.append(address)
    return offsets


def _streams(function: Function, addresses: Addresses, tile: Tile, reach: int) -> _Offsets:
    """What the rows or columns of work-items share is in the cache already."""
    axes = {
        inst: addresses.divergence[ops.address(inst)] & (COLUMN | ROW)
        for inst in function.instructions()
        if inst.plan and space_of(ops.address(inst).type) == GLOBAL
    }
    offsets, seen, every_axis = {}, [], functools.reduce(operator.or_, axes.values(), 0)
    for inst, plan in _dense_accesses(inst for inst in axes if axes[inst] == every_axis):
        root, total = addresses.of(inst)
        stream = root, total.terms, round(total.offset / STREAM_AHEAD_BYTES)
        if stream not in seen:
            offsets[inst] = _lines(Sum({}, reach * STREAM_AHEAD_BYTES), plan, tile)
            seen.append(stream)
    return offsets


def _dense_accesses(code: Iterable[Instruction]) -> Iterator[tuple[Instruction, Strided]]:
    for inst in code:
        if isinstance(inst.plan, Strided) and 0 < inst.plan.stride <= DENSE_STRIDE:
            yield inst, inst.plan


def _lines(start: Sum, plan: Strided, tile: Tile) -> list[Sum]:
    lines = range(0, plan.stride * tile.width, LINE_BYTES)
    return [Sum(start.terms, start.offset + line) for line in lines]


def _short_rows(function: Function, divergence: Divergence, tile: Tile, columns: int) -> _Offsets:
    """Stores miss the cache one at a time, but prefetches overlap. A row may straddle two lines."""
    return {
        inst: [ZERO, Sum({}, inst.plan.stride * tile.width - 1)]
        for inst in function.instructions()
        if inst.op == "store"
        and isinstance(inst.plan, Strided)
        and 0 < inst.plan.stride * columns <= _SHORT_ROW_BYTES
        and divergence[ops.address(inst)] & ROW
        and space_of(ops.address(inst).type) not in (LOCAL, PRIVATE)
    }

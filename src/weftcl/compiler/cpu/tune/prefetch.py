"""Prefetch what the hardware cannot foresee, since its prefetchers stop at the edge of a page.

That is a loop with long steps, such as a grid-stride loop, and the rows that a narrow group writes.
Needs: planned accesses.
"""

from weftcl.compiler.analysis.affine import Affine
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import ROW, Tile
from weftcl.compiler.analysis.loop_steps import is_far, step_in
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.types import LOCAL, PRIVATE, space_of
from weftcl.compiler.ir.values import Function, Instruction

_INSTRUCTIONS_AHEAD = 600
"""About as many as run while memory answers."""
_LINE_BYTES = 64
_SHORT_ROW_BYTES = 128

_Offsets = dict[Instruction, list[int]]
"""What to fetch before an access, in bytes from its address."""


def prefetch(
    function: Function, graph: Graph, affine: Affine, tile: Tile, columns: int | None
) -> bool:
    """`columns` counts the work-items in a group's row. Return whether anything changed."""
    offsets = _later_iterations(graph, affine, tile)
    if columns and tile.rows > 1:
        offsets = _short_rows(function, affine.divergence, tile, columns) | offsets

    def expand(build: Builder, inst: Instruction) -> None:
        for offset in offsets.get(inst, ()):
            build.append(Instruction("prefetch", operands=[build.gep(ops.address(inst), offset)]))

    if offsets:
        rewrite(function, expand)
    return bool(offsets)


def _later_iterations(graph: Graph, affine: Affine, tile: Tile) -> _Offsets:
    offsets = {}
    for loop in graph.loops:
        code = [inst for block in loop.blocks for inst in block.instructions]
        iterations = min(8, 1 + _INSTRUCTIONS_AHEAD // (len(code) * tile.vectors))
        seen = []
        for inst in code:
            if loop.is_innermost and inst.detail == "strided" and 0 < inst.numbers[0] <= 16:
                place = affine.of_address(ops.address(inst), 32)
                if is_far(step := step_in(loop, place[1])) and place not in seen:
                    lines = range(0, inst.numbers[0] * tile.width, _LINE_BYTES)
                    offsets[inst] = [iterations * step + line for line in lines]
                    seen.append(place)
    return offsets


def _short_rows(function: Function, divergence: Divergence, tile: Tile, columns: int) -> _Offsets:
    """Stores wait for their lines in turn, and prefetches all at once. A row may straddle two."""
    return {
        inst: [0, inst.numbers[0] * tile.width - 1]
        for inst in function.instructions()
        if inst.op == "store"
        and inst.detail == "strided"
        and 0 < inst.numbers[0] * columns <= _SHORT_ROW_BYTES
        and divergence[ops.address(inst)] & ROW
        and space_of(ops.address(inst).type) not in (LOCAL, PRIVATE)
    }

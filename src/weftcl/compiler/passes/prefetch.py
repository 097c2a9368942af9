"""Prefetch for loops that take long steps through memory, such as grid-stride loops.

The hardware's prefetchers stop at the edge of a page, so each iteration would wait for memory.
Needs: planned accesses.
"""

from weftcl.compiler.analysis.affine import Affine
from weftcl.compiler.analysis.loop_steps import is_far, step_in
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Function, Instruction
from weftcl.compiler.lanes import Tile

_INSTRUCTIONS_AHEAD = 600
"""About as many as run while memory answers."""
_LINE_BYTES = 64


def prefetch(function: Function, graph: Graph, affine: Affine, tile: Tile) -> bool:
    """Return whether anything changed."""
    ahead: dict[Instruction, int] = {}
    for loop in graph.loops:
        code = [inst for block in loop.blocks for inst in block.instructions]
        iterations = min(8, 1 + _INSTRUCTIONS_AHEAD // (len(code) * tile.vectors))
        seen = []
        for inst in code:
            if loop.is_innermost and inst.detail == "strided" and 0 < inst.numbers[0] <= 16:
                place = affine.of_address(ops.address(inst), 32)
                if is_far(step := step_in(loop, place[1])) and place not in seen:
                    ahead[inst] = iterations * step
                    seen.append(place)

    def expand(build: Builder, inst: Instruction) -> None:
        if inst in ahead:
            for line in range(0, inst.numbers[0] * tile.width, _LINE_BYTES):
                address = build.gep(ops.address(inst), ahead[inst] + line)
                build.append(Instruction("prefetch", operands=[address]))

    if ahead:
        rewrite(function, expand)
    return bool(ahead)

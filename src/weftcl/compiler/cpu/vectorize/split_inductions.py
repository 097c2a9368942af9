"""Rewrite a varying counter with a uniform step as its varying start plus a uniform counter.

The `i` of `for (i = get_global_id(0); i < n; i += stride)` is then a sum with a known distance
between lanes, and after a barrier it is computed again rather than saved for each work-item.
Needs: normal loops.
"""

from typing import Literal

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.induction import Counter, find_counters
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import add_incoming
from weftcl.compiler.ir.types import I64
from weftcl.compiler.ir.values import (
    Block,
    Function,
    Instruction,
    Value,
    constant,
    undefined,
)
from weftcl.protocol.tuples import NamedTuple


class Split(NamedTuple):
    header: Block
    phi: Instruction
    sum: Value


def split_inductions(
    function: Function, graph: Graph, divergence: Divergence
) -> list[Split] | Literal[False]:
    home: dict[Value, Block] = {inst: block for block in graph.order for inst in block.instructions}
    splits = [
        Split(loop.header, phi, _split(function, loop, phi, counter, home))
        for loop in graph.loops
        for phi, counter in find_counters(loop).items()
        if divergence[phi] and not divergence[counter.amount]
    ]
    function.replace({split.phi: split.sum for split in splits})
    return splits or False


def join_inductions(function: Function, splits: list[Split]) -> None:
    """Undo the splits. A sum may wrap, so LLVM would have to extend it again for each access."""
    for split in splits:
        split.header.instructions.insert(0, split.phi)
    function.replace({split.sum: split.phi for split in splits})


def _split(
    function: Function, loop: Loop, phi: Instruction, original: Counter, home: dict[Value, Block]
) -> Value:
    latch, (advance, amount, at_latch) = loop.latches[0], original
    entering = 1 - phi.blocks.index(latch)
    start = phi.operands[entering]
    type = I64 if advance.op == "gep" else phi.type
    counter = Instruction("phi", type, [constant(type, 0)], blocks=[phi.blocks[entering]])

    build = Builder(function, Block())
    op = "sub" if advance.op == "sub" else "add"
    following = build.binary(op, counter, build.resize(amount, type, signed=True))
    block = home[advance].instructions
    block[block.index(advance) : block.index(advance)] = build.block.instructions
    if isinstance(at_latch, Instruction) and at_latch is not advance:
        incoming = [following if v is advance else undefined(type) for v in at_latch.operands]
        following = at_latch.copy(incoming, type)
        latch.instructions.insert(0, following)
    add_incoming(counter, following, latch)

    current = Instruction(
        "gep" if advance.op == "gep" else "add", phi.type, [start, counter], numbers=advance.numbers
    )
    loop.header.instructions.insert(len(loop.header.phis()), current)
    loop.header.instructions.insert(0, counter)
    return current

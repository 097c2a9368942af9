"""Take the part of an index that a loop does not change out of the loop.

`a[row * n + k]` becomes `(a + row * n)[k]`. LLVM leaves the sum in 32 bits, where each access needs
arithmetic of its own. After the split, unrolled accesses are one register and a constant, and a
thread's work-items share what is left.
"""

from collections.abc import Callable

from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.types import I32, I64, LOCAL, PointerType, space_of
from weftcl.compiler.ir.values import Function, Instruction, Value


def split_addresses(function: Function) -> None:
    graph = Graph(function)
    home = {inst: block for block in graph.order for inst in block.instructions}

    def is_fixed(value: Value, loop: Loop) -> bool:
        block = home.get(value) if isinstance(value, Instruction) else None
        return block is None or not graph.contains(loop, block)

    def expand(build: Builder, inst: Instruction) -> Value | None:
        loop = graph.loop_of.get(home[inst]) if inst in home else None
        if not loop or inst.op != "gep" or not isinstance(inst.type, PointerType):
            return None
        address, index = inst.operands
        if space_of(inst.type) == LOCAL or not is_fixed(address, loop) or not _is_signed(index):
            return None
        assert isinstance(index, Instruction)
        terms = _terms(index.operands[0], lambda value: is_fixed(value, loop))
        if len(terms) == 1:
            return None
        for term in terms:
            address = build.gep(address, build.resize(term, I64, signed=True), inst.numbers[0])
        return address

    rewrite(function, expand)


def _is_signed(index: Value) -> bool:
    if not isinstance(index, Instruction) or index.op not in ("sext", "zext"):
        return False
    return index.operands[0].type is I32 and (index.op == "sext" or index.flags == "nneg")


def _terms(value: Value, is_fixed: Callable[[Value], bool]) -> list[Value]:
    """Values whose sum it is, with no overflow on the way. All but the last are fixed."""
    terms = []
    while isinstance(value, Instruction) and value.op == "add" and "nsw" in value.flags:
        rest, term = sorted(value.operands, key=is_fixed)
        if not is_fixed(term) or is_fixed(rest):
            break
        terms.append(term)
        value = rest
    return [*terms, value]

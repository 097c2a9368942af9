"""Keep a product that one trip of a loop ends with and the next begins with.

In `while (x * x + y * y < 4) { ... x * x - y * y ... }` the test and the body share squares. LLVM
would carry them over, but not once it has moved a minus sign into one of them.
"""

from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Block, Function, Instruction, Value


def carry_products(function: Function) -> None:
    graph = Graph(function)
    replacements: dict[Value, Value] = {}
    for loop in graph.loops:
        header = loop.header
        entries = [block for block in graph.predecessors[header] if block not in loop.latches]
        if len(entries) != 1 or len(loop.latches) != 1:
            continue
        (before,), (latch,) = entries, loop.latches
        phis: dict[Value, dict[Block, Value]] = {
            phi: dict(zip(phi.blocks, phi.operands, strict=True)) for phi in header.phis()
        }
        for inst in [inst for inst in header.instructions if inst.op == "fmul"]:
            factors = [_without_sign(operand) for operand in inst.operands]
            sources = [phis[factor] for factor in factors if factor in phis]
            if len(sources) < 2 or not (last := _product(latch, [s[latch] for s in sources])):
                continue
            first = inst.copy([source[before] for source in sources])
            before.instructions.insert(-1, first)
            carried = Instruction("phi", inst.type, [first, last], blocks=[before, latch])
            header.instructions.insert(0, carried)
            replacements[inst] = carried
            if (factors[0] is inst.operands[0]) != (factors[1] is inst.operands[1]):
                replacements[inst] = negated = Instruction("fneg", inst.type, [carried])
                header.instructions.insert(len(header.phis()), negated)
    function.replace(replacements)


def _without_sign(value: Value) -> Value:
    return value.operands[0] if isinstance(value, Instruction) and value.op == "fneg" else value


def _product(block: Block, factors: list[Value]) -> Instruction | None:
    products = (inst for inst in block.instructions if inst.op == "fmul")
    return next((inst for inst in products if inst.operands in (factors, factors[::-1])), None)

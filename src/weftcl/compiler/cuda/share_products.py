"""Compute a product once where it is used with both signs: a GPU negates an operand for nothing.

In `while (x * x + y * y < 4) { ... x * x - y * y ... }` LLVM has moved the minus sign into the
second `y * y`, and no longer sees that it is the first.
"""

from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Block, Function, Instruction, Value


def share_products(function: Function) -> None:
    graph = Graph(function)
    products: dict[frozenset[Value], tuple[Instruction, Block]] = {}
    for block in graph.order:
        for inst in block.instructions:
            if inst.op != "fmul":
                continue
            factors = list(map(_without_sign, inst.operands))
            signs = sum(a is not b for a, b in zip(factors, inst.operands, strict=True))
            earlier = products.get(frozenset(factors))
            if not signs:
                products[frozenset(factors)] = inst, block
            elif signs == 1 and earlier and graph.dominates(earlier[1], block):
                inst.op, inst.operands = "fneg", [earlier[0]]


def _without_sign(value: Value) -> Value:
    return value.operands[0] if isinstance(value, Instruction) and value.op == "fneg" else value

"""What a call costs, by a plain count of the instructions that it may run."""

from weftcl.compiler.analysis.addresses import address_steps
from weftcl.compiler.analysis.calls import callees_first
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Function, Instruction, Module
from weftcl.protocol.tuples import NamedTuple

_ITERATIONS = 8


class Work(NamedTuple):
    arithmetic: float
    bits: float
    """Of the results of all that arithmetic."""
    accesses: float
    """To memory other than the callee's own, whose addresses may differ between lanes."""


def count_work(kernel: Function, module: Module) -> dict[str, Work]:
    """For each function that the kernel calls."""
    found: dict[str, Work] = {}
    for function in callees_first(kernel, module)[:-1]:
        graph, totals = Graph(function), [0.0, 0.0, 0.0]
        rare = graph.rare_blocks()
        for block in (block for block in graph.order if block not in rare):
            weight = _ITERATIONS ** graph.depth(block)
            for inst in block.instructions:
                for index, amount in enumerate(found.get(inst.detail) or _own_work(inst)):
                    totals[index] += weight * amount
        found[function.name] = Work(*totals)
    return found


def _own_work(inst: Instruction) -> Work:
    if inst.op in ops.ACCESSES:
        root, _ = address_steps(ops.address(inst))
        if not (isinstance(root, Instruction) and root.op == "alloca"):
            return Work(0, 0, 1)
    return Work(0, 0, 0) if inst.op in ("phi", "gep", "br") else Work(1, max(32, inst.type.bits), 0)

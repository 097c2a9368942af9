"""What a call costs, by a plain count of the instructions that it may run."""

from collections.abc import Container

from weftcl.compiler.analysis.addresses import address_steps
from weftcl.compiler.analysis.calls import callees_first
from weftcl.compiler.cpu.groups.private_uses import ParameterUses, find_uses, pointers_among
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Function, Instruction, Module, Value
from weftcl.protocol.tuples import NamedTuple

_ITERATIONS = 8


class Work(NamedTuple):
    arithmetic: float
    bits: float
    """Of the results of all that arithmetic."""
    accesses: float
    """Those that may lie apart for the lanes: to neither the callee's nor interleaved memory."""


def count_work(kernel: Function, module: Module, parameters: ParameterUses) -> dict[str, Work]:
    """For each function that the kernel calls."""
    found: dict[str, Work] = {}
    functions = callees_first(kernel, module)
    interleaved = _interleaved_pointers(functions, parameters)
    for function in functions[:-1]:
        graph, totals = Graph(function), [0.0, 0.0, 0.0]
        rare = graph.rare_blocks()
        for block in (block for block in graph.order if block not in rare):
            weight = _ITERATIONS ** graph.depth(block)
            for inst in block.instructions:
                for index, amount in enumerate(
                    found.get(inst.detail) or _own_work(inst, interleaved)
                ):
                    totals[index] += weight * amount
        found[function.name] = Work(*totals)
    return found


def _interleaved_pointers(functions: list[Function], parameters: ParameterUses) -> set[Value]:
    """Those that some call makes point to interleaved memory, from the kernel down."""
    found: set[Value] = set()
    for function in reversed(functions) if any(map(any, parameters.values())) else ():
        users = function.users()
        for variable in (inst for inst in function.instructions() if inst.op == "alloca"):
            if (uses := find_uses(variable, users, parameters)) and uses.word:
                found |= uses.pointers
        for call in (inst for inst in function.instructions() if inst.detail in parameters):
            pairs = zip(pointers_among(call.operands), parameters[call.detail], strict=True)
            found.update(*(uses.pointers for given, uses in pairs if uses and given in found))
    return found


def _own_work(inst: Instruction, interleaved: Container[Value]) -> Work:
    if inst.op in ops.ACCESSES and ops.address(inst) not in interleaved:
        root, _ = address_steps(ops.address(inst))
        if not (isinstance(root, Instruction) and root.op == "alloca"):
            return Work(0, 0, 1)
    return Work(0, 0, 0) if inst.op in ("phi", "gep", "br") else Work(1, max(32, inst.type.bits), 0)

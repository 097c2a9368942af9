"""Keep LLVM from hoisting more broadcast loads out of a loop than there are registers.

It would spill each as a whole vector, and a loop over a group's few vectors never repays that.
So their addresses get an offset of zero, which each iteration reads from a volatile variable.
Needs: widened code.
"""

from collections import defaultdict

from weftcl.compiler.analysis.early import early_costs
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.types import I64
from weftcl.compiler.ir.values import (
    Function,
    Instruction,
    Value,
    constant,
    is_undefined,
    number_of,
)

_ADDRESS_INSTRUCTIONS = 64
_FEWEST_FROM_ONE_BASE = 4
"""Each base needs a register and an addition."""


def keep_broadcasts_in_loops(function: Function, machine: Machine) -> bool:
    """Return whether anything changed."""
    broadcast = set(filter(None, map(_load_broadcast_by, function.instructions())))
    if len(broadcast) <= machine.registers:
        return False
    graph = Graph(function)
    crowds = {loop: _invariant_loads(graph, loop, broadcast) for loop in graph.loops}
    crowds = {loop: loads for loop, loads in crowds.items() if len(loads) > machine.registers}
    if not crowds:
        return False
    zeros: dict[Instruction, Value] = {}
    variable = Builder(function, function.blocks[0]).alloca(I64.size, I64.align)
    clearing = Instruction("store", operands=[constant(I64, 0), variable], align=I64.align)
    function.blocks[0].instructions.insert(1, clearing)
    for loop, loads in crowds.items():
        zero = Instruction("load", I64, [variable], flags="volatile", align=I64.align)
        loop.header.instructions.insert(len(loop.header.phis()), zero)
        zeros |= dict.fromkeys(loads, zero)

    def pin(build: Builder, inst: Instruction) -> None:
        if inst in zeros:
            base, offset = _base_and_offset(inst.operands[0])
            inst.operands[0] = build.gep(build.gep(base, zeros[inst]), offset)

    rewrite(function, pin)
    return True


def _load_broadcast_by(inst: Instruction) -> Instruction | None:
    if inst.op != "shufflevector" or any(inst.numbers):
        return None
    single = inst.operands[0]
    if isinstance(single, Instruction) and single.op == "insertelement":
        rest, element, _ = single.operands
        if is_undefined(rest) and isinstance(element, Instruction) and ops.is_plain_access(element):
            return element
    return None


def _invariant_loads(graph: Graph, loop: Loop, broadcast: set[Instruction]) -> list[Instruction]:
    """Those that lie in no inner loop."""
    own = (block for block in loop.blocks if graph.loop_of[block] is loop)
    loads = [inst for block in own for inst in block.instructions if inst in broadcast]
    if not loads:
        return []
    inside = set(loop.instructions())
    early = early_costs(loop.instructions(), _ADDRESS_INSTRUCTIONS, lambda v: v not in inside)
    by_base: defaultdict[Value, list[Instruction]] = defaultdict(list)
    for load in loads:
        base, _ = _base_and_offset(load.operands[0])
        if base in early or base not in inside:
            by_base[base].append(load)
    return [
        load for each in by_base.values() if len(each) >= _FEWEST_FROM_ONE_BASE for load in each
    ]


def _base_and_offset(address: Value) -> tuple[Value, int]:
    offset = 0
    while isinstance(address, Instruction) and address.op == "gep":
        if (index := number_of(address.operands[1])) is None:
            break
        offset += index * address.numbers[0]
        address = address.operands[0]
    return address, offset

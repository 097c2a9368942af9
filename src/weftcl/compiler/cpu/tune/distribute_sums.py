"""Distribute a loop that carries more vectors than there are registers over several loops.

A product that is blocked by hand for a GPU keeps 16 to 64 sums, and each iteration would load and
store most of them. Loops with some of the sums each only repeat the loads that they share. They
take turns in strips of iterations, so that what the first has read is still in the cache.
Needs: widened code.
"""

from collections.abc import Collection, Iterable, Iterator

from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, before_terminator
from weftcl.compiler.ir.edges import add_incoming, clone_blocks, incoming, merge_edges, retarget
from weftcl.compiler.ir.types import I32, VectorType
from weftcl.compiler.ir.values import Block, Function, Instruction, Value, constant, resolve

_SPARE_REGISTERS = 4
_MAX_SUMS = 256
_SPILL_COST, _BROADCAST_COST, _SCALAR_COST = 2, 0.5, 0.25
"""In simple operations on a register. A broadcast misses the cache less often than a vector."""
_STRIP_ITERATIONS = 64

_Slice = set[Instruction]
"""Instructions of the loop, with all in it that they depend on."""


def distribute_sums(function: Function, machine: Machine) -> bool:
    """Return whether anything changed."""
    changed = False
    for loop in [block for block in function.blocks if _only_computes(block)]:
        if parts := _partition(loop, machine):
            _distribute(function, loop, parts)
            changed = True
    return changed


def _only_computes(block: Block) -> bool:
    """Whether it is a loop by itself, with one entry and one exit, that writes no memory."""
    return (
        block.successors.count(block) == len(block.successors) - 1 == 1
        and all(len(phi.blocks) == 2 for phi in block.phis())
        and all(not ops.has_effect(i) or i.op == "prefetch" for i in block.instructions[:-1])
    )


def _partition(loop: Block, machine: Machine) -> list[_Slice]:
    """The loops that are to take its place, if they are faster. Sums fill half the registers."""
    sums = [phi for phi in loop.phis() if isinstance(phi.type, VectorType)]
    registers = {phi: machine.registers_for(phi.type.bits) for phi in sums}
    if sum(registers.values()) <= machine.registers - _SPARE_REGISTERS or len(sums) > _MAX_SUMS:
        return []
    costs = {inst: _cost(inst, machine) for inst in loop.instructions}

    def code_for(group: list[Instruction]) -> _Slice:
        return _slice([*group, loop.terminator], costs)

    def cost_of(groups: Iterable[list[Instruction]]) -> float:
        return sum(costs[inst] for group in groups for inst in code_for(group))

    def bisect(group: list[Instruction]) -> list[list[Instruction]]:
        if len(group) == 1 or 2 * sum(map(registers.__getitem__, group)) <= machine.registers:
            return [group]
        return [part for half in min(_halvings(group), key=cost_of) for part in bisect(half)]

    groups = bisect(sums)
    repeated = cost_of(groups) - cost_of([sums])
    is_faster = len(groups) > 1 and repeated < _SPILL_COST * sum(registers.values())
    return list(map(code_for, groups)) if is_faster else []


def _halvings(sums: list[Instruction]) -> Iterator[tuple[list[Instruction], list[Instruction]]]:
    """Sums mostly come in the order of an array. These cut each dimension that it can have."""
    for period in range(len(sums), 1, -1):
        if len(sums) % period == 0:
            first = [phi for n, phi in enumerate(sums) if n % period < period // 2]
            yield first, [phi for n, phi in enumerate(sums) if n % period >= period // 2]


def _cost(inst: Instruction, machine: Machine) -> float:
    if inst.op in ("phi", "gep", "insertelement", "shufflevector"):
        return 0
    registers = machine.registers_for(inst.type.bits)
    if inst.op in ("fdiv", *ops.DIVISIONS) or (inst.op == "call" and inst.detail != "llvm.fma"):
        return machine.division_cost * registers
    if isinstance(inst.type, VectorType):
        return registers
    return _BROADCAST_COST if inst.op == "load" else _SCALAR_COST


def _slice(results: Collection[Instruction], loop: Collection[Instruction]) -> _Slice:
    found, pending = set(results), list(results)
    while pending:
        for operand in pending.pop().operands:
            if isinstance(operand, Instruction) and operand in loop and operand not in found:
                found.add(operand)
                pending.append(operand)
    return found


def _distribute(function: Function, loop: Block, parts: list[_Slice]) -> None:
    """The block stays as the latch of the loop over strips."""
    inside, others = set(loop.instructions), [b for b in function.blocks if b is not loop]
    used = inside.intersection(v for b in others for i in b.instructions for v in i.operands)
    parts[0] |= _slice([inst for inst in inside if inst.op == "prefetch"], inside)
    parts[-1] |= _slice(used.difference(*parts), inside)
    before = merge_edges(function, [block for block in others if loop in block.successors], loop)
    after = merge_edges(function, [loop], loop.successors[loop.successors[0] is loop])
    slots = _park_sums(function, before, loop, parts)

    build = Builder(function)
    retarget(before, loop, header := build.block)
    carried = [phi for phi in loop.phis() if phi not in slots and any(phi in p for p in parts)]
    shared = {phi: build.phi(phi.type, (incoming(phi, before), before)) for phi in carried}
    results: dict[Value, Value] = {}
    for part in parts:
        own = {phi: _volatile(build.load(phi.type, slots[phi])) for phi in slots if phi in part}
        results |= _run_strip(build, loop, part, shared | own)
        for phi in own:
            _volatile(build.store(resolve(incoming(phi, loop), results), slots[phi]))
    for phi, start in shared.items():
        add_incoming(start, resolve(incoming(phi, loop), results), loop)
    build.jump(loop)
    retarget(loop, loop, header)
    loop.instructions = [loop.terminator]

    with before_terminator(function, after) as build:
        for phi, slot in slots.items():
            if (result := incoming(phi, loop)) in used:
                results[result] = _volatile(build.load(phi.type, slot))
    function.replace(results)


def _park_sums(
    function: Function, before: Block, loop: Block, parts: list[_Slice]
) -> dict[Instruction, Instruction]:
    """Give each sum that only one loop has a volatile variable, where it waits between strips.

    If it were a value that lives across the other loops, LLVM would spill inside those.
    """
    slots = {}
    with before_terminator(function, before) as build:
        for phi in loop.phis():
            if isinstance(phi.type, VectorType) and sum(phi in part for part in parts) == 1:
                slots[phi] = build.alloca(phi.type.size, phi.type.align)
                _volatile(build.store(incoming(phi, before), slots[phi]))
    return slots


def _volatile(access: Instruction) -> Instruction:
    access.flags = "volatile"
    return access


def _run_strip(
    build: Builder, loop: Block, part: _Slice, starts: dict[Instruction, Instruction]
) -> dict[Value, Value]:
    """Return the copies of its instructions."""
    before, twins = build.block, dict[Value, Value]()
    code = Block([inst for inst in loop.instructions[:-1] if inst in part])
    body = clone_blocks([code], twins)[code]
    for phi, twin in zip(code.phis(), body.phis(), strict=True):
        twin.operands, twin.blocks = [starts[phi], incoming(twin, loop)], [before, body]
    build.function.blocks.append(body)
    build.jump(body)
    build.block, after = body, build.function.new_block()
    count = Instruction("phi", I32, [constant(I32, 0)], blocks=[before])
    body.instructions.insert(0, count)
    add_incoming(count, following := build.add(count, 1, "nuw nsw"), body)
    (test,) = (twins.get(value, value) for value in loop.terminator.operands)
    goes_on = test if loop.successors[0] is loop else build.invert(test)
    is_in_strip = build.icmp("ult", following, _STRIP_ITERATIONS)
    build.branch(build.binary("and", goes_on, is_in_strip), body, after)
    build.block = after
    return twins

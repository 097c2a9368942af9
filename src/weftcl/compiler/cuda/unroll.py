"""Unroll the loops that pay on a GPU and that LLVM would leave alone."""

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import add_incoming, retarget, take_incoming
from weftcl.compiler.ir.loop_hints import UNROLL_FULLY
from weftcl.compiler.ir.types import CONSTANT, GLOBAL, space_of
from weftcl.compiler.ir.values import Block, Constant, Function, Instruction, Value

_REGISTER_BYTES = 512
_SHORT_LOOP = 32
_COPIES_LOG2 = 3


def unroll(function: Function) -> None:
    graph = Graph(function)
    for loop in graph.loops:
        if not loop.is_innermost:
            continue
        if any(_indexes_small_array(inst) for inst in loop.instructions()):
            for latch in loop.latches:
                latch.terminator.detail = UNROLL_FULLY
        elif len(loop.blocks) == 1 and len(graph.predecessors[loop.header]) == 2:
            (before,) = set(graph.predecessors[loop.header]) - {loop.header}
            _unroll_strided(function, before, loop.header)


def _indexes_small_array(inst: Instruction) -> bool:
    """Only with constant indices can a private array live in registers."""
    if inst.op != "gep" or isinstance(inst.operands[1], Constant):
        return False
    while inst.op == "gep" and isinstance(inst.operands[0], Instruction):
        inst = inst.operands[0]
    return inst.op == "alloca" and inst.numbers[0] <= _REGISTER_BYTES


def _unroll_strided(function: Function, before: Block, loop: Block) -> None:
    """A short `for (i = id; i < end; i += size)` spends its time waiting for one load at a time.

    LLVM cannot count its trips, since `i` may wrap. In front of it goes a loop of several copies
    with no test between them, which runs while more than that many trips are left.
    """
    found = _counter_stride_and_test(loop)
    phis = loop.phis()
    body = loop.instructions[len(phis) : -1]
    has_calls = any(inst.op == "call" and ops.has_effect(inst) for inst in body)
    if not found or len(body) > _SHORT_LOOP or has_calls or not any(map(_loads_from_buffer, body)):
        return
    counter, stride, test = found
    head, bulk = Builder(function), Builder(function)
    retarget(before, loop, head.block)
    starts = {phi: head.phi(phi.type, (take_incoming(phi, before), before)) for phi in phis}
    now, end = starts[counter], test.operands[1]
    share = head.binary("lshr", head.binary("sub", end, now), _COPIES_LOG2)
    has_room = head.binary("and", head.icmp(test.detail, now, end), head.icmp("ugt", share, stride))
    head.branch(has_room, bulk.block, loop)

    values = dict[Value, Value](starts.items())
    for _ in range(1 << _COPIES_LOG2):
        for inst in body:
            values[inst] = bulk.append(inst.copy([values.get(v, v) for v in inst.operands]))
        values = {phi: values.get(next_ := _incoming(phi, loop), next_) for phi in phis}
    bulk.jump(head.block)
    for phi, start in starts.items():
        add_incoming(start, values[phi], bulk.block)
        add_incoming(phi, start, head.block)


def _counter_stride_and_test(loop: Block) -> tuple[Instruction, Value, Instruction] | None:
    test = next(iter(loop.terminator.operands), None)
    if not isinstance(test, Instruction) or test.detail not in ("slt", "ult") or test.op != "icmp":
        return None
    step, end = test.operands
    if loop.successors[0] is not loop or not isinstance(step, Instruction) or step.op != "add":
        return None
    for counter in loop.phis():
        if counter in step.operands and _incoming(counter, loop) is step:
            stride = step.operands[step.operands[0] is counter]
            is_fixed = stride not in loop.instructions and end not in loop.instructions
            is_countable = isinstance(stride, Constant) and (stride.number == 1 or step.flags)
            return (counter, stride, test) if is_fixed and not is_countable else None
    return None


def _incoming(phi: Instruction, source: Block) -> Value:
    return phi.operands[phi.blocks.index(source)]


def _loads_from_buffer(inst: Instruction) -> bool:
    is_load = inst.op == "load" and ops.is_plain_access(inst)
    return is_load and space_of(ops.address(inst).type) in (GLOBAL, CONSTANT)

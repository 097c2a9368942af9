"""Unroll the loops that pay on a GPU and that LLVM would leave alone."""

from weftcl.compiler.analysis.counted_loops import CountedLoop, as_counted
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import add_incoming, incoming, merge_edges, retarget, take_incoming
from weftcl.compiler.ir.loop_hints import UNROLL_FULLY
from weftcl.compiler.ir.types import CONSTANT, GLOBAL, space_of
from weftcl.compiler.ir.values import Block, Constant, Function, Instruction, Value

SHORT_LOOP = 32
"""Up to this many instructions, a trip is too brief to cover the wait for a load."""
_REGISTER_BYTES = 512
_BATCHES = (8, 4, 2)


def unroll(function: Function) -> None:
    graph, strided = Graph(function), []
    for loop in graph.loops:
        if not loop.is_innermost:
            continue
        if any(_indexes_small_array(inst) for inst in loop.instructions()):
            for latch in loop.latches:
                latch.terminator.detail = UNROLL_FULLY
        elif len(loop.blocks) == 1 and _waits_for_loads(loop.header):
            counted = as_counted(graph, loop)
            if counted and counted.is_strided:
                strided.append(counted)
    if strided:
        _gather_results(function, [counted.latch for counted in strided])
    for counted in strided:
        _unroll_strided(function, counted)


def _indexes_small_array(inst: Instruction) -> bool:
    """Only with constant indices can a private array live in registers."""
    if inst.op != "gep" or isinstance(inst.operands[1], Constant):
        return False
    while inst.op == "gep" and isinstance(inst.operands[0], Instruction):
        inst = inst.operands[0]
    return inst.op == "alloca" and inst.numbers[0] <= _REGISTER_BYTES


def _waits_for_loads(block: Block) -> bool:
    has_calls = any(inst.op == "call" and ops.has_effect(inst) for inst in block.instructions)
    is_short = len(block.instructions) <= SHORT_LOOP
    return is_short and not has_calls and any(map(_loads_from_buffer, block.instructions))


def _unroll_strided(function: Function, counted: CountedLoop) -> None:
    """A short `for (i = id; i < end; i += size)` spends its time waiting for one load at a time.

    LLVM cannot count its trips, since `i` may wrap. In front of it go batches of copies with no
    test between them. Each runs if that many trips are left, and the largest repeats.
    """
    before, loop, phis = counted.before, counted.latch, counted.latch.phis()
    after = loop.successors[1]
    starts = [(before, {phi: take_incoming(phi, before) for phi in phis})]
    head = Builder(function)
    retarget(before, loop, head.block)
    for copies in _BATCHES:
        now = {phi: head.phi(phi.type, *((v[phi], b) for b, v in starts)) for phi in phis}
        batch, rest = Builder(function), Builder(function)
        has_trips = _has_trips(head, counted, now[counted.counter], copies)
        head.branch(has_trips, batch.block, rest.block)
        nexts: dict[Instruction, Value] = dict(now.items())
        for _ in range(copies):
            values = dict[Value, Value](nexts.items())
            for inst in loop.instructions[len(phis) : -1]:
                values[inst] = batch.append(inst.copy([values.get(v, v) for v in inst.operands]))
            nexts = {phi: values.get(value := incoming(phi, loop), value) for phi in phis}
        for result in after.phis():
            add_incoming(result, values[result.operands[0]], batch.block)
        repeats = copies == _BATCHES[0]
        batch.branch(values[counted.test], head.block if repeats else rest.block, after)
        starts = [(head.block, dict(now.items()))]
        if repeats:
            for phi in phis:
                add_incoming(now[phi], nexts[phi], batch.block)
        else:
            starts.append((batch.block, nexts))
        head = rest
    for phi in phis:
        add_incoming(phi, head.phi(phi.type, *((v[phi], b) for b, v in starts)), head.block)
    head.jump(loop)


def _gather_results(function: Function, loops: list[Block]) -> None:
    """Put a block behind each loop, whose phis are all that later code uses of it."""
    home: dict[Value, Block] = {inst: loop for loop in loops for inst in loop.instructions}
    for loop in loops:
        merge_edges(function, [loop], loop.successors[1])
    results: dict[Value, Instruction] = {}
    for block in function.blocks:
        for inst in block.instructions:
            for index, value in enumerate(inst.operands):
                if home.get(value, block) is not block:
                    result = Instruction("phi", value.type, [value], blocks=[home[value]])
                    inst.operands[index] = results.setdefault(value, result)
    for value, result in results.items():
        home[value].successors[1].instructions.insert(0, result)


def _has_trips(build: Builder, counted: CountedLoop, now: Value, trips: int) -> Value:
    stride, end = counted.stride, counted.end
    is_modest = build.icmp("ult", stride, (1 << stride.type.bits) // _BATCHES[0])
    is_far = build.icmp("ugt", build.binary("sub", end, now), build.mul(stride, trips - 1))
    is_running = build.icmp(counted.test.detail, now, end)
    return build.binary("and", build.binary("and", is_running, is_modest), is_far)


def _loads_from_buffer(inst: Instruction) -> bool:
    is_load = inst.op == "load" and ops.is_plain_access(inst)
    return is_load and space_of(ops.address(inst).type) in (GLOBAL, CONSTANT)

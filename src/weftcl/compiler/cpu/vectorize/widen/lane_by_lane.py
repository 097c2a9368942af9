"""What has no vector form: atomics, volatile accesses and calls. The lanes take turns."""

from collections.abc import Sequence

from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.vectorize.widen.vectors import Vectors
from weftcl.compiler.errors import NotVectorizableError
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I1, I8, I32, VOID, StructType, Type, vector
from weftcl.compiler.ir.values import (
    Function,
    Instruction,
    Parameter,
    Value,
    constant,
    undefined,
    zero,
)

_COMBINED = frozenset({"add", "sub", "and", "or", "xor", *ops.ATOMIC_EXTREMES})
IN_TURN = ".turns."
"""After the name of a callee, and before a digit for each argument that tells if it is a vector."""


def can_combine(atomic: Instruction) -> bool:
    """Whether lanes that share its address need only one."""
    return atomic.op == "atomicrmw" and atomic.detail in _COMBINED


def merging(atomic: Instruction) -> str:
    """The operation that joins two updates of this kind."""
    return "add" if atomic.detail == "sub" else atomic.detail


def neutral(operation: str, bits: int) -> int:
    lowest = -(1 << bits - 1)
    return {"and": -1, "umin": -1, "max": lowest, "min": -1 - lowest}.get(operation, 0)


def in_turn(
    vectors: Vectors, inst: Instruction, operands: list[Value], wide: Sequence[bool]
) -> Value:
    build = vectors.build
    mask = operands.pop() if inst.masked else None
    single = inst.copy(operands)
    single.masked = False
    if vectors.width == 1:
        return _if(vectors, mask, single)
    if mask and not wide[-1]:
        mask = vectors.splat(mask)
    if can_combine(inst) and not wide[0]:
        given = operands[1] if wide[1] else vectors.splat(operands[1])
        return _update_once(vectors, single, given, mask)
    every = constant(I32, (1 << vectors.width) - 1)
    lanes = build.resize(vectors.bits(mask), I32) if mask else every
    if isinstance(inst.type, StructType) and inst.op != "cmpxchg":
        raise NotVectorizableError(f"`{inst.detail}` returns a struct", inst.place)
    if inst.op == "call" and not inst.detail.startswith("llvm."):
        # Each sine has such a call, checked code has hundreds, and LLVM is slow over as many loops.
        digits = "".join(str(int(is_wide)) for is_wide in wide[: len(operands)])
        name = inst.detail + IN_TURN + digits
        return build.call(name, vectors.widened(inst.type), *operands, lanes)
    if inst.op != "cmpxchg":
        return _loop(vectors, single, wide, lanes, inst.type)
    old = _loop(vectors, single, wide, lanes, inst.operands[1].type)
    expected = operands[1] if wide[1] else vectors.splat(operands[1])
    return vectors.struct([old, build.icmp("eq", old, expected)])


def define_turns(call: Instruction, width: int, machine: Machine) -> Function:
    """The function that a call with `IN_TURN` in its name stands for."""
    callee, _, digits = call.detail.rpartition(IN_TURN)
    parameters = [Parameter(operand.type) for operand in call.operands]
    build = Builder(Function(call.detail, call.type, parameters, attributes="noinline"))
    single = Instruction("call", call.type.scalar, parameters[:-1], callee)
    wide = [digit == "1" for digit in digits]
    results = _loop(Vectors(build, width, machine), single, wide, parameters[-1], single.type)
    build.ret(*([] if call.type is VOID else [results]))
    return build.function


def _if(vectors: Vectors, condition: Value | None, inst: Instruction) -> Value:
    build = vectors.build
    if condition is None:
        return build.append(inst)
    if inst.type is VOID:
        with build.when(condition):
            return build.append(inst)
    return build.either(condition, lambda: [build.append(inst)], lambda: [zero(inst.type)])[0]


def _update_once(vectors: Vectors, atomic: Instruction, given: Value, mask: Value | None) -> Value:
    """One atomic for all lanes. Each gets what it would have seen in its turn."""
    build, width = vectors.build, vectors.width
    merge = merging(atomic)
    nothing = constant(given.type, neutral(merge, atomic.type.bits))

    def moved_up(value: Value, distance: int) -> Value:
        lanes = [lane - distance if lane >= distance else width for lane in range(width)]
        return build.shuffle(value, lanes, nothing)

    given = build.select(mask, given, nothing) if mask else given
    before, distance = moved_up(given, 1), 1
    while distance < width:
        before, distance = build.updated(merge, before, moved_up(before, distance)), 2 * distance
    atomic.operands[1] = build.reduce(ops.ATOMIC_EXTREMES.get(merge, merge), given)
    old = vectors.splat(_if(vectors, mask and vectors.any(mask), atomic))
    return build.updated(atomic.detail, old, before)


def _loop(
    vectors: Vectors, inst: Instruction, wide: Sequence[bool], waiting: Value, result: Type
) -> Value:
    """Operands and results pass through the stack, from where a lane's are quick to reach."""
    build, width = vectors.build, vectors.width
    spilled = {}
    for index, operand in enumerate(inst.operands):
        if wide[index]:
            element = _in_memory(operand.type.scalar)
            spilled[index] = vectors.spill(
                build.cast("zext", operand, vector(element, width)), index + 2
            )
    results = vectors.scratch(max(8, result.size) * width, 1)
    with build.each_set_bit(waiting) as lane:
        for index, memory in spilled.items():
            type = inst.operands[index].type.scalar
            own = build.load(_in_memory(type), build.gep(memory, lane, type.size))
            inst.operands[index] = build.cast("trunc", own, type)
        build.append(inst)
        if result is not VOID:
            own_result = build.cast("zext", vectors.fields(inst)[0], _in_memory(result))
            build.store(own_result, build.gep(results, lane, result.size))
    if result is VOID:
        return undefined(VOID)
    gathered = build.freeze(build.load(vector(_in_memory(result), width), results, 16))
    return build.cast("trunc", gathered, vector(result, width))


def _in_memory(type: Type) -> Type:
    return I8 if type is I1 else type

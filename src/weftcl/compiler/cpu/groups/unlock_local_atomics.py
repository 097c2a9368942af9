"""Make atomics on local memory plain accesses: a work-group runs on one thread.

Needs: widened code, in which lanes already take their turns.
"""

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import LOCAL, space_of
from weftcl.compiler.ir.values import Function, Instruction, Value, undefined

_UPDATES = frozenset({"xchg", *ops.ATOMIC_EXTREMES, *ops.BINARY})


def unlock_local_atomics(function: Function) -> bool:
    if not any(inst.op in ops.ATOMICS for inst in function.instructions()):
        return False
    rewrite(function, _expand)
    return True


def _expand(build: Builder, inst: Instruction) -> Value | None:
    if inst.op not in ops.ATOMICS or space_of(inst.operands[0].type) != LOCAL:
        return None
    address, given = inst.operands[:2]
    if inst.op == "atomicrmw" and inst.detail not in _UPDATES:
        return None
    old = build.load(given.type, address, inst.align)
    if inst.op == "cmpxchg":
        matches = build.icmp("eq", old, given)
        build.store(build.select(matches, inst.operands[2], old), address, inst.align)
        pair: Value = undefined(inst.type)
        for index, field in enumerate((old, matches)):
            pair = build.append(
                Instruction("insertvalue", inst.type, [pair, field], numbers=(index,))
            )
        return pair
    build.store(build.updated(inst.detail, old, given), address, inst.align)
    return old

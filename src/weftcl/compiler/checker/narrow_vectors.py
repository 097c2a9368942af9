"""Make accesses to part of a vector as narrow as the source wrote them.

Clang reads a whole vector for `v.x`, and writes all of it back for `v.x = 1`. Taken at its word,
that reads what nothing has written, and races with whoever owns `v.y`.
"""

import math
from collections import defaultdict

from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import PRIVATE, VectorType, space_of
from weftcl.compiler.ir.values import Function, Instruction, Value, number_of, zero
from weftcl.compiler.lower.simplify import remove_dead_code


def narrow_vectors(function: Function) -> None:
    rewrite(function, _narrow_store)
    remove_dead_code(function)
    users: defaultdict[Value, list[Instruction]] = defaultdict(list)
    for inst in function.instructions():
        for operand in inst.operands:
            users[operand].append(inst)

    def narrow_load(build: Builder, load: Instruction) -> Value | None:
        if load.op != "load" or not isinstance(load.type, VectorType) or _is_private(load, 0):
            return None
        lanes = {lane for user in users[load] for lane in _lanes_used(load, load.type.count, user)}
        if len(lanes) == load.type.count:
            return None
        vector: Value = zero(load.type)
        for lane in sorted(lanes):
            element = load.copy(load.operands, load.type.element)
            _move_to_lane(build, element, 0, lane, load.type.element.size)
            vector = build.insert(vector, element, lane)
        return vector

    rewrite(function, narrow_load)


def _is_private(access: Instruction, index: int) -> bool:
    return space_of(access.operands[index].type) == PRIVATE


def _lanes_used(vector: Value, count: int, user: Instruction) -> list[int]:
    if user.op == "extractelement" and (lane := number_of(user.operands[1])) is not None:
        return [lane % count]
    if user.op == "shufflevector":
        return [n % count for n in user.numbers if n >= 0 and user.operands[n // count] is vector]
    return list(range(count))


def _narrow_store(build: Builder, store: Instruction) -> Value | None:
    """The load, the change and the store stand at one place in the source."""
    if store.op != "store" or _is_private(store, 1):
        return None
    changed, address = store.operands
    if not isinstance(changed, Instruction) or changed.op not in ("insertelement", "shufflevector"):
        return None
    old = changed.operands[0]
    if not isinstance(old, Instruction) or old.op != "load" or old.operands[0] is not address:
        return None
    if old.place != store.place or old.type is not changed.type:
        return None
    if changed.op == "shufflevector":
        new = [lane for lane, source in enumerate(changed.numbers) if source != lane]
        count = len(changed.numbers)
        if any(changed.numbers[lane] < count for lane in new):
            return None
        elements = {n: build.extract(changed.operands[1], changed.numbers[n] - count) for n in new}
    elif (lane := number_of(changed.operands[2])) is not None:
        elements = {lane: changed.operands[1]}
    else:
        return None
    for lane, element in elements.items():
        _move_to_lane(build, store.copy([element, address]), 1, lane, element.type.size)
    return address


def _move_to_lane(build: Builder, access: Instruction, index: int, lane: int, size: int) -> None:
    access.operands[index] = build.gep(access.operands[index], lane * size)
    access.align = math.gcd(access.align, lane * size)
    build.append(access)

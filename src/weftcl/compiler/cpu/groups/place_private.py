"""Move private variables into the vector's memory.

Word k of lane l lies at `k * width + l`, so that an index which is the same for all lanes makes one
contiguous access. That needs every use of a variable's address in sight; a variable whose address
escapes gets one plain copy for each lane.
Needs: blocks with definitions before uses; no vector types or block moves, unless `width` is 1.
"""

import math
from collections import Counter, defaultdict

from weftcl.compiler.analysis.affine import trailing_zeros
from weftcl.compiler.analysis.alignment import low_zeros
from weftcl.compiler.analysis.lanes import Position, PrivateLayout
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.bits import regroup
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I32, FloatType, IntType, PointerType, integer, round_up
from weftcl.compiler.ir.values import (
    Function,
    Instruction,
    Value,
    constant,
    is_undefined,
    undefined,
)
from weftcl.compiler.lower.simplify import remove_dead_code

_DERIVATIONS = ("gep", "addrspacecast", "phi", "select", "freeze")
_MOST_ZEROS = 4


def place_private(
    function: Function, position: Position, width: int, layout: PrivateLayout
) -> None:
    variables = [inst for inst in function.instructions() if inst.op == "alloca"]
    if not variables:
        return
    users = function.users()
    placer = _Placer(position, width)
    for variable in variables:
        placer.plan(variable, users, layout)
    rewrite(function, placer.expand)
    for phi, mirror in placer.phis:
        mirror.operands = [placer.offsets.get(value) or undefined(I32) for value in phi.operands]
        mirror.blocks = list(phi.blocks)
    function.replace(placer.replaced)
    remove_dead_code(function)


def _trace(
    variable: Instruction, users: dict[Value, list[Instruction]]
) -> tuple[set[Value], list[Instruction]] | None:
    """The pointers into a variable and the accesses through them, if there are no other uses."""
    pointers: set[Value] = {variable}
    accesses, pending = [], [variable]
    while pending:
        pointer = pending.pop()
        for user in users[pointer]:
            if user.op in _DERIVATIONS:
                pending += [user] if user not in pointers else []
                pointers.add(user)
            elif ops.is_plain_access(user) and _moves_scalar_through(user, pointer):
                accesses.append(user)
            else:
                return None
    for merge in pointers:
        assert isinstance(merge, Instruction)
        merged = {"phi": merge.operands, "select": merge.operands[1:]}.get(merge.op, [])
        if not all(value in pointers or is_undefined(value) for value in merged):
            return None
    return pointers, accesses


def _moves_scalar_through(access: Instruction, pointer: Value) -> bool:
    value = ops.accessed_value(access)
    return value is not pointer and isinstance(value.type, IntType | FloatType | PointerType)


def _offset_zeros(pointers: set[Value]) -> dict[Value, int]:
    """The low bits of each pointer's distance from its variable that are certain to be zero."""
    zeros, users = dict.fromkeys(pointers, _MOST_ZEROS), defaultdict[Value, list[Value]](list)
    for pointer in pointers:
        assert isinstance(pointer, Instruction)
        if pointer.op == "gep" and pointer.numbers[0]:
            step = low_zeros(pointer.operands[1], {}) + trailing_zeros(pointer.numbers[0])
            zeros[pointer] = min(step, _MOST_ZEROS)
        for operand in pointer.operands:
            users[operand].append(pointer)
    pending = list(pointers)
    while pending:
        source = pending.pop()
        for user in (user for user in users[source] if zeros[user] > zeros[source]):
            zeros[user] = zeros[source]
            pending.append(user)
    return zeros


def _word_size(pointers: set[Value], accesses: list[Instruction]) -> int:
    """The commonest size of access, or less, so that each is whole words or inside one word.

    It is 0 if a pointer that is cast from bytes may break the alignment that its type promises.
    """
    zeros = _offset_zeros(pointers)
    types = [ops.accessed_value(access).type for access in accesses]
    word = Counter(type.size for type in types).most_common(1)[0][0] if types else 4
    for access, type in zip(accesses, types, strict=True):
        may_be_misaligned = 1 << zeros[ops.address(access)] < min(access.align, type.size)
        if may_be_misaligned or (type.bits != 8 * type.size and type.size > 1):
            return 0
        if access.align < type.size:
            word = min(word, access.align)
    return word


class _Placer:
    def __init__(self, position: Position, width: int) -> None:
        self.position, self.width = position, width
        self.whole: dict[Value, tuple[int, int]] = {}
        """For a variable with a copy for each lane: its start and size."""
        self.interleaved: dict[Value, tuple[int, int]] = {}
        """For each pointer into any other variable: its start and word size."""
        self.first_words: dict[tuple[int, int], Value] = {}
        """By those two, the address of the lane's first word."""
        self.offsets: dict[Value, Value] = {}
        self.phis: list[tuple[Instruction, Instruction]] = []
        self.replaced: dict[Value, Value] = {}

    def plan(
        self, variable: Instruction, users: dict[Value, list[Instruction]], layout: PrivateLayout
    ) -> None:
        traced = _trace(variable, users) if self.width > 1 else None
        word = _word_size(*traced) if traced else 0
        align = max(variable.align, word)
        size = round_up(variable.numbers[0], align)
        start = layout.reserve(size, align) * self.width
        if traced and word:
            self.interleaved.update(dict.fromkeys(traced[0], (start, word)))
        else:
            self.whole[variable] = (start, size)

    def expand(self, build: Builder, inst: Instruction) -> Value | None:
        if inst in self.whole:
            start, size = self.whole[inst]
            return build.gep(build.gep(self.position.memory, start), self.position.lane, size)
        if inst in self.interleaved:
            self.offsets[inst] = self._offset(build, inst)
            if inst.op == "alloca":
                start, word = self.interleaved[inst]
                variable = build.gep(self.position.memory, start)
                self.first_words[start, word] = build.gep(variable, self.position.lane, word)
        elif inst.op in ("load", "store") and ops.address(inst) in self.interleaved:
            self.replaced[inst] = self._access(build, inst)
            return self.replaced[inst]
        return None

    def _offset(self, build: Builder, pointer: Instruction) -> Value:
        """The bytes from the variable's start, as if it were not interleaved."""
        if pointer.op == "alloca":
            return constant(I32, 0)
        if pointer.op == "phi":
            self.phis.append((pointer, build.phi(I32)))
            return self.phis[-1][1]
        known = [self.offsets.get(operand) or undefined(I32) for operand in pointer.operands]
        if pointer.op == "select":
            return build.select(pointer.operands[0], *known[1:])
        if pointer.op == "gep":
            index = build.resize(pointer.operands[1], I32, signed=True)
            return build.add(known[0], build.mul(index, pointer.numbers[0]))
        return known[0]

    def _access(self, build: Builder, inst: Instruction) -> Value:
        start, word = self.interleaved[ops.address(inst)]
        offset, type = self.offsets[ops.address(inst)], ops.accessed_value(inst).type
        base = self.first_words[start, word]
        if type.size < word:
            base = build.gep(base, build.binary("and", offset, word - 1))
            offset = build.binary("and", offset, -word)
        first = build.gep(base, offset, self.width)
        piece = type if type.size <= word else integer(8 * word)
        places = [
            build.gep(first, n * word * self.width) for n in range(math.ceil(type.size / word))
        ]
        if inst.op == "load":
            pieces = [build.load(piece, place) for place in places]
            return pieces[0] if piece is type else regroup(build, pieces, type)[0]
        values = inst.operands[:1] if piece is type else regroup(build, inst.operands[:1], piece)
        for value, place in zip(values, places, strict=True):
            build.store(value, place)
        return first

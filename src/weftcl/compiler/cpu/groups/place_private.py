"""Move private variables into the vector's memory.

Word k of lane l lies at `k * width + l`, so that an index which is the same for all lanes makes one
contiguous access. That needs every use of a variable's address in sight; a variable whose address
escapes gets one plain copy for each lane. A function that is given such an address gets that of
lane 0's word, and its call has the size of the words of each pointer in `numbers`.
Needs: blocks with definitions before uses; no vector types or block moves, unless `width` is 1.
"""

import math
from collections.abc import Sequence

from weftcl.compiler.analysis.lanes import Position, PrivateLayout
from weftcl.compiler.cpu.groups.private_uses import (
    ParameterUses,
    Uses,
    derived_pointers,
    find_uses,
    pointers_among,
)
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.bits import regroup
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I32, PTR, integer, round_up
from weftcl.compiler.ir.values import Function, Instruction, Value, constant, undefined
from weftcl.compiler.lower.simplify import remove_dead_code
from weftcl.protocol.tuples import NamedTuple


def place_private(
    function: Function,
    position: Position,
    width: int,
    layout: PrivateLayout,
    callees: ParameterUses,
    words: Sequence[int] = (),
) -> None:
    """`words` are the `numbers` of the call for which the function is made."""
    variables = [inst for inst in function.instructions() if inst.op == "alloca"]
    if not variables and not words:
        return
    pointers = zip(pointers_among(function.parameters), words, strict=False)
    given = {_mark_start(function, pointer): word for pointer, word in pointers if word}
    users, placer = function.users(), _Placer(position, width)
    for root, word in given.items():
        placer.interleaved |= dict.fromkeys(derived_pointers(root, users), _Words(root, 0, word))
    for variable in variables:
        placer.plan(variable, find_uses(variable, users, callees) if width > 1 else None, layout)
    rewrite(function, placer.expand)
    for phi, mirror in placer.phis:
        mirror.operands = [placer.offsets.get(value) or undefined(I32) for value in phi.operands]
        mirror.blocks = list(phi.blocks)
    function.replace(placer.replaced)
    remove_dead_code(function)


def _mark_start(function: Function, parameter: Value) -> Instruction:
    """An instruction that stands for the parameter, as an `alloca` does for a variable."""
    mark = Instruction("freeze", parameter.type, [parameter])
    function.replace({parameter: mark})
    function.blocks[0].instructions.insert(0, mark)
    return mark


class _Words(NamedTuple):
    """Interleaved memory."""

    root: Instruction
    start: int
    size: int


class _Placer:
    def __init__(self, position: Position, width: int) -> None:
        self.position, self.width = position, width
        self.whole: dict[Value, tuple[int, int]] = {}
        """For a variable with a copy for each lane: its start and size."""
        self.interleaved: dict[Value, _Words] = {}
        """For each pointer into any other."""
        self.first_words: dict[_Words, tuple[Value, Value]] = {}
        """The addresses of lane 0's, and of the lane's own."""
        self.offsets: dict[Value, Value] = {}
        self.phis: list[tuple[Instruction, Instruction]] = []
        self.replaced: dict[Value, Value] = {}

    def plan(self, variable: Instruction, uses: Uses | None, layout: PrivateLayout) -> None:
        word = uses.word if uses else 0
        align = max(variable.align, word)
        size = round_up(variable.numbers[0], align)
        start = layout.reserve(size, align) * self.width
        if uses and word:
            self.interleaved |= dict.fromkeys(uses.pointers, _Words(variable, start, word))
        else:
            self.whole[variable] = (start, size)

    def expand(self, build: Builder, inst: Instruction) -> Value | None:
        if inst in self.whole:
            start, size = self.whole[inst]
            return build.gep(build.gep(self.position.memory, start), self.position.lane, size)
        if words := self.interleaved.get(inst):
            is_root = inst is words.root
            self.offsets[inst] = self._begin(build, words) if is_root else self._offset(build, inst)
        elif inst.op in ("load", "store") and ops.address(inst) in self.interleaved:
            self.replaced[inst] = self._access(build, inst)
            return self.replaced[inst]
        elif inst.flags == ops.WIDENABLE:
            self._pass_on(build, inst)
        return None

    def _begin(self, build: Builder, words: _Words) -> Value:
        if words.root.op == "alloca":
            first = build.gep(self.position.memory, words.start)
        else:
            first = build.cast("addrspacecast", words.root.operands[0], PTR)
        self.first_words[words] = first, build.gep(first, self.position.lane, words.size)
        return constant(I32, 0)

    def _pass_on(self, build: Builder, call: Instruction) -> None:
        passed = list(map(self.interleaved.get, pointers_among(call.operands)))
        if any(passed):
            call.numbers = tuple(words.size if words else 0 for words in passed)
        for index, argument in enumerate(call.operands):
            if words := self.interleaved.get(argument):
                address = build.gep(self.first_words[words][0], self.offsets[argument], self.width)
                call.operands[index] = build.cast("addrspacecast", address, argument.type)

    def _offset(self, build: Builder, pointer: Instruction) -> Value:
        """The bytes from the variable's start, as if it were not interleaved."""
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
        words = self.interleaved[ops.address(inst)]
        offset, type = self.offsets[ops.address(inst)], ops.accessed_value(inst).type
        base, word = self.first_words[words][1], words.size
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

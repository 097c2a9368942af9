"""Turn memcpy, memmove and memset into loads and stores, which can be widened and masked."""

import math

from weftcl.compiler.errors import NotVectorizableError
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I32, IntType, integer
from weftcl.compiler.ir.values import Function, Instruction, Value, constant, number_of

_MOVES = ("llvm.memcpy", "llvm.memmove", "llvm.memset")
_UNROLLED_WORDS = 64


def expand_block_moves(function: Function) -> None:
    if any(map(is_block_move, function.instructions())):
        rewrite(function, _expand)


def is_block_move(inst: Instruction) -> bool:
    return inst.detail.startswith(_MOVES)


def moved_word(move: Instruction) -> IntType:
    """What each of the loads and stores will take."""
    return integer(8 * math.gcd(4, number_of(move.operands[2]) or 0, move.align or 1))


def _expand(build: Builder, inst: Instruction) -> Value | None:
    if not is_block_move(inst):
        return None
    target, source, length = inst.operands[:3]
    size = number_of(length)
    if size is None:
        raise NotVectorizableError("a block of unknown length is copied", inst.place)
    word = moved_word(inst)
    count = size // word.size
    filler = None
    if inst.detail.startswith("llvm.memset"):
        filler = build.mul(build.resize(source, word), 0x01010101)

    def read(index: Value) -> Value:
        return filler or build.load(word, build.gep(source, index, word.size))

    def write(index: Value, value: Value) -> None:
        build.store(value, build.gep(target, index, word.size))

    if count <= _UNROLLED_WORDS or inst.detail == "llvm.memmove":
        indices = [constant(I32, index) for index in range(count)]
        for index, value in [(index, read(index)) for index in indices]:
            write(index, value)
    else:
        with build.count(0, constant(I32, count)) as counter:
            write(counter, read(counter))
    return target

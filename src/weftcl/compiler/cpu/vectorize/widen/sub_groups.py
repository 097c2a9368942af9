"""The sub-group primitives. A sub-group is one vector, so they are permutations and masks.

The mask of a call tells which lanes make it, so its operand `members` is of no use here.
"""

from collections.abc import Callable

from weftcl.compiler.cpu.vectorize.widen.vectors import Vectors
from weftcl.compiler.errors import NotVectorizableError
from weftcl.compiler.ir.types import I32, VOID
from weftcl.compiler.ir.values import TRUE, Instruction, Value, undefined


def _require_vectors(vectors: Vectors, inst: Instruction) -> None:
    if vectors.width == 1:
        raise NotVectorizableError("sub-group functions need vector code", inst.place)


def _shuffle(vectors: Vectors, inst: Instruction, operands: list[Value]) -> Value:
    _require_vectors(vectors, inst)
    build = vectors.build
    values = build.freeze(operands[1])
    sources = build.binary("and", build.freeze(operands[2]), vectors.width - 1)
    return build.pack(
        [build.extract(values, build.extract(sources, n)) for n in range(vectors.width)]
    )


def _ballot(vectors: Vectors, inst: Instruction, operands: list[Value]) -> Value:
    _require_vectors(vectors, inst)
    build = vectors.build
    votes = build.icmp("ne", build.freeze(operands[1]), 0)
    if inst.masked:
        votes = build.binary("and", votes, operands[-1])
    return vectors.splat(build.resize(vectors.bits(votes), I32))


def _active_lanes(vectors: Vectors, inst: Instruction, operands: list[Value]) -> Value:
    _require_vectors(vectors, inst)
    mask = operands[-1] if inst.masked else vectors.splat(TRUE)
    return vectors.splat(vectors.build.resize(vectors.bits(mask), I32))


def _barrier(vectors: Vectors, inst: Instruction, operands: list[Value]) -> Value:
    """Lanes run in step, so it is enough that the sub-group's work-items are the lanes."""
    _require_vectors(vectors, inst)
    return undefined(VOID)


SUB_GROUP_OPERATIONS: dict[str, Callable[[Vectors, Instruction, list[Value]], Value]] = {
    "__weft_shuffle": _shuffle,
    "__weft_ballot": _ballot,
    "__weft_active_lanes": _active_lanes,
    "__weft_sub_group_barrier": _barrier,
}

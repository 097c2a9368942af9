"""Find what `shuffle` leaves of a mask that is not constant. LLVM makes one instruction of it."""

from collections.abc import Iterable, Iterator

from weftcl.compiler.ir.values import Constant, Instruction, Value


def permutation_steps(code: Iterable[Instruction]) -> Iterator[list[Instruction]]:
    """For each element of a result: the instructions from its insertion back to its index."""
    for insertion in code:
        if insertion.op == "insertelement" and (
            pick := _as(insertion.operands[1], "extractelement")
        ):
            widening = _as(pick.operands[1], "zext")
            index = _as((widening or pick).operands[-1], "extractelement")
            if index and isinstance(index.operands[1], Constant):
                yield [insertion, pick, *filter(None, [widening]), index]


def _as(value: Value, op: str) -> Instruction | None:
    return value if isinstance(value, Instruction) and value.op == op else None

"""Compute vectors of 32-bit integers element by element, as the GPU will in the end.

Such vectors are mostly coordinates in an image. Only on scalars can LLVM see that one work-item's
`y + 1` is its neighbour's `y`, and so merge their reads.
"""

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I32, VectorType
from weftcl.compiler.ir.values import Function, Instruction, Value

_EXTREMES = ("llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax")


def split_coordinates(function: Function) -> None:
    rewrite(function, _expand)


def _expand(build: Builder, inst: Instruction) -> Value | None:
    type = inst.type
    if not isinstance(type, VectorType) or type.element is not I32:
        return None
    if inst.op not in ops.BINARY and inst.detail not in _EXTREMES:
        return None
    columns = [[build.extract(operand, n) for operand in inst.operands] for n in range(type.count)]
    return build.pack([build.append(inst.copy(operands, I32)) for operands in columns])

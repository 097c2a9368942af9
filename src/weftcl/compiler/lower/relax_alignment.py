"""Keep LLVM from choosing instructions that fault on a misaligned address.

Programs read a `float4` from any place in an array of floats, and some GPUs let them. Where the
address is aligned after all, the other instructions are just as fast.
"""

from weftcl.compiler.ir.values import Function

_HARMLESS_ALIGNMENT = 8


def relax_alignment(function: Function) -> None:
    for inst in function.instructions():
        is_plain = inst.op in ("load", "store") and inst.flags in ("", "volatile")
        if is_plain or inst.detail.startswith("llvm.mem"):
            inst.align = min(inst.align, _HARMLESS_ALIGNMENT)

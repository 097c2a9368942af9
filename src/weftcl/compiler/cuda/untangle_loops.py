"""Give each loop one entry, in a way that NVIDIA's assembler (13.0) compiles right.

Where lanes enter a loop at different places, the assembler can take the warp to stay together, and
keep one counter for all lanes. A single header does not stop that. So what such a loop carries is
made to look as if it differed between lanes.
"""

from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I32
from weftcl.compiler.ir.values import Block, Function, Value, zero
from weftcl.compiler.lower.make_reducible import make_reducible


def untangle_loops(function: Function) -> None:
    known = set(function.blocks)
    for loop in make_reducible(function).loops:
        if loop.header not in known:
            _veil_phis(function, loop.header)


def _veil_phis(function: Function, header: Block) -> None:
    phis = header.phis()
    build = Builder(Function(""))
    lane, processors = (
        build.pure_call(f"llvm.nvvm.read.ptx.sreg.{name}", I32) for name in ("laneid", "nsmid")
    )
    # No compiler knows that a GPU has at least one multiprocessor.
    is_true = build.icmp("ult", lane, build.mul(processors, 32))
    veiled: dict[Value, Value] = {phi: build.select(is_true, phi, zero(phi.type)) for phi in phis}
    for inst in function.instructions():
        inst.operands = [veiled.get(operand, operand) for operand in inst.operands]
    header.instructions[len(phis) : len(phis)] = build.block.instructions

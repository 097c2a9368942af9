"""Give a variable the value 0 on the paths on which the kernel never sets it.

In `float t; if (lid == 0) t = x;` the phi for t has one defined operand, and would pass for the
same in all work-items. Those that never set it would then overwrite it for the one that did.
Leaves: no phi with an undefined operand, so that passes can use one to mark an unused edge.
"""

from weftcl.compiler.ir.values import Function, is_undefined, zero


def define_variables(function: Function) -> None:
    for block in function.blocks:
        for phi in block.phis():
            phi.operands = [zero(phi.type) if is_undefined(v) else v for v in phi.operands]

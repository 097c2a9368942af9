"""Settle, for the CPU, what the front end and the library leave to the target."""

from collections.abc import Mapping

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import LOCAL, PRIVATE, space_of
from weftcl.compiler.ir.values import Function, Instruction, Value


def lower_builtins(function: Function, call_flags: Mapping[str, str]) -> None:
    """`call_flags` are for the calls of functions that were not inlined."""

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst.op == "call":
            inst.flags = call_flags.get(inst.detail, inst.flags)
        elif inst.op in ("load", "store"):
            if space_of(ops.address(inst).type) in (PRIVATE, LOCAL):
                inst.flags = inst.ordering = ""  # No other thread sees this memory.
            else:  # Programs pass host memory that is less aligned than their vector types.
                inst.align = min(inst.align, ops.accessed_value(inst).type.scalar.align)
        return None

    rewrite(function, expand)

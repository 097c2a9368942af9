"""What an instruction does to memory."""

from weftcl.compiler.checker.provenance import Origin, Origins
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.types import I64, VectorType
from weftcl.compiler.ir.values import Instruction, Value, constant, number_of
from weftcl.protocol.checks import Action
from weftcl.protocol.tuples import NamedTuple


class Access(NamedTuple):
    inst: Instruction
    action: Action
    address: Value
    origin: Origin
    size: Value
    align: int

    @property
    def writes(self) -> bool:
        return self.action != "read" and self.inst.op != "load"

    @property
    def fixed_size(self) -> int:
        """0 for a copy whose length is computed."""
        return number_of(self.size) or 0


def accesses_of(inst: Instruction, origins: Origins) -> list[Access]:
    if inst.op in ops.ACCESSES:
        type, address = ops.accessed_value(inst).type, ops.address(inst)
        size = type.count * type.element.size if isinstance(type, VectorType) else type.size
        action: Action = "read" if inst.op == "load" else "write"
        if inst.op in ops.ATOMICS or "atomic" in inst.flags:
            action = "atomic"
        return [Access(inst, action, address, origins[address], constant(I64, size), inst.align)]
    if inst.op != "call" or not inst.detail.startswith("llvm.mem"):
        return []
    target, source, length = inst.operands[:3]
    write = Access(inst, "write", target, origins[target], length, inst.align or 1)
    if inst.detail.startswith("llvm.memset"):
        return [write]
    return [write._replace(action="read", address=source, origin=origins[source]), write]

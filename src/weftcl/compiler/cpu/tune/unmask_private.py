"""Move whole vectors of private memory, and blend in a register what a mask would keep.

A load cannot take its value from a masked store that is still under way, and LLVM can keep neither
in a register. No lane is harmed: its word is its own, and an index that the whole tile shares is
valid if any work-item uses it.
Needs: linearized code.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.values import Function, Instruction, Value


def unmask_private(function: Function, addresses: Addresses, memory: Value, axes: int) -> bool:
    """`memory` is the start of the vector's private memory. Return whether anything changed."""

    def is_whole_vector(access: Instruction) -> bool:
        root, total = addresses.of(access)
        indices = total.without(addresses.lane).terms
        return (
            root is memory
            and addresses.stride(access) == ops.accessed_value(access).type.size
            and not any(addresses.divergence[index] & axes for index in indices)
        )

    masked = (inst for inst in function.instructions() if inst.masked and ops.is_plain_access(inst))
    if chosen := set(filter(is_whole_vector, masked)):
        rewrite(function, lambda build, inst: _unmask(build, inst) if inst in chosen else None)
    return bool(chosen)


def fixed_accesses(
    function: Function, addresses: Addresses, memory: Value, size: int
) -> set[Instruction]:
    """Those to a constant place in the `size` bytes of the vector's private memory."""

    def is_fixed(access: Instruction) -> bool:
        root, (terms, offset) = addresses.of(access)
        is_whole_vector = terms == {addresses.lane: ops.accessed_value(access).type.size}
        return root is memory and is_whole_vector and 0 <= offset < size

    return set(filter(is_fixed, filter(ops.is_plain_access, function.instructions())))


def _unmask(build: Builder, access: Instruction) -> Value:
    address, moved = ops.address(access), ops.accessed_value(access)
    old = build.freeze(build.load(moved.type, address, access.align))
    if access.op == "store":
        build.store(build.select(access.operands[-1], moved, old), address, access.align)
    return old

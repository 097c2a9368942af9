"""Give each array its own access, where work-items choose between two.

LLVM turns `c ? a[i] : b[i]` into one load through a selected pointer, which would be a gather.
Two masked accesses are contiguous. The same goes for two fixed places in private memory.
"""

from weftcl.compiler.analysis.addresses import address_steps, is_fixed_private
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.values import Function, Instruction, Value


def split_selected_arrays(function: Function, divergence: Divergence) -> bool:
    def is_selected(inst: Instruction) -> bool:
        if inst.op not in ("load", "store") or not ops.is_plain_access(inst):
            return False
        root, _ = address_steps(ops.address(inst))
        if not isinstance(root, Instruction) or root.op != "select":
            return False
        condition, *choices = root.operands
        arrays = [address_steps(choice)[0] for choice in choices]
        are_shared = not any(divergence[array] for array in arrays)
        return bool(divergence[condition]) and (are_shared or is_fixed_private(ops.address(inst)))

    selected = set(filter(is_selected, function.instructions()))
    if selected:
        rewrite(function, lambda build, inst: _split(build, inst) if inst in selected else None)
    return bool(selected)


def _split(build: Builder, access: Instruction) -> Value:
    select, steps = address_steps(ops.address(access))
    assert isinstance(select, Instruction)

    def through(address: Value) -> list[Value]:
        for index, scale in steps:
            address = build.gep(address, index, scale)
        twin = build.append(access.copy([*access.operands[:-1], address]))
        return [twin] if access.op == "load" else []

    condition, first, second = select.operands
    loaded = build.either(build.freeze(condition), lambda: through(first), lambda: through(second))
    return loaded[0] if loaded else select

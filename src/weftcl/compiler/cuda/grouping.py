"""What a kernel can tell of how its work-items are grouped."""

from weftcl.compiler.ir.types import LOCAL, space_of
from weftcl.compiler.ir.values import Function, Module
from weftcl.protocol.kernel import Kernel, Size, Variant

_FREE_QUERIES = ("weft.global_id.", "weft.global_size.", "weft.global_offset.")
_COLLECTIVES = (
    *("__weft_barrier", "__weft_sub_group_barrier", "__weft_shuffle", "__weft_ballot"),
    *("__weft_active_lanes", "__weft_group_scratch", "asm "),
)


def free_dimensions(function: Function, module: Module, kernel: Kernel) -> int:
    """Up to the last whose id the kernel uses, or 0 if it can tell its groups. Inline PTX might."""
    callees = {inst.detail for inst in function.instructions() if inst.op == "call"}
    queries = {name for name in callees if name.startswith("weft.")}
    if (
        any(not name.startswith(_FREE_QUERIES) for name in queries)
        or any(name.startswith(_COLLECTIVES) for name in callees)
        or has_local_memory(module, kernel)
    ):
        return 0
    return 1 + max((dim for dim in range(3) if f"weft.global_id.{dim}" in queries), default=0)


def has_local_memory(module: Module, kernel: Kernel) -> bool:
    return any(argument.kind == "local" for argument in kernel.arguments) or any(
        space_of(variable.type) == LOCAL for variable in module.globals.values()
    )


def known_local_size(kernel: Kernel, variant: Variant) -> Size | None:
    """The size of every group, those at the edges included."""
    return variant.local_size or (kernel.required_local_size if kernel.uniform_groups else None)

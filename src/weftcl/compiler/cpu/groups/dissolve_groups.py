"""Make a kernel whose groups have one work-item each blind to groups.

Programs choose that size for CPUs, but it leaves a vector nothing to hold. With no neighbour to
share with, local memory is private, barriers are void, and a group's id is its work-item's.
Needs: a prepared kernel, whose local ids and sizes have been folded.
"""

from weftcl.compiler.cpu.groups.split_regions import BARRIER
from weftcl.compiler.cpu.vectorize.widen.sub_groups import SUB_GROUP_OPERATIONS
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import LOCAL, VOID, space_of
from weftcl.compiler.ir.values import Function, Instruction, Module, Value, undefined

_MAX_LOCAL_BYTES = 8192
"""With a copy for each lane, more would crowd the cache."""
_NEEDING_GROUPS = {"__weft_group_scratch", "__weft_address_space", *SUB_GROUP_OPERATIONS}


def dissolve_groups(function: Function, module: Module) -> None:
    variables = [each for each in module.globals.values() if space_of(each.type) == LOCAL]
    if sum(variable.value_type.size for variable in variables) > _MAX_LOCAL_BYTES:
        return
    if any(inst.detail in _NEEDING_GROUPS for inst in function.instructions()):
        return
    rewrite(function, _expand)

    entry = function.blocks[0]
    body, entry.instructions = entry.instructions, []
    build = Builder(function, entry)
    copies: dict[Value, Value] = {
        each: build.cast("addrspacecast", build.alloca(each.value_type.size, each.align), each.type)
        for each in variables
    }
    entry.instructions += body
    function.replace(copies)
    module.globals = {name: each for name, each in module.globals.items() if each not in copies}


def _expand(build: Builder, inst: Instruction) -> Value | None:
    if inst.calls(BARRIER):
        return undefined(VOID)
    if inst.op != "call":
        return None
    query, _, dim = inst.detail.rpartition(".")

    def ask(name: str) -> Value:
        return build.pure_call(f"weft.{name}.{dim}", inst.type)

    if query == "weft.group_id":
        return build.binary("sub", ask("global_id"), ask("global_offset"), "nuw nsw")
    return ask("global_size") if query == "weft.group_count" else None

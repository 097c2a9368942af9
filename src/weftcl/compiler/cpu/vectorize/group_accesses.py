"""Find the accesses of a block that reach fields of one element, and can move as one.

Loads join the first of their group and stores the last, past nothing that they may overlap. Only a
work-item's own accesses count: without a barrier, those of others have no order.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.types import PointerType
from weftcl.compiler.ir.values import Block, Instruction

Group = dict[int, Instruction]
"""Accesses in program order, by the constant part of their addresses."""

_MAX_FIELDS = 16
_MAX_DISTANCE = 96
"""The most accesses that one may move past, which bounds time and live registers."""


def group_accesses(block: Block, addresses: Addresses) -> dict[Instruction, Group]:
    """A group for each plain access whose address differs between lanes."""
    groups: dict[Instruction, Group] = {}
    latest: dict[object, Group] = {}
    accesses: list[Instruction] = []
    for inst in block.instructions:
        if not ops.is_plain_access(inst):
            if ops.has_effect(inst):
                latest, accesses = {}, []
            continue
        if addresses.divergence[ops.address(inst)] & LANE:
            root, total = addresses.of(inst)
            type = ops.accessed_value(inst).type
            kind = type if isinstance(type, PointerType) else type.bits
            key = inst.op, root, frozenset(total.terms.items()), kind, inst.mask
            group = latest.get(key, {})
            if not (
                group
                and _fits(group, inst, addresses)
                and _can_meet(group, inst, accesses, groups, addresses)
            ):
                group = latest[key] = {}
            group[total.offset], groups[inst] = inst, group
        accesses.append(inst)
    return groups


def _fits(group: Group, access: Instruction, addresses: Addresses) -> bool:
    """Whether the group would still be distinct fields, of which no two lanes share any."""
    offset, type = addresses.of(access).bytes.offset, ops.accessed_value(access).type
    span = max(offset, *group) - min(offset, *group) + type.size
    if offset in group or (offset - next(iter(group))) % type.size or type.bits != 8 * type.size:
        return False
    stride = addresses.likely_stride(access)
    return span <= _MAX_FIELDS * max(4, type.size) and (not stride or span <= abs(stride))


def _can_meet(
    group: Group,
    access: Instruction,
    earlier: list[Instruction],
    groups: dict[Instruction, Group],
    addresses: Addresses,
) -> bool:
    members = list(group.values())
    recent = earlier[-_MAX_DISTANCE:]
    start = members[0] if access.op == "load" else members[-1]
    if start not in recent:
        return False
    between = recent[recent.index(start) + 1 :]
    if access.op == "load":
        # A store brings the earlier ones of its group down with it.
        stores = (s for e in between if e.op == "store" for s in groups.get(e, {0: e}).values())
        return not any(addresses.may_overlap(store, access) for store in stores)
    return not any(addresses.may_overlap(e, member) for e in between for member in members)

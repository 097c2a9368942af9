"""Decide how each load and store reaches the memory of a vector's lanes.

The plan is left in the instruction:

| `detail` | its address is | `numbers` |
|---|---|---|
| none | the same for all lanes | |
| `strided` | lane 0's | the stride, then the offset of each field if it moves a struct |
| `gather` | each lane's; best a shared pointer and a 32-bit index | a likely stride, if any |

Neighbouring strided accesses, such as the elements of a `float4`, are joined into one of a struct.
Needs: linearized code, in blocks with definitions before uses.
"""

import math
from typing import NamedTuple

from weftcl.compiler.analysis.affine import Affine, Sum, address_steps
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import LANE, Tile
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I1, I32, StructType, Type, integer
from weftcl.compiler.ir.values import (
    Block,
    Function,
    Instruction,
    Value,
    constant,
    number_of,
    undefined,
)
from weftcl.compiler.lower.simplify import remove_dead_code

_SMALL_OFFSET = 1 << 22
"""This far from a valid address, an offset into a small allocation still fits 32 bits."""
_MAX_FIELDS = 16


class _Group(NamedTuple):
    """Accesses with one stride, by their constant offset."""

    root: Value
    rest: dict[Value, int]
    stride: int
    members: dict[int, Instruction]


def plan_accesses(
    function: Function, divergence: Divergence, lane: Value, tile: Tile, large: bool
) -> None:
    planner = _Planner(divergence, lane, tile, large)
    for block in function.blocks:
        planner.find_groups(block)
    rewrite(function, planner.expand)
    remove_dead_code(function)


class _Planner:
    def __init__(self, divergence: Divergence, lane: Value, tile: Tile, large: bool) -> None:
        self.divergence, self.lane, self.tile, self.large = divergence, lane, tile, large
        self.offset_type = integer(64 if large else 32)
        self.affine = Affine(divergence, lane)
        self.groups: dict[Instruction, _Group] = {}
        self.loaded: dict[Instruction, Value] = {}
        self.first_lanes: dict[Value, Value] = {}
        self.block: Block | None = None

    def find_groups(self, block: Block) -> None:
        """Loads join the first of their group and stores the last, past nothing that may clash."""
        open_groups: dict[object, _Group] = {}
        kind = ""
        for inst in block.instructions:
            if inst.op != "load" and not ops.has_effect(inst):
                continue
            found = self._strided(inst)
            if inst.op != kind or not ops.is_plain_access(inst):
                open_groups, kind = {}, inst.op
            if found is None:
                open_groups = {} if kind == "store" else open_groups
                continue
            root, total, stride = found
            type = ops.accessed_value(inst).type
            key = (root, frozenset(total.terms.items()), type, inst.mask)
            group = open_groups.get(key)
            if group is None or not _fits(group, total.offset, type):
                rest = {
                    term: factor for term, factor in total.terms.items() if term is not self.lane
                }
                group = _Group(root, rest, stride, {})
                open_groups = {key: group} if kind == "store" else open_groups | {key: group}
            group.members[total.offset] = inst
            self.groups[inst] = group

    def _strided(self, inst: Instruction) -> tuple[Value, Sum, int] | None:
        if not ops.is_plain_access(inst) or not self._differs_by_lane(ops.address(inst)):
            return None
        root, total = self.affine.of_address(ops.address(inst), self.offset_type.bits)
        stride = self.affine.stride(total)
        if stride is None or self._differs_by_lane(root):
            return None
        return (root, total, stride) if abs(stride) * self.tile.width <= _SMALL_OFFSET else None

    def _differs_by_lane(self, value: Value) -> bool:
        return bool(self.divergence[value] & self.tile.axes & LANE)

    def expand(self, build: Builder, inst: Instruction) -> Value | None:
        if not ops.is_plain_access(inst):
            return None
        if build.block is not self.block:
            self.block, self.first_lanes = build.block, {self.lane: constant(self.lane.type, 0)}
        if inst in self.groups:
            return self._join(build, inst, self.groups[inst])
        self._narrow_mask(build, inst, inst.arguments)
        if self._differs_by_lane(ops.address(inst)):
            self._plan_gather(build, inst)
        return None

    def _narrow_mask(self, build: Builder, inst: Instruction, operands: list[Value]) -> None:
        """An access that many work-items share is needed once, if any of them needs it."""
        if inst.mask is None:
            return
        own_axes = 0
        for operand in operands:
            own_axes |= self.divergence[operand] & self.tile.axes
        mask_axes = self.divergence[inst.mask] & self.tile.axes
        if not mask_axes & own_axes:  # A block runs only if it has a work-item.
            inst.operands.pop()
            inst.masked = False
        elif shared := mask_axes & ~own_axes:
            inst.operands[-1] = build.append(Instruction("any", I1, [inst.mask], numbers=(shared,)))

    def _join(self, build: Builder, inst: Instruction, group: _Group) -> Value:
        members = list(group.members.values())
        if inst is not members[0 if inst.op == "load" else -1]:
            return self.loaded.get(inst) or undefined(inst.type)
        offsets = sorted(group.members)
        in_order = [group.members[offset] for offset in offsets]
        joined = inst.copy(inst.operands)
        self._narrow_mask(build, joined, [v for member in members for v in member.arguments])
        joined.detail, joined.numbers = "strided", (group.stride,)
        joined.align = min(member.align for member in members)
        here = next(offset for offset, member in group.members.items() if member is inst)
        address = self._first_lane_address(build, joined, group, here)
        joined.operands[ops.address_index(inst)] = build.gep(address, offsets[0] - here)
        if len(members) == 1:
            return build.append(joined)
        joined.numbers += tuple(offset - offsets[0] for offset in offsets)
        struct = StructType([ops.accessed_value(inst).type] * len(members))
        if inst.op == "store":
            whole: Value = undefined(struct)
            for index, member in enumerate(in_order):
                parts = [whole, member.operands[0]]
                whole = build.append(Instruction("insertvalue", struct, parts, numbers=(index,)))
            joined.operands[0] = whole
            return build.append(joined)
        joined.type = struct
        build.append(joined)
        for index, member in enumerate(in_order):
            part = Instruction("extractvalue", inst.type, [joined], numbers=(index,))
            self.loaded[member] = build.append(part)
        return self.loaded[inst]

    def _first_lane_address(
        self, build: Builder, inst: Instruction, group: _Group, offset: int
    ) -> Value:
        if not inst.masked and (own := self._in_first_lane(build, ops.address(inst), 0)):
            return own  # Lane 0 is on, so its `nsw` flags hold, and help LLVM with loops.
        near = offset if abs(offset) < _SMALL_OFFSET else 0
        total = _add_up(build, list(group.rest.items()), offset - near, self.offset_type)
        address = build.gep(build.gep(group.root, total), near)
        return build.cast("addrspacecast", address, ops.address(inst).type)

    def _in_first_lane(self, build: Builder, value: Value, depth: int) -> Value | None:
        if value in self.first_lanes or not self._differs_by_lane(value):
            return self.first_lanes.get(value, value)
        assert isinstance(value, Instruction)
        if value.op not in ops.ELEMENTWISE or ops.can_trap(value) or depth > 64:
            return None
        operands = []
        for operand in value.operands:
            if (first := self._in_first_lane(build, operand, depth + 1)) is None:
                return None
            operands.append(first)
        self.first_lanes[value] = build.emit(value.copy(operands))
        return self.first_lanes[value]

    def _plan_gather(self, build: Builder, inst: Instruction) -> None:
        address, size = ops.address(inst), ops.accessed_value(inst).type.size
        root, total = self.affine.of_address(address, 32)
        inst.detail = "gather"
        if self._differs_by_lane(root):
            return
        if self.affine.likely_stride(total) == size:
            inst.numbers = (size,)
        if self.large:
            return
        steps, offset = [], 0
        for index, scale in address_steps(address)[1]:
            if (number := number_of(index)) is not None and abs(number * scale) < _SMALL_OFFSET:
                offset += number * scale
            else:
                steps.append((index, scale))
        unit = math.gcd(8, *(scale for _, scale in steps))
        steps.sort(key=lambda step: self.divergence[step[0]] & LANE)
        index = _add_up(build, [(index, scale // unit) for index, scale in steps], 0, I32)
        base = build.cast("addrspacecast", build.gep(root, offset), address.type)
        inst.operands[ops.address_index(inst)] = build.gep(base, index, unit)


def _fits(group: _Group, offset: int, type: Type) -> bool:
    """Whether the group would still be distinct fields of one array element."""
    offsets = [offset, *group.members]
    whole_fields = group.stride % type.size == 0 and (offset - offsets[1]) % type.size == 0
    inside = max(offsets) - min(offsets) + type.size <= group.stride <= _MAX_FIELDS * type.size
    return whole_fields and inside and offset not in group.members


def _add_up(build: Builder, terms: list[tuple[Value, int]], offset: int, type: Type) -> Value:
    total: Value = constant(type, offset)
    for term, factor in terms:
        total = build.add(total, build.mul(build.resize(term, type, signed=True), factor))
    return total

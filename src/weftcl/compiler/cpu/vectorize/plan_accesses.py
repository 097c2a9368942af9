"""Give each load and store its plan, and join the fields of one element into one access.

Needs: linearized code, in blocks with definitions before uses.
"""

import math

from weftcl.compiler.analysis.addresses import Addresses, address_steps, variable_bytes
from weftcl.compiler.analysis.affine import add_up, trailing_zeros
from weftcl.compiler.analysis.lanes import LANE, Tile
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.vectorize.choose_plan import SMALL_OFFSET, choose_plan, runs_to_try
from weftcl.compiler.cpu.vectorize.group_accesses import Group, group_accesses
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.plans import Lookup, Strided
from weftcl.compiler.ir.types import I1, I32, StructType, integer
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


def plan_accesses(function: Function, addresses: Addresses, tile: Tile, machine: Machine) -> None:
    planner = _Planner(addresses, tile, machine)
    if tile.width > 1:
        for block in function.blocks:
            planner.groups |= group_accesses(block, addresses)
    rewrite(function, planner.expand)
    remove_dead_code(function)


class _Planner:
    def __init__(self, addresses: Addresses, tile: Tile, machine: Machine) -> None:
        self.addresses, self.divergence = addresses, addresses.divergence
        self.tile, self.machine, self.runs = tile, machine, runs_to_try(addresses, tile.width)
        self.groups: dict[Instruction, Group] = {}
        self.loaded: dict[Instruction, Value] = {}
        self.first_lanes: dict[Value, Value] = {}
        self.block: Block | None = None

    def expand(self, build: Builder, inst: Instruction) -> Value | None:
        if not ops.is_plain_access(inst):
            return None
        if build.block is not self.block:
            lane = self.addresses.lane
            self.block, self.first_lanes = build.block, {lane: constant(lane.type, 0)}
        if inst not in self.groups:
            self._narrow_mask(build, inst, inst.arguments)
            return None
        members = list(self.groups[inst].values())
        if inst is members[0 if inst.op == "load" else -1]:
            self._join(build, inst, self.groups[inst])
        return self.loaded.get(inst) or undefined(inst.type)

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

    def _join(self, build: Builder, inst: Instruction, group: Group) -> None:
        """Put one access for the whole group in the place of `inst`."""
        offsets = sorted(group)
        members = [group[offset] for offset in offsets]
        joined = inst.copy(inst.operands)
        self._narrow_mask(build, joined, [v for member in members for v in member.arguments])
        fields = tuple(offset - offsets[0] for offset in offsets)
        joined.plan = choose_plan(
            inst, fields, self.addresses, self.tile.width, self.machine, self.runs
        )
        joined.align = min(member.align for member in members)
        shift = offsets[0] - self.addresses.of(inst).bytes.offset
        if isinstance(joined.plan, Strided):
            address = build.gep(self._first_lane_address(build, joined), shift)
        elif isinstance(joined.plan, Lookup):
            address = self._place_in_table(build, joined, joined.plan.table_bytes, shift)
        else:
            address = self._indexed_address(build, joined, shift)
        joined.operands[ops.address_index(inst)] = address
        if len(members) == 1:
            self.loaded[inst] = build.append(joined)
            return
        field = ops.accessed_value(inst).type
        struct = StructType([field] * len(members))
        if inst.op == "store":
            whole: Value = undefined(struct)
            for index, member in enumerate(members):
                parts = [whole, build.cast("bitcast", member.operands[0], field)]
                whole = build.append(Instruction("insertvalue", struct, parts, numbers=(index,)))
            joined.operands[0] = whole
            build.append(joined)
            return
        joined.type = struct
        build.append(joined)
        for index, member in enumerate(members):
            part = build.append(Instruction("extractvalue", field, [joined], numbers=(index,)))
            self.loaded[member] = build.cast("bitcast", part, member.type)

    def _first_lane_address(self, build: Builder, inst: Instruction) -> Value:
        if not inst.masked and (own := self._in_first_lane(build, ops.address(inst), 0)):
            return own  # Lane 0 is on, so its `nsw` flags hold, and help LLVM with loops.
        root, total = self.addresses.of(inst)
        terms, offset = total.without(self.addresses.lane)
        near = offset if abs(offset) < SMALL_OFFSET else 0
        distance = add_up(build, terms.items(), offset - near, integer(self.addresses.bits))
        address = build.gep(build.gep(root, distance), near)
        return build.cast("addrspacecast", address, ops.address(inst).type)

    def _in_first_lane(self, build: Builder, value: Value, depth: int) -> Value | None:
        if value in self.first_lanes or not self.divergence[value] & LANE:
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

    def _indexed_address(self, build: Builder, inst: Instruction, shift: int) -> Value:
        """The address `shift` bytes on, if possible as a shared pointer and a 32-bit index."""
        address = ops.address(inst)
        root, steps, offset = self._steps_to(address, SMALL_OFFSET)
        if self.divergence[root] & LANE or self.addresses.bits > 32:
            return build.gep(address, shift)
        root = build.cast("addrspacecast", root, address.type)
        unit = math.gcd(8, *(scale for _, scale in steps))
        index = add_up(build, [(index, scale // unit) for index, scale in steps], 0, I32)
        return build.gep(build.gep(root, offset + shift), index, unit)

    def _place_in_table(
        self, build: Builder, load: Instruction, table_bytes: int, shift: int
    ) -> Value:
        """The address `shift` bytes on, as the table's start and an index that counts elements."""
        (root, steps, fixed), size = self._steps_to(ops.address(load), math.inf), load.type.size
        table = build.cast("addrspacecast", root, ops.address(load).type)
        elements = [(index, scale // size) for index, scale in steps]
        index = add_up(build, elements, (fixed + shift) // size, I32)
        if table_bytes and (spare := (variable_bytes(root) - table_bytes) // size * size):
            (terms, offset), own = self.addresses.spread(load, self.tile.width)
            start = build.freeze(add_up(build, terms.items(), offset + own.low, I32))
            if variable_bytes(root):  # The range may allow indices that the program never uses.
                start = build.extreme("smin", build.extreme("smax", start, 0), spare)
            table = build.gep(table, start)
            index = build.binary("sub", index, build.binary("ashr", start, trailing_zeros(size)))
        return build.append(Instruction("gep", table.type, [table, index], numbers=(size,)))

    def _steps_to(self, address: Value, limit: float) -> tuple[Value, list[tuple[Value, int]], int]:
        """The root, the steps with shared ones first, and the sum of constants below `limit`."""
        root, all_steps = address_steps(address)
        steps, offset = [], 0
        for index, scale in all_steps:
            if (number := number_of(index)) is not None and abs(number * scale) < limit:
                offset += number * scale
            else:
                steps.append((index, scale))
        return root, sorted(steps, key=lambda step: self.divergence[step[0]] & LANE), offset

"""Lay sub-groups onto vectors: a kernel that uses them gets one sub-group in each vector."""

import math

from weftcl.compiler.analysis.lanes import Position
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.values import Function, Instruction, Value
from weftcl.protocol.features import CPU
from weftcl.protocol.kernel import Kernel, Size, Variant
from weftcl.protocol.launch import SUB_GROUP_SIZE

SUB_GROUP_OF, LANE_OF = SUB_GROUP_IDS = ("__weft_sub_group_of", "__weft_lane_of")


def sub_group_lanes(kernel: Kernel, variant: Variant) -> int:
    """The kernel's sub-group size, or less if no group can fill that: it cannot tell."""
    size = kernel.sub_group_size or SUB_GROUP_SIZE
    items = math.prod(variant.local_size or kernel.required_local_size or (size,))
    return min(each for each in CPU.sub_group_sizes if each >= min(items, size))


def sub_group_dimensions(width: int, local_size: Size | None) -> tuple[int, ...] | None:
    """Lanes run along rows if no sub-group spans two, and else along the linear local id."""
    if local_size and (local_size[0] % width == 0 or local_size[1:] == (1, 1)):
        return 0, 1, 2
    return None


def bind_sub_group_ids(
    function: Function, size: int, position: Position | None, local_size: Size | None
) -> bool:
    """`position` is given if each vector is a sub-group. Later passes then see what is uniform."""

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst.detail not in SUB_GROUP_IDS:
            return None
        linear_id = inst.operands[0]
        if position:
            if inst.detail == LANE_OF:
                return build.resize(position.lane, inst.type)
            linear_id = position.column
            if local_size and sub_group_dimensions(size, local_size):
                row = build.add(build.mul(position.plane, local_size[1]), position.row)
                linear_id = build.add(build.mul(row, local_size[0]), linear_id)
        linear_id = build.resize(linear_id, inst.type)
        if inst.detail == LANE_OF:
            return build.binary("and", linear_id, size - 1)
        return build.binary("lshr", linear_id, size.bit_length() - 1)

    has_ids = any(inst.detail in SUB_GROUP_IDS for inst in function.instructions())
    if has_ids:
        rewrite(function, expand)
    return has_ids

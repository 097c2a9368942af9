"""Compute once for a vector what does not depend on the low bits of a position.

A vector starts at a multiple of its width. So all of its lanes have the same `lid / 32` and
`lid < 128`, and their `lid % 32` are neighbours. Kernels for GPUs find their warps and lay out
their tiles in this way, and would otherwise get gathers and masks.
Needs: blocks with definitions before uses.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.affine import add_up
from weftcl.compiler.analysis.runs import Runs
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.values import Function, Instruction, Value


def split_lane_bits(function: Function, addresses: Addresses, width: int) -> bool:
    lane, runs, changed = addresses.lane, Runs(addresses, width), False

    def expand(build: Builder, inst: Instruction) -> Value | None:
        nonlocal changed
        if (step := runs.step_after(inst)) is None:
            return None
        position, other = inst.operands
        total = addresses.affine.of(position, position.type.bits)
        if addresses.lane_step(total) is None:
            return None
        changed, start = True, total.without(lane)
        shared = inst.copy([add_up(build, start.terms.items(), start.offset, position.type), other])
        shared.flags = ""
        result = build.emit(shared)
        return build.add(result, build.mul(build.resize(lane, inst.type), step)) if step else result

    rewrite(function, expand)
    return changed

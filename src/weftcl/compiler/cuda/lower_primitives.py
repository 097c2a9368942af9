"""Turn what the library asks of a target into NVPTX's intrinsics, and give atomics their scope."""

from weftcl.compiler.frontend import inline_ptx
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import FLOAT, GLOBAL, I1, I32, LOCAL, PRIVATE, VOID, space_of
from weftcl.compiler.ir.values import Function, Instruction, Value, constant
from weftcl.compiler.lower.saturate import IS_SIGNED, saturate
from weftcl.protocol.grid import WARP_SIZE

_ALL_LANES = constant(I32, -1)
"""Lanes that have ended, or that a short sub-group lacks, are not waited for."""
_ESTIMATES = {
    "__weft_rsqrt_estimate": "llvm.nvvm.rsqrt.approx.f",
    "__weft_reciprocal_estimate": "llvm.nvvm.rcp.approx.ftz.f",
    "__weft_exp2_estimate": "llvm.nvvm.ex2.approx.ftz.f32",
    "__weft_log2_estimate": "llvm.nvvm.lg2.approx.ftz.f",
    "__weft_sin_estimate": "llvm.nvvm.sin.approx.ftz.f",
    "__weft_cos_estimate": "llvm.nvvm.cos.approx.ftz.f",
}


def lower_primitives(function: Function) -> None:
    rewrite(function, _expand)


def _expand(build: Builder, inst: Instruction) -> Value | None:
    if inst.ordering:
        return _scope(build, inst)
    if inst.op != "call":
        return None
    name, operands = inst.detail, inst.operands
    if name.startswith("asm "):
        inst.detail = inline_ptx.reveal(name)
    elif name in IS_SIGNED and inst.type.scalar.bits > 64:
        return saturate(build, inst)
    elif name in _ESTIMATES:
        return build.pure_call(_ESTIMATES[name], FLOAT, *operands)
    elif name == "__weft_barrier":
        return build.call("llvm.nvvm.barrier.cta.sync.aligned.all", VOID, constant(I32, 0))
    elif name == "__weft_sub_group_barrier":
        return build.call("llvm.nvvm.bar.warp.sync", VOID, _ALL_LANES)
    elif name == "__weft_shuffle":
        last_lane = constant(I32, WARP_SIZE - 1)
        return build.call("llvm.nvvm.shfl.sync.idx.i32", I32, *operands, last_lane)
    elif name == "__weft_ballot":
        vote = build.icmp("ne", operands[1], 0)
        return build.call("llvm.nvvm.vote.ballot.sync", I32, operands[0], vote)
    elif name == "__weft_active_lanes":
        return build.call("llvm.nvvm.activemask", I32)
    elif name == "__weft_sub_group_of":
        return build.binary("udiv", operands[0], WARP_SIZE)
    elif name == "__weft_lane_of":
        return build.binary("urem", operands[0], WARP_SIZE)
    elif name == "__weft_address_space":
        space: Value = constant(I32, PRIVATE)
        for test, number in (("global", GLOBAL), ("shared", LOCAL)):
            is_there = build.pure_call(f"llvm.nvvm.isspacep.{test}", I1, *operands)
            space = build.select(is_there, constant(I32, number), space)
        return space
    return None


def _scope(build: Builder, inst: Instruction) -> Value | None:
    """No memory is shared with the host or another GPU, so the device is the widest scope."""
    is_local = inst.op != "fence" and space_of(ops.address(inst).type) == LOCAL
    order = inst.ordering.rpartition(") ")[2]
    scope = 'syncscope("block")' if is_local else 'syncscope("device")'
    inst.ordering = f"{scope} {order}"
    if inst.op != "atomicrmw" or order == "monotonic":
        return None
    # LLVM's NVPTX back end drops the order of this one instruction.
    if order != "acquire":
        _fence(build, f"{scope} {'seq_cst' if order == 'seq_cst' else 'release'}")
    relaxed = build.append(inst.copy(inst.operands))
    relaxed.ordering = f"{scope} monotonic"
    if order != "release":
        _fence(build, f"{scope} acquire")
    return relaxed


def _fence(build: Builder, ordering: str) -> None:
    build.append(Instruction("fence")).ordering = ordering

"""Let lanes that turn out to have one address share an atomic, as in `atomic_or(bits + i / 32, b)`.

Needs: normal loops. Leaves: varying branches.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.cpu.vectorize.widen.lane_by_lane import can_combine
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.values import Function, Instruction, Value


def share_atomics(function: Function, addresses: Addresses) -> bool:
    """Return whether anything changed."""
    chosen = {
        inst
        for inst in function.instructions()
        if is_likely_shared(inst, addresses) and addresses.divergence[ops.address(inst)] & LANE
    }
    if chosen:
        rewrite(function, lambda build, inst: _share(build, inst) if inst in chosen else None)
    return bool(chosen)


def is_likely_shared(inst: Instruction, addresses: Addresses) -> bool:
    return can_combine(inst) and addresses.likely_stride(inst) == 0


def _share(build: Builder, atomic: Instruction) -> Value:
    own, given = atomic.operands
    first = build.append(Instruction("first_lane", own.type, [build.freeze(own)]))
    (old,) = build.either(
        build.icmp("eq", own, first),
        lambda: [build.append(atomic.copy([first, given]))],
        lambda: [build.append(atomic.copy([own, given]))],
        likely=True,
    )
    return old

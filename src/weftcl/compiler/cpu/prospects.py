"""Whether a hot variant is likely to be little faster than the code that has been planned."""

from weftcl.compiler.cpu.lowering import Lowered
from weftcl.compiler.cpu.plan import Plan
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.plans import Gather


def gains_little(lowered: Lowered, plan: Plan, is_loop_free: bool) -> bool:
    """Known values shorten no wait, and fold little where there are no loops or barriers.

    But they turn the divisions that decode an index into products, and a larger budget the gathers
    behind clamps into plain loads.
    """
    if plan.lanes.is_latency_bound:
        return True
    if not (is_loop_free and plan.setting.is_free):
        return False
    if any(inst.op in ops.DIVISIONS for inst in lowered.function.instructions()):
        return False
    usual = (inst for each in plan.versions for inst in each.usual.function.instructions())
    return not any(isinstance(inst.plan, Gather) and inst.plan.likely_stride for inst in usual)

"""The kernels whose width is no matter of cost: they need sub-groups, or cannot run in step."""

from weftcl.compiler.analysis.calls import callee_stack_bytes, frame_bytes
from weftcl.compiler.analysis.spinning import find_spin_wait, informs_caller, may_see_other_items
from weftcl.compiler.cpu.groups.sub_groups import SUB_GROUP_IDS, sub_group_dimensions
from weftcl.compiler.cpu.job import Job
from weftcl.compiler.cpu.lowering import MAX_CALLEE_STACK_BYTES, Lowered
from weftcl.compiler.cpu.plan import Lanes
from weftcl.compiler.cpu.vectorize.widen.sub_groups import SUB_GROUP_OPERATIONS
from weftcl.compiler.errors import NotVectorizableError
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import clone_function
from weftcl.compiler.ir.values import Instruction
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.protocol.kernel import Size

_MAX_PRIVATE_BYTES = 1 << 20


def find_wait(job: Job, lowered: Lowered, graph: Graph) -> Instruction | None:
    """A read or a call at which a work-item may wait for another."""
    informers: set[str] = set()
    for callee in () if job.variant.check else lowered.callees:
        if may_see_other_items(callee, informers):
            normalize_loops(normal := clone_function(callee))
            if wait := find_spin_wait(Graph(normal), informers):
                return wait
            if informs_caller(callee, informers):
                informers.add(callee.name)
    return find_spin_wait(graph, informers)


def required_lanes(
    job: Job, lowered: Lowered, wait: Instruction | None, extent: Size | None
) -> Lanes | None:
    """`extent` is the size of what one call loops over."""
    size, forced = lowered.inputs.sub_group_size, job.variant.width
    called = {inst.detail for inst in lowered.function.instructions() if inst.op == "call"}
    sub_groups = Lanes(size, sub_group_dimensions(size, extent), are_sub_groups=True)
    if not called.isdisjoint(SUB_GROUP_OPERATIONS):
        return sub_groups
    if wait:
        return Lanes(1, why_scalar="a work-item may wait here for another", place=wait.place)
    if forced == 1:
        return Lanes(1, why_scalar="a width of 1 was asked for")
    if frame_bytes(lowered.function) > _MAX_PRIVATE_BYTES:
        raise NotVectorizableError("each lane would need over 1 MiB of private memory")
    most_lanes = forced or max(size, job.machine.natural_width)
    if callee_stack_bytes(lowered.function, lowered.module) * most_lanes > MAX_CALLEE_STACK_BYTES:
        raise NotVectorizableError("the variables of its functions would not fit the stack")
    return sub_groups if forced is None and not called.isdisjoint(SUB_GROUP_IDS) else None

"""The CPU: a kernel is vectorized across work-items, and becomes a shared object."""

from typing import TYPE_CHECKING

from weftcl.compiler.analysis.data_arguments import find_data_arguments
from weftcl.compiler.cpu.debug import DebugLevel, debug_level
from weftcl.compiler.cpu.emit import emit_shared_object, expect_module
from weftcl.compiler.cpu.first_effort import earned_effort, likely_effort, shows_haste
from weftcl.compiler.cpu.groups.group_loop import GroupLoop
from weftcl.compiler.cpu.job import Job
from weftcl.compiler.cpu.lowering import Lowered, lower_kernel
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.pipeline import plan_kernel, widen_kernel
from weftcl.compiler.cpu.plan import Lanes, Plan
from weftcl.compiler.cpu.prospects import gains_little
from weftcl.compiler.cpu.remarks import write_remarks
from weftcl.compiler.errors import BuildError, NotVectorizableError
from weftcl.compiler.ir import values
from weftcl.compiler.ir.cfg import reverse_postorder
from weftcl.compiler.ir.values import Function
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol.kernel import Code, Demand, Kernel, Size, Target, Variant

if TYPE_CHECKING:
    from weftcl.compiler.cpu.debug.describe import Description

_FAULT_CHARACTERS = 200


def generate(
    module: Module,
    kernel: Kernel,
    target: Target,
    variant: Variant,
    passes: PassRunner,
    demand: Demand | None = None,
) -> Code:
    """With a `demand`, the least effort is raised as far as its launch repays."""
    level = debug_level(module.text)
    if level >= DebugLevel.ARGUMENTS:
        # Few programs are debugged, and every first kernel would wait for these imports.
        from weftcl.compiler.cpu.debug.variables import drop_records, pin_variables

        keeps_variables = level is DebugLevel.VARIABLES
        edit = pin_variables if keeps_variables else drop_records
        module = module._replace(text=edit(module.text))
        if keeps_variables:
            variant, demand = variant._replace(width=1, effort="least"), None
    job = Job(module, kernel, target, variant, Machine.of(target), passes, level)
    if demand and variant.effort == "least":
        return _first_code(job, demand)
    expect_module(target, job.machine, job.effort)
    return _vectors_if_possible(job, lower_kernel(job))


def _first_code(job: Job, demand: Demand) -> Code:
    likely = likely_effort(demand.launch, job.source)
    job = job._replace(variant=job.variant._replace(effort=likely))
    expect_module(job.target, job.machine, job.effort)
    lowered = lower_kernel(job)
    # A strict run is there to test the passes, so it takes no short cut.
    effort = "normal" if job.passes.strict else earned_effort(lowered, job.kernel, demand)
    width = job.variant.width or (None if effort == "normal" else 1)
    job = job._replace(variant=job.variant._replace(effort=effort, width=width))
    expect_module(job.target, job.machine, job.effort)
    if likely == "least" and effort == "normal" and shows_haste(lowered):
        lowered = lower_kernel(job)
    return _vectors_if_possible(job, lowered)._replace(earned_effort=effort)


def _vectors_if_possible(job: Job, lowered: Lowered) -> Code:
    fault = ""
    try:
        return _finish(job, lowered)
    except NotVectorizableError as obstacle:
        scalar = Lanes(1, why_scalar=str(obstacle), place=obstacle.place)
    except Exception as error:
        if job.passes.strict:
            raise
        fault = " ".join(repr(error).split())[:_FAULT_CHARACTERS]
        scalar = Lanes(1, why_scalar=f"a pass failed, which is worth reporting: {fault}")
    try:
        return _finish(job, lowered, scalar)._replace(fallback=fault)
    except NotVectorizableError as final:
        raise BuildError(
            f"error: kernel {job.kernel.name}: {final}, but {scalar.why_scalar}"
        ) from None


def _finish(job: Job, lowered: Lowered, scalar: Lanes | None = None) -> Code:
    plan = plan_kernel(job, lowered, scalar)
    module, loop = widen_kernel(job, lowered, plan)
    description = _describe(job, module, plan, loop)
    with job.passes.timing("emit"):
        image = emit_shared_object(
            module,
            loop.entry.name,
            job.target,
            job.machine,
            job.effort,
            plan.lanes.width == 1,
            job.passes.observe,
            description,
            job.source.denormals_are_zero,
            is_interleaved=any(each.usual.tile.vectors > 1 for each in plan.versions),
        )
    has_rival = not (job.variant.width or job.variant.check)
    is_loop_free = _is_loop_free(lowered)
    code = Code(
        image=image,
        symbol=loop.entry.name,
        width=plan.lanes.width,
        remarks=write_remarks(job.kernel.name, plan, module),
        group_bytes=loop.group_bytes,
        item_bytes=loop.item_bytes,
        free_tile=_free_tile(plan),
        inner_dimension=(plan.lanes.dimensions or (0,))[0],
        start_step=plan.start_step,
        flat_dimensions=plan.flat_dimensions,
        printf_calls=lowered.printf_calls,
        is_loop_free=is_loop_free,
        gains_little=gains_little(lowered, plan, is_loop_free),
        data_arguments=find_data_arguments(lowered.function, len(job.kernel.arguments)),
        rival_width=plan.lanes.rival_width if has_rival else 0,
        flushes_denormals=job.source.denormals_are_zero,
    )
    return description.complete(code) if description else code


def _describe(job: Job, module: values.Module, plan: Plan, loop: GroupLoop) -> "Description | None":
    if job.debug_level is DebugLevel.NONE:
        return None
    from weftcl.compiler.cpu.debug.describe import Description

    description = Description(module, job.debug_level)
    if job.debug_level is DebugLevel.VARIABLES:
        description.describe_variables(is_scalar=plan.lanes.width == 1)
    if job.debug_level >= DebugLevel.ARGUMENTS:
        description.describe_arguments(loop.body, plan.inputs.launch, job.kernel)
    return description


def _is_loop_free(lowered: Lowered) -> bool:
    return not any(map(_has_cycle, [lowered.function, *lowered.callees]))


def _has_cycle(function: Function) -> bool:
    order = {block: n for n, block in enumerate(reverse_postorder(function.blocks[0]))}
    return any(order[after] <= n for block, n in order.items() for after in block.successors)


def _free_tile(plan: Plan) -> Size | None:
    if not plan.setting.is_free or not plan.lanes.dimensions:
        return None
    tile = plan.versions[0].usual.tile
    sizes = dict(zip(plan.lanes.dimensions, (tile.width * tile.columns, tile.rows, 1), strict=True))
    return sizes[0], sizes[1], sizes[2]

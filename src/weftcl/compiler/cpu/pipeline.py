"""The passes that a whole kernel goes through. `versions.py` has those for each of its regions."""

import copy
from typing import NamedTuple

from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.lanes import EVERY_ITEM, Position, PrivateLayout
from weftcl.compiler.cpu.choose_lanes import Lanes, choose_lanes
from weftcl.compiler.cpu.debug import DebugLevel
from weftcl.compiler.cpu.debug.variables import declare_in_each_region
from weftcl.compiler.cpu.effort import Effort, effort_for
from weftcl.compiler.cpu.groups.bind_ids import Inputs, bind_ids
from weftcl.compiler.cpu.groups.dissolve_groups import dissolve_groups
from weftcl.compiler.cpu.groups.group_loop import GroupLoop
from weftcl.compiler.cpu.groups.place_lanes import place_lanes
from weftcl.compiler.cpu.groups.place_private import place_private
from weftcl.compiler.cpu.groups.split_regions import has_barrier, split_regions
from weftcl.compiler.cpu.groups.sub_groups import bind_sub_group_ids, sub_group_lanes
from weftcl.compiler.cpu.groups.unlock_local_atomics import unlock_local_atomics
from weftcl.compiler.cpu.lower_builtins import lower_builtins
from weftcl.compiler.cpu.lower_conversions import lower_conversions
from weftcl.compiler.cpu.lower_dot_products import lower_dot_products
from weftcl.compiler.cpu.lower_estimates import lower_estimates
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.math_functions import choose_outlined, define_wide_functions, mark_pure
from weftcl.compiler.cpu.plan import Plan, Setting
from weftcl.compiler.cpu.tune.join_element_tests import join_element_tests
from weftcl.compiler.cpu.tune.outline_stretches import outline_stretches
from weftcl.compiler.cpu.vectorize.scalarize import scalarize
from weftcl.compiler.cpu.vectorize.split_inductions import join_inductions, split_inductions
from weftcl.compiler.cpu.versions import make_versions
from weftcl.compiler.ir import values
from weftcl.compiler.ir.edges import clone_function
from weftcl.compiler.ir.types import I32, I64
from weftcl.compiler.ir.values import Function, Parameter
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.llvm.prepare import prepare
from weftcl.compiler.llvm.promises import ENTRY
from weftcl.compiler.lower.define_variables import define_variables
from weftcl.compiler.lower.expand_block_moves import expand_block_moves
from weftcl.compiler.lower.lower_printf import lower_printf
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.compiler.lower.order_atomics import order_atomics
from weftcl.compiler.lower.place_variables import place_variables
from weftcl.compiler.lower.restore_counters import restore_counters
from weftcl.compiler.lower.simplify import remove_dead_code
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol.kernel import Kernel, Size, Target, Variant

_MAX_STACK_VARIABLES = 2048
_MAX_INTERLEAVED_BYTES = 8192
"""With more private memory than this, several vectors would crowd the first-level cache."""


class Job(NamedTuple):
    """One variant of one kernel, to be compiled for one machine."""

    source: Module
    kernel: Kernel
    target: Target
    variant: Variant
    machine: Machine
    passes: PassRunner
    debug_level: DebugLevel = DebugLevel.NONE

    @property
    def effort(self) -> Effort:
        return effort_for(self.variant)

    @property
    def has_local_arguments(self) -> bool:
        return any(argument.kind == "local" for argument in self.kernel.arguments)


class Lowered(NamedTuple):
    """The code of one work-item, which is the same for every width."""

    function: Function
    module: values.Module
    """The variables and functions that `function` uses."""
    callees: list[Function]
    """Those functions, but for the library's math."""
    inputs: Inputs
    printf_calls: tuple[tuple[bytes, tuple[str, ...]], ...]


def lower_kernel(job: Job) -> Lowered:
    kernel, variant, machine, passes = job.kernel, job.variant, job.machine, job.passes
    answers = {
        "__weft_has_fma": f"i1 {str(machine.has_fma).lower()}",
        "__weft_has_fine_estimates": f"i1 {str(machine.has_mask_registers).lower()}",
        "__weft_has_dot_products": f"i1 {str(machine.has_dot_products).lower()}",
        "__weft_is_gpu": "i1 false",
        "__weft_sub_group_size": f"i32 {sub_group_lanes(kernel, variant)}",
    }
    outlined = choose_outlined(job.source.text, job.effort.inlined_math_calls)
    with passes.timing("prepare"):
        module = prepare(job.source, kernel, job.target, variant, answers, outlined)
    function = module.functions.pop(ENTRY)
    passes.inspect("prepare", function)

    passes.run(define_variables, function)
    if job.debug_level is DebugLevel.VARIABLES:
        passes.run(declare_in_each_region, function)
    if not machine.is_x86:
        passes.run(order_atomics, function)
    printf_calls = passes.run(lower_printf, function)
    passes.run(place_variables, function, module)
    local_size = variant.local_size or kernel.required_local_size
    if local_size == (1, 1, 1) and not job.has_local_arguments:
        passes.optimize(dissolve_groups, function, module)
    inputs = passes.run(bind_ids, function, module, I64 if variant.large else I32)
    inputs.idle_dimensions = job.source.idle_dimensions
    inputs.sub_group_size = sub_group_lanes(kernel, variant)
    defined = [each for each in module.functions.values() if each.blocks]
    for each in (function, *defined):
        passes.run(lower_builtins, each)
        mark_pure(each, outlined)
    callees = [each for each in defined if each.name not in outlined]
    return Lowered(function, module, callees, inputs, printf_calls)


def plan_kernel(job: Job, lowered: Lowered, scalar: Lanes | None) -> Plan:
    """With `scalar`, do only what every kernel allows: one work-item at a time."""
    kernel, variant, effort, passes = job.kernel, job.variant, job.effort, job.passes
    function, inputs = clone_function(lowered.function), lowered.inputs
    barriers = has_barrier(function)
    is_free = not (barriers or job.has_local_arguments or inputs.sees_groups)
    required = kernel.required_local_size if kernel.uniform_groups else None
    local_size = None if is_free else variant.local_size or required
    extent = variant.global_size if is_free else local_size

    if not scalar:
        passes.run(expand_block_moves, function)
    passes.run(normalize_loops, function)
    by_id = Analyses(function, dict.fromkeys(inputs.local_ids().values(), EVERY_ITEM))
    passes.optimize(restore_counters, function, by_id.graph)
    splits = passes.optimize(split_inductions, function, by_id.graph, by_id.divergence(EVERY_ITEM))
    with passes.timing("choose_lanes"):
        lanes = scalar or choose_lanes(
            by_id.graph, inputs, job.machine, variant, extent, not barriers
        )

    position, layout = Position.create(inputs.index_type), PrivateLayout()
    if lanes.width > 1:
        passes.run(scalarize, function)
    elif not scalar:
        passes.optimize(join_element_tests, function)
    if lanes.width == 1 and splits and not barriers:
        passes.optimize(join_inductions, function, splits)
    private_bytes = sum(inst.numbers[0] for inst in function.instructions() if inst.op == "alloca")
    stays_on_stack = lanes.width == 1 and private_bytes <= _MAX_STACK_VARIABLES
    if barriers or inputs.asks_address_space or not stays_on_stack:
        passes.run(place_private, function, position, lanes.width, layout)
    passes.run(place_lanes, function, inputs, position, lanes.dimensions, local_size)
    in_vectors = position if lanes.are_sub_groups else None
    passes.run(bind_sub_group_ids, function, inputs.sub_group_size, in_vectors, local_size)
    with passes.timing("split_regions"):
        regions = split_regions(function, position, lanes.width, layout)

    most = effort.interior_instructions if lanes.width > 1 else effort.scalar_interior_instructions
    total = sum(1 for region in regions.regions for _ in region.function.instructions())
    usual_extent = extent or (None if is_free else _usual_group(inputs))
    fits_cache = barriers or layout.item_bytes * lanes.width <= _MAX_INTERLEAVED_BYTES
    setting = Setting(
        position=position,
        remaining=Parameter(inputs.index_type),
        width=lanes.width,
        machine=job.machine,
        large=variant.large,
        extent=_columns_and_rows(usual_extent, lanes, inputs),
        is_exact=local_size is not None,
        is_free=is_free,
        budget=most if total <= most and not scalar else 0,
        may_interleave=lanes.may_interleave and fits_cache,
        unrolls=effort.unrolls,
    )
    versions = []
    for region in regions.regions:
        passes.inspect("split_regions", region.function)
        versions.append(make_versions(region.function, regions.group_state, setting, passes))
    return Plan(
        function.parameters,
        inputs,
        lanes,
        local_size,
        layout.item_bytes,
        regions,
        versions,
        setting,
    )


def widen_kernel(job: Job, lowered: Lowered, plan: Plan) -> tuple[values.Module, GroupLoop]:
    """The module that LLVM is to finish."""
    passes, module = job.passes, copy.copy(lowered.module)
    with passes.timing("widen"):
        loop = GroupLoop(job.kernel, plan)
        module.functions = module.functions | {each.name: each for each in (loop.entry, loop.body)}
        define_wide_functions(module, plan.lanes.width, job.machine)
        remove_dead_code(loop.body)
    passes.inspect("widen", loop.body)
    passes.optimize(unlock_local_atomics, loop.body)
    for each in module.functions.values():
        passes.run(lower_dot_products, each, job.machine)
        passes.run(lower_estimates, each, job.machine)
        passes.run(lower_conversions, each, job.machine)
    if job.effort.outlines:
        passes.optimize(outline_stretches, loop.body, module)
    return module, loop


def _usual_group(inputs: Inputs) -> Size:
    """What most local sizes of kernels written for GPUs are multiples of."""
    return (16, 4, 1) if len(inputs.working_ids()) > 1 else (64, 1, 1)


def _columns_and_rows(
    extent: Size | None, lanes: Lanes, inputs: Inputs
) -> tuple[int | None, int | None]:
    if not lanes.dimensions:
        return extent and extent[0] * extent[1] * extent[2], 1
    columns, rows = (extent and extent[dim] for dim in lanes.dimensions[:2])
    return columns, rows if lanes.dimensions[1] in inputs.working_ids() else 1

"""The passes that take a kernel from the code of one work-item to that of whole work-groups.

`lowering.py` has those that come before, and `versions.py` those for each region. A brief kernel
needs neither the cost model nor tiles, and does not wait for their imports.
"""

import math

from weftcl.compiler.analysis.affine import trailing_zeros
from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.calls import callees_first, frame_bytes
from weftcl.compiler.analysis.footprint import outgrows_caches
from weftcl.compiler.analysis.lanes import EVERY_ITEM, Position, PrivateLayout
from weftcl.compiler.cpu.cost.calls import count_work
from weftcl.compiler.cpu.debug import DebugLevel
from weftcl.compiler.cpu.groups.bind_ids import Inputs
from weftcl.compiler.cpu.groups.group_loop import GroupLoop
from weftcl.compiler.cpu.groups.place_lanes import place_lanes
from weftcl.compiler.cpu.groups.place_private import place_private
from weftcl.compiler.cpu.groups.private_uses import find_parameter_uses
from weftcl.compiler.cpu.groups.split_regions import has_barrier, split_regions
from weftcl.compiler.cpu.groups.sub_groups import bind_sub_group_ids
from weftcl.compiler.cpu.groups.unlock_local_atomics import unlock_local_atomics
from weftcl.compiler.cpu.job import Job
from weftcl.compiler.cpu.lower_conversions import lower_conversions
from weftcl.compiler.cpu.lower_dot_products import lower_dot_products
from weftcl.compiler.cpu.lower_estimates import lower_estimates
from weftcl.compiler.cpu.lowering import Lowered
from weftcl.compiler.cpu.machines import SMALLEST_CACHE_BYTES
from weftcl.compiler.cpu.plan import Lanes, Plan, Setting
from weftcl.compiler.cpu.required_lanes import find_wait, required_lanes
from weftcl.compiler.cpu.tune.distribute_sums import distribute_sums
from weftcl.compiler.cpu.tune.join_element_tests import join_element_tests
from weftcl.compiler.cpu.tune.keep_broadcasts_in_loops import keep_broadcasts_in_loops
from weftcl.compiler.cpu.tune.narrow_products import lower_products, narrow_products
from weftcl.compiler.cpu.tune.outline_stretches import outline_stretches
from weftcl.compiler.cpu.tune.shorten_extremes import shorten_extremes
from weftcl.compiler.cpu.tune.skip_idle_atomics import skip_idle_atomics
from weftcl.compiler.cpu.tune.stream_outputs import Outputs, find_outputs, stream_outputs
from weftcl.compiler.cpu.tune.tally_atomics import redirect_tallies, tally_atomics
from weftcl.compiler.cpu.vectorize.calls import define_wide_functions
from weftcl.compiler.cpu.vectorize.scalarize import scalarize
from weftcl.compiler.cpu.vectorize.split_inductions import join_inductions, split_inductions
from weftcl.compiler.cpu.vectorize.split_selected_arrays import split_selected_arrays
from weftcl.compiler.cpu.vectorize.widen.shared_accesses import SharedAccesses
from weftcl.compiler.cpu.versions import make_versions
from weftcl.compiler.cpu.wrapping_indices import keep_wrapping_loops_scalar
from weftcl.compiler.ir import values
from weftcl.compiler.ir.edges import clone_function
from weftcl.compiler.ir.values import Parameter, Value
from weftcl.compiler.lower.carry_stores import carry_stores
from weftcl.compiler.lower.expand_block_moves import expand_block_moves
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.compiler.lower.simplify import remove_dead_code
from weftcl.compiler.lower.split_joined_stores import split_joined_stores
from weftcl.compiler.lower.unwrap_masks import unwrap_masks
from weftcl.protocol.kernel import Size, Variant

_MAX_STACK_VARIABLES = 2048
_LONG_ROW_ITEMS = 128
_MANY_VECTORS = 64
"""With fewer, long loops may have to be spread over the threads in parts of a vector."""
_MAX_INTERLEAVED_BYTES = 8192
"""With more private memory than this, several vectors would crowd the first-level cache."""


def plan_kernel(job: Job, lowered: Lowered, scalar: Lanes | None) -> Plan:
    """With `scalar`, do only what every kernel allows: one work-item at a time."""
    kernel, variant, effort, passes = job.kernel, job.variant, job.effort, job.passes
    function, inputs = clone_function(lowered.function), lowered.inputs
    barriers = has_barrier(function)
    is_free = not (barriers or job.has_local_arguments or inputs.sees_groups)
    required = kernel.required_local_size if kernel.uniform_groups else None
    local_size = None if is_free else variant.local_size or required
    extent = _thread_extent(variant) if is_free else local_size

    if not scalar:
        passes.run(expand_block_moves, function)
    passes.run(normalize_loops, function)
    ids: dict[Value, int] = dict.fromkeys(inputs.local_ids().values(), EVERY_ITEM)
    by_id = Analyses(function, ids, address_bits=64 if lowered.reaches_far else 32)
    if not scalar and passes.optimize(
        split_joined_stores, function, by_id.graph, by_id.divergence(EVERY_ITEM)
    ):
        passes.run(normalize_loops, function)
    if not scalar and passes.optimize(
        split_selected_arrays, function, by_id.divergence(EVERY_ITEM)
    ):
        passes.run(normalize_loops, function)
    if not scalar and by_id.graph.loops:
        passes.optimize(carry_stores, function, by_id.graph, by_id.addresses(EVERY_ITEM))
    splits = passes.optimize(split_inductions, function, by_id.graph, by_id.divergence(EVERY_ITEM))
    tallies = None
    if effort.optimizes and not scalar:
        tallies = passes.optimize(tally_atomics, function, by_id.graph, by_id.addresses(EVERY_ITEM))
    with passes.timing("choose_lanes"):
        is_flat = not (barriers or by_id.graph.loops)
        wait = find_wait(job, lowered, by_id.graph)
        parameter_uses = find_parameter_uses(lowered.callees)
        callees = count_work(function, lowered.module, parameter_uses)
        if not (lanes := scalar or required_lanes(job, lowered, wait, extent)):
            from weftcl.compiler.cpu.choose_lanes import choose_lanes

            lanes = choose_lanes(job, by_id.graph, inputs, callees, extent, not barriers)

    items = variant.global_size and math.prod(variant.global_size)
    arguments = function.parameters[: len(kernel.arguments)]
    may_be_vast = not items or outgrows_caches(
        function, by_id.addresses(EVERY_ITEM), arguments, items, SMALLEST_CACHE_BYTES
    )
    outputs: Outputs = {}
    if effort.unrolls and lanes.width > 1 and job.machine.streams_outputs and not by_id.graph.loops:
        outputs = find_outputs(function, by_id.addresses(EVERY_ITEM), items)

    position, layout = Position.create(inputs.index_type), PrivateLayout()
    if lanes.width > 1:
        passes.run(scalarize, function)
        passes.optimize(unwrap_masks, function)
        if job.machine.is_x86:
            passes.optimize(narrow_products, function)
    elif not scalar:
        passes.optimize(join_element_tests, function)
        if effort.optimizes:
            from weftcl.compiler.cpu.tune.pack_reductions import pack_reductions

            passes.optimize(pack_reductions, function, by_id.graph, by_id.addresses(EVERY_ITEM))
    if lanes.width == 1 and splits and not barriers:
        passes.optimize(join_inductions, function, splits)
    stays_on_stack = lanes.width == 1 and frame_bytes(function) <= _MAX_STACK_VARIABLES
    if barriers or inputs.asks_address_space or not stays_on_stack:
        passes.run(place_private, function, position, lanes.width, layout, parameter_uses)
    passes.run(place_lanes, function, inputs, position, lanes.dimensions, local_size)
    in_vectors = position if lanes.are_sub_groups else None
    passes.run(bind_sub_group_ids, function, inputs.sub_group_size, in_vectors, local_size)
    with passes.timing("split_regions"):
        regions = split_regions(function, position, lanes.width, layout, has_locks=bool(wait))

    total = sum(1 for region in regions.regions for _ in region.function.instructions())
    usual_extent = extent or (None if is_free else _usual_group(inputs))
    fits_cache = barriers or layout.item_bytes * lanes.width <= _MAX_INTERLEAVED_BYTES
    is_one_run = is_flat and len(inputs.working_ids()) < 2
    start_step, starts = 1, local_size
    if is_free and variant.zero_offset and lanes.dimensions:
        inner = lanes.dimensions[0]
        if is_flat or (extent and extent[inner] >= _MANY_VECTORS * lanes.width):
            start_step = lanes.width
            x, y, z = (start_step if dim == inner else 1 for dim in range(3))
            starts = x, y, z
    setting = Setting(
        position=position,
        remaining=Parameter(inputs.index_type),
        width=lanes.width,
        machine=job.machine,
        large=lowered.reaches_far,
        extent=_columns_and_rows(usual_extent, lanes, inputs),
        is_exact=local_size is not None,
        is_free=is_free,
        is_thin=bool(is_free and variant.items_per_thread and lanes.width > 1),
        callees=callees,
        parameter_uses=parameter_uses,
        zeros=_known_zeros(position, lanes, inputs, starts if variant.zero_offset else None),
        growth=0 if scalar else effort.interior_budget(lanes.width) / total,
        prefetches_streams=may_be_vast and not (is_one_run and job.machine.follows_streams),
        advances=(regions.counters, _group_advances(inputs, local_size) if may_be_vast else {}),
        private_bytes=layout.item_bytes,
        may_interleave=fits_cache and not wait,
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
        outputs,
        tallies or [],
        start_step,
    )


def widen_kernel(job: Job, lowered: Lowered, plan: Plan) -> tuple[values.Module, GroupLoop]:
    """The module that LLVM is to finish."""
    passes = job.passes
    with passes.timing("widen"):
        may_share = job.effort.outlines and job.debug_level is not DebugLevel.LINES
        accesses = SharedAccesses(plan.instructions()) if may_share else None
        loop = GroupLoop(job.kernel, plan, accesses)
        shared = accesses.functions if accesses else []
        module = lowered.module.with_functions(loop.entry, loop.body, *shared)
        remove_dead_code(loop.body)
    passes.inspect("widen", loop.body)
    if plan.tallies:
        passes.run(redirect_tallies, loop.body, plan.tallies)
    if plan.outputs:
        passes.optimize(
            stream_outputs, loop.body, plan.outputs, plan.inputs.launch, _is_one_row(plan)
        )
    define_wide_functions(loop.body, module, plan.setting, passes)
    module.functions = {each.name: each for each in callees_first(loop.entry, module)}
    for each in module.functions.values():
        passes.run(lower_dot_products, each, job.machine)
        passes.run(lower_products, each)
        passes.optimize(unlock_local_atomics, each)
        passes.optimize(skip_idle_atomics, each)
        if job.effort.optimizes:
            passes.optimize(shorten_extremes, each)
        passes.run(lower_estimates, each, job.machine)
        passes.run(lower_conversions, each, job.machine)
        if job.effort.optimizes:
            passes.optimize(distribute_sums, each, job.machine)
        if plan.lanes.width > 1:
            passes.optimize(keep_broadcasts_in_loops, each, job.machine)
        elif job.effort.unrolls:
            passes.run(keep_wrapping_loops_scalar, each)
    if job.effort.outlines:
        passes.optimize(outline_stretches, loop.body, module)
    return module, loop


def _thread_extent(variant: Variant) -> Size | None:
    """The most work-items that one thread gets along each dimension, if groups do not matter."""
    if not (most := variant.items_per_thread):
        return variant.global_size
    x, y, z = (min(most, items) for items in variant.global_size or (most, most, most))
    return x, y, z


def _is_one_row(plan: Plan) -> bool:
    columns = plan.setting.extent[0] or (_LONG_ROW_ITEMS if plan.setting.is_free else 0)
    return columns >= _LONG_ROW_ITEMS and len(plan.inputs.working_ids()) == 1


def _known_zeros(
    position: Position, lanes: Lanes, inputs: Inputs, starts: Size | None
) -> dict[Value, int]:
    """Each group starts at a multiple of `starts`."""
    zeros: dict[Value, int] = {position.column: trailing_zeros(lanes.width)}
    for (name, dim), start in inputs.queries.items():
        if name == "group_start" and starts:
            zeros[start] = trailing_zeros(starts[dim])
    return zeros


def _group_advances(inputs: Inputs, local_size: Size | None) -> dict[Value, int]:
    """A thread takes its groups along dimension 0."""
    steps = {"group_id": 1, "group_start": local_size[0]} if local_size else {}
    return {inputs.queries[name, 0]: steps[name] for name in steps if (name, 0) in inputs.queries}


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

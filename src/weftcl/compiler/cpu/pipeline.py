"""The order of the passes that take a prepared kernel to regions ready for widening."""

from collections.abc import Callable
from typing import NamedTuple

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import EVERY_ITEM, Position, PrivateLayout
from weftcl.compiler.cpu.choose_lanes import Lanes, choose_lanes
from weftcl.compiler.cpu.effort import effort_for
from weftcl.compiler.cpu.groups.bind_ids import Inputs
from weftcl.compiler.cpu.groups.place_lanes import place_lanes
from weftcl.compiler.cpu.groups.place_private import place_private
from weftcl.compiler.cpu.groups.split_regions import Regions, has_barrier, split_regions
from weftcl.compiler.cpu.groups.sub_groups import bind_sub_group_ids
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.tune.join_element_tests import join_element_tests
from weftcl.compiler.cpu.vectorize.scalarize import scalarize
from weftcl.compiler.cpu.vectorize.split_inductions import join_inductions, split_inductions
from weftcl.compiler.cpu.versions import Setting, Versions, make_versions
from weftcl.compiler.ir.values import Function, Parameter, Value
from weftcl.compiler.lower.expand_block_moves import expand_block_moves
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.protocol.kernel import Kernel, Size, Variant

_MAX_STACK_VARIABLES = 2048
_MAX_INTERLEAVED_BYTES = 8192
"""With more private memory than this, several vectors would crowd the first-level cache."""


class Plan(NamedTuple):
    parameters: list[Parameter]
    inputs: Inputs
    lanes: Lanes
    local_size: Size | None
    is_free: bool
    """Whether the kernel cannot tell how its work-items are grouped."""
    item_bytes: int
    regions: Regions
    versions: list[Versions]
    setting: Setting


def plan_kernel(
    function: Function,
    inputs: Inputs,
    kernel: Kernel,
    variant: Variant,
    machine: Machine,
    after_pass: Callable[[str, Function], None],
    fallback: Lanes | None = None,
) -> Plan:
    """With `fallback`, do only what every kernel allows: one work-item at a time."""
    barriers = has_barrier(function)
    local_arguments = any(argument.kind == "local" for argument in kernel.arguments)
    is_free = not (barriers or local_arguments or inputs.sees_groups)
    required = kernel.required_local_size if kernel.uniform_groups else None
    local_size = None if is_free else variant.local_size or required
    extent = variant.global_size if is_free else local_size

    if not fallback:
        expand_block_moves(function)
    graph = normalize_loops(function)
    ids: dict[Value, int] = dict.fromkeys(inputs.local_ids().values(), EVERY_ITEM)
    splits = split_inductions(function, graph, Divergence(graph, ids))
    after_pass("split_inductions", function)
    lanes = fallback or choose_lanes(graph, inputs, machine, variant, extent, not barriers)

    position, layout = Position.create(inputs.index_type), PrivateLayout()
    if lanes.width > 1:
        scalarize(function)
        after_pass("scalarize", function)
    else:
        join_element_tests(function)
        after_pass("join_element_tests", function)
    if lanes.width == 1 and not barriers:
        join_inductions(function, splits)
        after_pass("join_inductions", function)
    private_bytes = sum(inst.numbers[0] for inst in function.instructions() if inst.op == "alloca")
    stays_on_stack = lanes.width == 1 and private_bytes <= _MAX_STACK_VARIABLES
    if barriers or inputs.asks_address_space or not stays_on_stack:
        place_private(function, position, lanes.width, layout)
        after_pass("place_private", function)
    place_lanes(function, inputs, position, lanes.dimensions, local_size)
    in_vectors = position if lanes.are_sub_groups else None
    bind_sub_group_ids(function, inputs.sub_group_size, in_vectors, local_size)

    regions = split_regions(function, position, lanes.width, layout)
    effort = effort_for(variant)
    most = effort.interior_instructions if lanes.width > 1 else effort.scalar_interior_instructions
    budget = 0 if fallback else most
    total = sum(1 for region in regions.regions for _ in region.function.instructions())
    setting = Setting(
        position=position,
        remaining=Parameter(inputs.index_type),
        width=lanes.width,
        machine=machine,
        large=variant.large,
        extent=_columns_and_rows(
            extent or (None if is_free else _usual_group(inputs)), lanes, inputs
        ),
        is_exact=local_size is not None,
        budget=budget if total <= budget else 0,
        may_interleave=lanes.may_interleave
        and (barriers or layout.item_bytes * lanes.width <= _MAX_INTERLEAVED_BYTES),
        unrolls=effort.unrolls,
        after_pass=after_pass,
    )
    versions = []
    for region in regions.regions:
        after_pass("split_regions", region.function)
        versions.append(make_versions(region.function, setting))
    return Plan(
        function.parameters,
        inputs,
        lanes,
        local_size,
        is_free,
        layout.item_bytes,
        regions,
        versions,
        setting,
    )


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

"""The checking mode: turn a kernel into another kernel, which tests what it is about to do.

This comes before anything is optimized, because LLVM folds and deletes exactly the faults that we
look for. The result is compiled like any kernel, so its tests are vectorized with the rest, and
those that cannot fail go away.
"""

import json
import re
from collections.abc import Mapping, Sequence

from weftcl.compiler.checker import flatten
from weftcl.compiler.checker.accesses import Access, accesses_of
from weftcl.compiler.checker.allocations import Allocations
from weftcl.compiler.checker.barriers import Barriers
from weftcl.compiler.checker.bounds import guard
from weftcl.compiler.checker.images import check_pixel, is_pixel_access
from weftcl.compiler.checker.marks import DECLARED
from weftcl.compiler.checker.narrow_vectors import narrow_vectors
from weftcl.compiler.checker.own_slots import OwnSlots
from weftcl.compiler.checker.plan_shadows import ShadowPlan
from weftcl.compiler.checker.provenance import trace_pointers
from weftcl.compiler.checker.reporter import Reporter
from weftcl.compiler.checker.shadows import Shadows
from weftcl.compiler.checker.subscripts import Subscripts
from weftcl.compiler.checker.unset_variables import (
    check_unset_variables,
    settle_variables_in_memory,
)
from weftcl.compiler.checker.usage import Usage
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.values import Function, Instruction, Value, number_of
from weftcl.compiler.llvm.aliasing import synchronizes
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.lower.simplify import remove_dead_code, simplify
from weftcl.protocol.checks import Extent, Sites, add_hidden_arguments
from weftcl.protocol.features import is_cuda
from weftcl.protocol.kernel import Kernel, Target, Variant
from weftcl.protocol.launch import SUB_GROUP_SIZE

_ITEM_ID = re.compile(r"_Z\d+get_(global|local)_(linear_)?id")


def instrument(
    module: Module, kernel: Kernel, target: Target, variant: Variant
) -> tuple[Module, Kernel, Variant, str]:
    """Give the module, kernel and variant to compile instead, and `Code.check_sites`."""
    flat = flatten.Flattened(module, kernel, target)
    function = flat.kernel
    subscripts = Subscripts(function)
    settle_variables_in_memory(function)
    simplify(function)
    narrow_vectors(function)
    idle = _idle_dimensions(function)
    checked, extents = add_hidden_arguments(kernel)
    allocations = Allocations(flat, checked, extents, variant.large)
    start = Builder(Function(""))
    reporter = Reporter(flat.module, function.parameters[len(kernel.arguments)], start)
    check_unset_variables(function, flat.register_variables, allocations, reporter)
    simplify(function)
    origins = trace_pointers(function, allocations)
    accesses = {inst: accesses_of(inst, origins) for inst in function.instructions()}
    # Shadows would not fit in a GPU's local memory, and they rely on lanes that run in lock step.
    is_gpu = is_cuda(target)
    barriers = Barriers(function, flat.module, is_checked=not is_gpu)

    usage = Usage(function, accesses, allocations, reporter)
    lanes = kernel.sub_group_size or SUB_GROUP_SIZE
    shadowed = {inst: [] for inst in accesses} if is_gpu else accesses
    own_slots = OwnSlots(function, variant.local_size, _known_sizes(allocations, extents, variant))
    plan = ShadowPlan(function, shadowed, allocations, own_slots, variant.check == "races")
    shadows = Shadows(function, plan, allocations, reporter, lanes)
    usage.start(start)
    barriers.start(start)
    shadows.start(start, flat.module)

    def perform(build: Builder, inst: Instruction, allowed: Sequence[Access]) -> Value:
        for access in allowed:
            subscripts.check(build, access, allocations, reporter)
            usage.check(build, access)
        return shadows.perform(build, inst, allowed)

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst.op == "call" and inst.detail.startswith(flatten.DIVISION):
            return _divide(build, inst, reporter)
        if inst.calls(DECLARED):
            return usage.declare(build, inst)
        if inst in barriers:
            shadows.pass_barrier(build, inst)
            return barriers.check(build, inst, reporter)
        if is_pixel_access(inst):
            check_pixel(build, inst, allocations, reporter)
        elif accesses.get(inst):
            return guard(build, inst, accesses[inst], allocations, reporter, perform)
        return None

    rewrite(function, expand)
    _put_in_front(function, start)
    remove_dead_code(function)
    if synchronizes(module.text) or variant.check == "races":
        variant = variant._replace(disjoint=False)
        for parameter in function.parameters:
            parameter.attributes = ""
    sites = Sites(reporter.sites, [allocation.facts for allocation in allocations], plan.omission)
    module = module._replace(text=flat.to_text(), idle_dimensions=idle)
    return module, checked, variant, json.dumps(sites)


def _known_sizes(
    allocations: Allocations, extents: Mapping[int, Extent], variant: Variant
) -> dict[int, int]:
    """The bytes of each variable, and of each argument whose size the variant promises."""
    integers, sizes = dict(variant.integers), {}
    for allocation in allocations:
        if (argument := allocation.facts.argument) is None:
            sizes[allocation.number] = allocation.facts.size
        elif argument in extents and extents[argument].readable in integers:
            sizes[allocation.number] = integers[extents[argument].readable]
    return sizes


def _idle_dimensions(function: Function) -> frozenset[int]:
    asked = {
        number_of(inst.operands[0]) if inst.operands else None
        for inst in function.instructions()
        if _ITEM_ID.match(inst.detail)
    }
    return frozenset() if None in asked else frozenset({1, 2} - asked)


def _divide(build: Builder, call: Instruction, reporter: Reporter) -> Value:
    dividend, divisor = call.operands
    with reporter.when_rare(build, build.reduce("or", build.icmp("eq", divisor, 0))):
        reporter.report(build, reporter.site("division", call.place))
    return build.binary(call.detail.split(".")[-2], dividend, divisor)


def _put_in_front(function: Function, start: Builder) -> None:
    """Variables stay in the entry block, which is where LLVM looks for them."""
    first = function.blocks[0]
    variables = [inst for inst in first.instructions if inst.op == "alloca"]
    first.instructions = [inst for inst in first.instructions if inst.op != "alloca"]
    start.jump(first)
    function.blocks[:0] = start.function.blocks
    function.blocks[0].instructions[:0] = variables

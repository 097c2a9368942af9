"""The passes that give the code of one work-item, which is the same for every width."""

from weftcl.compiler.analysis.cached import Analyses
from weftcl.compiler.analysis.calls import callee_stack_bytes, callees_first, growth_by_inlining
from weftcl.compiler.analysis.foreign_pointers import has_foreign_pointers
from weftcl.compiler.cpu.debug import DebugLevel
from weftcl.compiler.cpu.groups.align_variables import align_variables
from weftcl.compiler.cpu.groups.bind_ids import Inputs, bind_ids
from weftcl.compiler.cpu.groups.dissolve_groups import dissolve_groups
from weftcl.compiler.cpu.groups.sub_groups import sub_group_lanes
from weftcl.compiler.cpu.job import Job
from weftcl.compiler.cpu.lower_builtins import lower_builtins
from weftcl.compiler.cpu.vectorize.widen.sub_groups import SUB_GROUP_OPERATIONS
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.types import I32, I64
from weftcl.compiler.ir.values import Function, Module
from weftcl.compiler.llvm.inlining import choose_callees
from weftcl.compiler.llvm.math_cores import choose_math_cores
from weftcl.compiler.llvm.prepare import prepare
from weftcl.compiler.llvm.promises import ENTRY, possible_answers
from weftcl.compiler.llvm.volatile_integers import reveal_volatile_integers
from weftcl.compiler.lower.define_variables import define_variables
from weftcl.compiler.lower.lower_printf import lower_printf
from weftcl.compiler.lower.narrow_indices import narrow_indices
from weftcl.compiler.lower.order_atomics import order_atomics
from weftcl.compiler.lower.pass_context import pass_context
from weftcl.compiler.lower.place_variables import place_variables
from weftcl.compiler.lower.relax_alignment import relax_alignment
from weftcl.compiler.lower.restore_counters import restore_counters
from weftcl.protocol.launch import STACK_BYTES
from weftcl.protocol.tuples import NamedTuple

MAX_CALLEE_STACK_BYTES = STACK_BYTES // 4
_MOST_SHRINKAGE = 16
"""LLVM inlines a call tree before it finds that the tree is dead, so the source still counts."""


class Lowered(NamedTuple):
    function: Function
    module: Module
    """The variables and functions that `function` uses."""
    callees: list[Function]
    """Those functions, but for the library's math."""
    inputs: Inputs
    printf_calls: tuple[tuple[bytes, tuple[str, ...]], ...]
    reaches_far: bool
    """Whether an allocation that it can reach may be past `SMALL_LIMIT`."""


def lower_kernel(job: Job) -> Lowered:
    kernel, variant, passes = job.kernel, job.variant, job.passes
    with passes.timing("prepare"):
        module, call_flags = _prepare(job)
        images = kernel.indices_of("image")
        reaches_system = has_foreign_pointers(module.functions[ENTRY], module, images)
        if reaches_system and variant.disjoint:
            module, call_flags = _prepare(job._replace(variant=variant._replace(disjoint=False)))
    function = module.functions.pop(ENTRY)
    passes.inspect("prepare", function)

    answers = possible_answers(kernel, variant)
    passes.optimize(narrow_indices, function, answers)
    if job.effort.unrolls:
        from weftcl.compiler.lower.restore_no_wrap import restore_no_wrap

        passes.optimize(restore_no_wrap, function, Analyses(function, {}).graph, answers)
    passes.run(pass_context, function, module)
    functions = callees_first(function, module)
    for each in functions:
        passes.run(define_variables, each)
        passes.run(relax_alignment, each)
        if not job.machine.is_x86:
            passes.run(order_atomics, each)
    if job.debug_level is DebugLevel.VARIABLES:
        from weftcl.compiler.cpu.debug.variables import declare_in_each_region

        passes.run(declare_in_each_region, function)
    printf_calls = passes.run(lower_printf, function)
    passes.run(place_variables, function, module)
    for each in functions:
        passes.run(align_variables, each, module)
    local_size = variant.local_size or kernel.required_local_size
    if local_size == (1, 1, 1) and not job.has_local_arguments:
        passes.optimize(dissolve_groups, function, module)
    inputs = passes.run(bind_ids, function, module, I64 if variant.large else I32)
    inputs.idle_dimensions = job.source.idle_dimensions
    inputs.sub_group_size = sub_group_lanes(kernel, variant)
    for each in functions:
        passes.run(lower_builtins, each, call_flags)
    passes.optimize(restore_counters, function, Analyses(function, {}).graph)
    callees = [each for each in functions[:-1] if call_flags.get(each.name) != ops.PURE]
    return Lowered(function, module, callees, inputs, printf_calls, variant.large or reaches_system)


def _prepare(job: Job) -> tuple[Module, dict[str, str]]:
    """Also return the flags for calls of the functions that were kept out of line."""
    source, kernel, machine, effort = job.source, job.kernel, job.machine, job.effort
    if job.debug_level is not DebugLevel.VARIABLES:
        source = source._replace(text=reveal_volatile_integers(source.text))
    lanes = sub_group_lanes(kernel, job.variant)
    # LLVM would fold it without flushing the result.
    has_ldexp = machine.has_mask_registers and not source.denormals_are_zero
    answers = {
        "__weft_has_fma": f"i1 {str(machine.has_fma).lower()}",
        "__weft_has_fine_estimates": f"i1 {str(machine.has_mask_registers).lower()}",
        "__weft_has_dot_products": f"i1 {str(machine.has_dot_products).lower()}",
        "__weft_has_ldexp": f"i1 {str(has_ldexp).lower()}",
        "__weft_is_gpu": "i1 false",
        "__weft_sub_group_size": f"i32 {lanes}",
    }
    flags = dict.fromkeys(choose_math_cores(source.text, effort.inlined_math_calls), ops.PURE)
    is_flat = job.variant.check or job.debug_level is DebugLevel.VARIABLES
    if not is_flat and (own := choose_callees(source.text, kernel.name, effort.inlining_growth)):
        module = prepare(source, kernel, job.target, job.variant, answers, [*flags, *own])
        entry = module.functions[ENTRY]
        needs_lanes = any(inst.detail in SUB_GROUP_OPERATIONS for inst in entry.instructions())
        # Only the kernel's own variables can move from the stack into the arena.
        stack_bytes = callee_stack_bytes(entry, module) * (lanes if needs_lanes else 1)
        if stack_bytes <= MAX_CALLEE_STACK_BYTES and not _fit_after_all(job, module, own):
            return module, flags | dict.fromkeys(own, ops.WIDENABLE)
    return prepare(source, kernel, job.target, job.variant, answers, list(flags)), flags


def _fit_after_all(job: Job, module: Module, callees: list[str]) -> bool:
    """Constants can fold most of a function away, which its source does not show."""
    budget = job.effort.inlining_growth
    return (
        job.effort.optimizes
        and growth_by_inlining(module.functions[ENTRY], module, callees) <= budget
        and not choose_callees(job.source.text, job.kernel.name, _MOST_SHRINKAGE * budget)
    )

"""The CPU: a kernel is vectorized across work-items, and becomes a shared object."""

from collections.abc import Callable

from weftcl.compiler.cpu.choose_lanes import Lanes
from weftcl.compiler.cpu.effort import effort_for
from weftcl.compiler.cpu.emit import emit_shared_object
from weftcl.compiler.cpu.groups.bind_ids import bind_ids
from weftcl.compiler.cpu.groups.dissolve_groups import dissolve_groups
from weftcl.compiler.cpu.groups.group_loop import GroupLoop
from weftcl.compiler.cpu.groups.sub_groups import sub_group_lanes
from weftcl.compiler.cpu.groups.unlock_local_atomics import unlock_local_atomics
from weftcl.compiler.cpu.lower_builtins import lower_builtins
from weftcl.compiler.cpu.lower_estimates import lower_estimates
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.math_functions import (
    choose_outlined,
    define_wide_functions,
    mark_pure,
)
from weftcl.compiler.cpu.pipeline import Plan, plan_kernel
from weftcl.compiler.cpu.remarks import write_remarks
from weftcl.compiler.cpu.tune.outline_stretches import outline_stretches
from weftcl.compiler.errors import BuildError, NotVectorizableError
from weftcl.compiler.ir import values
from weftcl.compiler.ir.cfg import reverse_postorder
from weftcl.compiler.ir.edges import clone_function
from weftcl.compiler.ir.printer import print_function
from weftcl.compiler.ir.types import I32, I64
from weftcl.compiler.ir.verify import verify
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.llvm.prepare import prepare
from weftcl.compiler.llvm.promises import ENTRY
from weftcl.compiler.lower.lower_printf import lower_printf
from weftcl.compiler.lower.order_atomics import order_atomics
from weftcl.compiler.lower.place_variables import place_variables
from weftcl.compiler.lower.simplify import remove_dead_code
from weftcl.protocol.kernel import Code, Kernel, Size, Target, Variant

Observer = Callable[[str, str], None]


def generate(
    module: Module,
    kernel: Kernel,
    target: Target,
    variant: Variant,
    observe: Observer | None = None,
) -> Code:
    """`observe` gets the name of each pass and the IR after it, and last the assembly."""

    def after_pass(name: str, function: values.Function) -> None:
        if observe:
            observe(name, print_function(function))
            verify(function)

    machine = Machine.of(target)
    answers = {
        "__weft_has_fma": f"i1 {str(machine.has_fma).lower()}",
        "__weft_is_gpu": "i1 false",
        "__weft_sub_group_size": f"i32 {sub_group_lanes(kernel, variant)}",
    }
    effort = effort_for(variant)
    outlined = choose_outlined(module.text, effort.inlined_math_calls)
    ir = prepare(module, kernel, target, variant, answers, outlined)
    function = ir.functions.pop(ENTRY)
    after_pass("prepare", function)
    if not machine.is_x86:
        order_atomics(function)
    printf_calls = lower_printf(function)
    place_variables(function, ir)
    has_local_arguments = any(argument.kind == "local" for argument in kernel.arguments)
    if (variant.local_size or kernel.required_local_size) == (1, 1, 1) and not has_local_arguments:
        dissolve_groups(function, ir)
        after_pass("dissolve_groups", function)
    inputs = bind_ids(function, ir, I64 if variant.large else I32)
    inputs.idle_dimensions = module.idle_dimensions
    inputs.sub_group_size = sub_group_lanes(kernel, variant)
    for each in (function, *ir.functions.values()):
        lower_builtins(each, machine)
        mark_pure(each, outlined)
    after_pass("bind_ids", function)
    callees = [f for name, f in ir.functions.items() if f.blocks and name not in outlined]
    is_loop_free = not any(map(_has_cycle, [function, *callees]))

    def finish(function: values.Function, fallback: Lanes | None = None) -> Code:
        plan = plan_kernel(function, inputs, kernel, variant, machine, after_pass, fallback)
        loop = GroupLoop(kernel, plan)
        ir.functions |= {loop.entry.name: loop.entry, loop.body.name: loop.body}
        define_wide_functions(ir, plan.lanes.width, machine)
        unlock_local_atomics(loop.body)
        for each in ir.functions.values():
            lower_estimates(each, machine)
        remove_dead_code(loop.body)
        after_pass("widen", loop.body)
        if effort.outlines and (parts := outline_stretches(loop.body)):
            ir.functions |= {part.name: part for part in parts}
            after_pass("outline_stretches", loop.body)
        is_scalar = plan.lanes.width == 1
        return Code(
            image=emit_shared_object(ir, target, machine, effort, is_scalar, observe),
            symbol=loop.entry.name,
            width=plan.lanes.width,
            remarks=write_remarks(kernel.name, plan, ir),
            group_bytes=loop.group_bytes,
            item_bytes=loop.item_bytes,
            free_tile=_free_tile(plan),
            printf_calls=printf_calls,
            is_loop_free=is_loop_free,
            rival_width=0 if variant.width or variant.check else plan.lanes.rival_width,
            flushes_denormals=module.denormals_are_zero,
        )

    try:
        return finish(clone_function(function))
    except NotVectorizableError as obstacle:
        scalar = Lanes(1, why_scalar=str(obstacle), place=obstacle.place)
    except Exception as fault:
        if variant.width or observe:  # Whoever looks at the passes wants to see their faults.
            raise
        first_lines = " ".join(repr(fault).split())[:200]
        scalar = Lanes(1, why_scalar=f"a pass failed, which is worth reporting: {first_lines}")
    try:
        return finish(function, scalar)
    except NotVectorizableError as final:
        raise BuildError(f"error: kernel {kernel.name}: {final}, but {scalar.why_scalar}") from None


def _has_cycle(function: values.Function) -> bool:
    order = {block: n for n, block in enumerate(reverse_postorder(function.blocks[0]))}
    return any(order[after] <= n for block, n in order.items() for after in block.successors)


def _free_tile(plan: Plan) -> Size | None:
    if not plan.is_free or not plan.lanes.dimensions:
        return None
    interior = plan.versions[0].interior
    columns, rows = (interior.tile.columns, interior.tile.rows) if interior else (1, 1)
    sizes = dict(zip(plan.lanes.dimensions, (plan.lanes.width * columns, rows, 1), strict=True))
    return sizes[0], sizes[1], sizes[2]

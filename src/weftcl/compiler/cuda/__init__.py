"""NVIDIA's GPUs: a work-group is a block, a thread has one work-item or several, and a kernel
becomes PTX."""

import re
from math import prod

from weftcl.compiler.cuda.bind_launch import bind_arguments, bind_ids, guard_range
from weftcl.compiler.cuda.coarsen import can_interleave, coarsen
from weftcl.compiler.cuda.emit import declare_kernel, emit_ptx
from weftcl.compiler.cuda.grouping import free_dimensions, has_local_memory, known_local_size
from weftcl.compiler.cuda.interior import split_interior
from weftcl.compiler.cuda.interleave_rows import interleave_rows
from weftcl.compiler.cuda.load_ahead import load_ahead
from weftcl.compiler.cuda.lower_conversions import lower_conversions
from weftcl.compiler.cuda.lower_primitives import lower_primitives
from weftcl.compiler.cuda.read_only import read_only_arguments
from weftcl.compiler.cuda.reconverge import reconverge
from weftcl.compiler.cuda.regions import BARRIER
from weftcl.compiler.cuda.shapes import TALL_BLOCK, Group, Shape, forced_shape, promising_shapes
from weftcl.compiler.cuda.share_products import share_products
from weftcl.compiler.cuda.split_addresses import split_addresses
from weftcl.compiler.cuda.split_coordinates import split_coordinates
from weftcl.compiler.cuda.unroll import unroll
from weftcl.compiler.cuda.untangle_loops import untangle_loops
from weftcl.compiler.errors import BuildError
from weftcl.compiler.ir.edges import clone_function
from weftcl.compiler.ir.values import Function
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.llvm.prepare import prepare
from weftcl.compiler.llvm.promises import ENTRY
from weftcl.compiler.lower.lower_printf import lower_printf
from weftcl.compiler.lower.place_variables import place_variables
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol import grid
from weftcl.protocol.kernel import Code, Entry, Kernel, Target, Variant

# Until `emit_ptx` the address spaces have OpenCL's numbers. Told that the target is NVPTX, LLVM
# would take our generic memory for its constant memory.
_NEUTRAL = Target("x86_64-unknown-linux-gnu", "x86-64")
_ANSWERS = {
    "__weft_has_fma": "i1 true",
    "__weft_has_fine_estimates": "i1 false",
    "__weft_has_dot_products": "i1 false",
    "__weft_has_ldexp": "i1 false",
    "__weft_is_gpu": "i1 true",
    "__weft_sub_group_size": f"i32 {grid.WARP_SIZE}",
}
_SCRATCH_ITEM_BYTES = 8


def generate(
    module: Module, kernel: Kernel, target: Target, variant: Variant, passes: PassRunner
) -> Code:
    refuse_private_memory(kernel)
    with passes.timing("prepare"):
        # What is to be unrolled must be so by now, for `split_interior` to see its tests.
        ir = prepare(module, kernel, _NEUTRAL, variant._replace(effort="most"), _ANSWERS)
    function = ir.functions.pop(ENTRY)
    passes.inspect("prepare", function)
    passes.run(untangle_loops, function)
    printf_calls = passes.run(lower_printf, function)
    passes.run(place_variables, function, ir)
    passes.optimize(share_products, function)
    passes.optimize(interleave_rows, function, ir)
    passes.optimize(split_addresses, function)
    read_only = read_only_arguments(function, kernel, variant)
    passes.optimize(load_ahead, function, [function.parameters[index] for index in read_only])
    passes.optimize(unroll, function)

    free = free_dimensions(function, ir, kernel)
    local_size = None if free else known_local_size(kernel, variant)
    dimensions = free or max((d + 1 for d, n in enumerate(local_size or ()) if n > 1), default=1)
    group = Group(local_size, dimensions, has_local_memory(ir, kernel))
    uses_scratch = any(inst.calls("__weft_group_scratch") for inst in function.instructions())
    may_coarsen = (free or local_size) and can_interleave(function)
    shapes = _shapes(function, group, variant) if may_coarsen and not printf_calls else []
    group_bytes = passes.run(bind_arguments, function, ir, kernel, variant, read_only)
    if free:
        passes.run(guard_range, function, variant, free)

    symbol = "weftcl_" + re.sub(r"\W", "_", kernel.name, flags=re.ASCII)
    entries: list[Entry] = []
    for shape in shapes:
        twin = clone_function(function)
        twin.name = f"{symbol}_{len(entries) + 1}"
        if _coarsen(twin, variant, shape, passes):
            declare_kernel(twin, prod(shape.threads))
            ir.functions[twin.name] = twin
            entries.append(Entry(twin.name, shape.threads, shape.items))
    if not (entries and variant.width):
        plain = Shape(local_size or (0, 0, 0), (1, 1, 1))
        passes.run(bind_ids, function, variant, plain)
        passes.run(reconverge, function)
        bound = local_size or kernel.required_local_size or (grid.MAX_THREADS,)
        function.name = symbol
        declare_kernel(function, grid.MAX_FREE_THREADS if free else prod(bound))
        ir.functions[symbol] = function
        if free == 2 and variant.width != 1:
            entries.append(Entry(symbol, TALL_BLOCK, plain.items))
        entries.append(Entry(symbol, plain.threads, plain.items))
    for each in ir.functions.values():
        if each.blocks:
            passes.optimize(lower_conversions, each)
            passes.run(lower_primitives, each)

    x, y, z = (int(dim < free) for dim in range(3))
    return Code(
        image=emit_ptx(ir, target, passes),
        symbol=entries[-1].symbol,
        width=1,
        remarks=_remarks(kernel, target, entries, bool(free), read_only),
        group_bytes=group_bytes,
        item_bytes=_SCRATCH_ITEM_BYTES * uses_scratch,
        free_tile=(x, y, z) if free else None,
        printf_calls=printf_calls,
        entries=tuple(entries),
    )


def refuse_private_memory(kernel: Kernel) -> None:
    if kernel.private_bytes > grid.MAX_PRIVATE_BYTES:
        raise BuildError(
            f"error: kernel '{kernel.name}' needs {kernel.private_bytes} bytes of private memory"
            f" for each work-item; on a GPU the limit is {grid.MAX_PRIVATE_BYTES}\n"
        )


def _shapes(function: Function, group: Group, variant: Variant) -> list[Shape]:
    if variant.check or variant.width == 1:
        return []
    if variant.width:
        return [shape] if (shape := forced_shape(group, variant.width)) else []
    return list(promising_shapes(group, sum(len(block.instructions) for block in function.blocks)))


def _coarsen(function: Function, variant: Variant, shape: Shape, passes: PassRunner) -> bool:
    if not any(inst.calls(BARRIER) for inst in function.instructions()):
        passes.optimize(split_interior, function)
    passes.run(bind_ids, function, variant, shape)
    passes.optimize(split_coordinates, function)
    if not passes.optimize(coarsen, function, shape.items):
        return False
    passes.run(untangle_loops, function)
    return True


def _remarks(
    kernel: Kernel, target: Target, entries: list[Entry], is_free: bool, read_only: list[int]
) -> str:
    lines = [f"{kernel.name}: PTX for {target.cpu}"]
    if is_free:
        lines.append("  the device chooses the local size, since the kernel cannot tell")
    if counts := ["x".join(map(str, entry.items)) for entry in entries if prod(entry.items) > 1]:
        lines.append(f"  work-items that a thread may take: {' or '.join(counts)}")
    if read_only:
        names = ", ".join(kernel.arguments[index].name for index in read_only)
        lines.append(f"  through the read-only cache: {names}")
    return "\n".join(lines)

"""NVIDIA's GPUs: a work-item is a thread, a work-group is a block, and a kernel becomes PTX."""

import re

from weftcl.compiler.cuda.bind_launch import bind_launch
from weftcl.compiler.cuda.emit import emit_ptx
from weftcl.compiler.cuda.lower_primitives import lower_primitives
from weftcl.compiler.cuda.read_only import read_only_arguments
from weftcl.compiler.cuda.unroll import unroll
from weftcl.compiler.ir.printer import print_function
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.llvm.prepare import prepare
from weftcl.compiler.llvm.promises import ENTRY
from weftcl.compiler.lower.lower_printf import lower_printf
from weftcl.compiler.lower.make_reducible import make_reducible
from weftcl.compiler.lower.place_variables import place_variables
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol import grid
from weftcl.protocol.kernel import Code, Kernel, Target, Variant

# Until `emit_ptx` the address spaces have OpenCL's numbers. Told that the target is NVPTX, LLVM
# would take our generic memory for its constant memory.
_NEUTRAL = Target("x86_64-unknown-linux-gnu", "x86-64")
_ANSWERS = {
    "__weft_has_fma": "i1 true",
    "__weft_has_fine_estimates": "i1 false",
    "__weft_is_gpu": "i1 true",
    "__weft_sub_group_size": f"i32 {grid.WARP_SIZE}",
}


def generate(
    module: Module,
    kernel: Kernel,
    target: Target,
    variant: Variant,
    passes: PassRunner,
) -> Code:
    observe = passes.observe
    ir = prepare(module, kernel, _NEUTRAL, variant, _ANSWERS)
    function = ir.functions[ENTRY]
    if observe:
        observe("prepare", print_function(function))
    # Around a loop with several entries, NVIDIA's assembler (13.0) takes a warp to stay together.
    function.blocks = list(make_reducible(function).order)
    printf_calls = lower_printf(function)
    place_variables(function, ir)
    read_only = read_only_arguments(function, kernel, variant)
    unroll(function)
    binding = bind_launch(function, ir, kernel, variant, read_only)
    for each in ir.functions.values():
        lower_primitives(each)
    function.name = "weftcl_" + re.sub(r"\W", "_", kernel.name, flags=re.ASCII)
    if observe:
        observe("bind_launch", print_function(function))

    remarks = [f"{kernel.name}: PTX for {target.cpu}"]
    if binding.free_tile:
        remarks.append("  the device chooses the local size, since the kernel cannot tell")
    if read_only:
        names = ", ".join(kernel.arguments[index].name for index in read_only)
        remarks.append(f"  through the read-only cache: {names}")
    return Code(
        image=emit_ptx(ir, function, target, binding.most_threads, observe),
        symbol=function.name,
        width=1,
        remarks="\n".join(remarks),
        item_bytes=binding.item_bytes,
        free_tile=binding.free_tile,
        printf_calls=printf_calls,
    )

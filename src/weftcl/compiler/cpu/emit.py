"""Have LLVM optimize the widened module, and link it into a shared object."""

import re
from collections.abc import Callable

from weftcl.compiler import builtins
from weftcl.compiler.cpu.debug.describe import Description
from weftcl.compiler.cpu.effort import Effort
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir.printer import print_module
from weftcl.compiler.ir.values import Module
from weftcl.compiler.llvm import toolchain
from weftcl.compiler.llvm.arithmetic import FLUSHING
from weftcl.protocol.kernel import Target

_WITHOUT_RUNTIME_LIBRARY = (
    "-mllvm",
    "-expand-div-rem-bits=64",
    "-mllvm",
    "-expand-fp-convert-bits=64",
)


def emit_shared_object(
    module: Module,
    target: Target,
    machine: Machine,
    effort: Effort,
    vectorize: bool,
    observe: Callable[[str, str], None] | None,
    description: Description | None,
    flushes_denormals: bool = False,
) -> bytes:
    """`vectorize` lets LLVM fill vectors from the loops and statements of one work-item."""
    features = list(target.features)
    if machine.is_x86 and vectorize:
        features += ["+prefer-no-gather", "+prefer-no-scatter"]  # LLVM rates them too cheap.
    elif machine.is_x86 and machine.register_bits >= 256:
        features.append("+fast-gather")  # LLVM's alternative is a branch for each lane.
    attributes = (
        f' nounwind "target-cpu"="{target.cpu}" "target-features"="{",".join(features)}"'
        f' "prefer-vector-width"="{machine.register_bits}"'
    )
    if machine.register_bits > 128:  # Or spilled vectors would straddle cache lines.
        attributes += f" alignstack({machine.register_bits // 8})"
    if flushes_denormals:
        attributes += f" {FLUSHING}"
    for function in module.functions.values():
        function.attributes = ("noinline" if "noinline" in function.attributes else "") + attributes
    text = (description.to_text() if description else print_module(module)).encode()
    compile = ["-cc1", "-triple", target.triple, "-target-cpu", target.cpu, "-w", "-x", "ir", "-"]
    compile += ["-ffp-contract=off", "-mrelocation-model", "pic", "-o", "-"]
    compile.append("-O2" if effort.optimizes else "-O0")
    if b"i128" in text:
        compile += _WITHOUT_RUNTIME_LIBRARY
    if effort.unrolls:
        compile.append("-funroll-loops")
    if vectorize:
        compile += (
            ["-vectorize-loops", "-vectorize-slp"] if effort.unrolls else ["-vectorize-loops"]
        )
    if machine.is_x86 and re.search(rb"\bhalf\b", text):  # LLVM may convert these by a call.
        compile += ["-mlink-bitcode-file", *builtins.libraries_for(["__truncdfhf2"])]
    if observe:
        observe("optimize", toolchain.pipe([*compile, "-emit-llvm"], text).decode())
        observe("assembly", toolchain.pipe([*compile, "-S"], text).decode())
    with toolchain.memory_file(toolchain.pipe([*compile, "-emit-obj"], text)) as path:
        return toolchain.pipe(["ld.lld", "-shared", "-Bsymbolic", "--threads=1", path, "-o", "-"])

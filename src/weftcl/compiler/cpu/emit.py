"""Have LLVM optimize the widened module, and link it into a shared object."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from weftcl.compiler.cpu.effort import Effort
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.masked_stores import keep_truncations_apart
from weftcl.compiler.ir.printer import print_module
from weftcl.compiler.ir.values import Function, Module
from weftcl.compiler.llvm import link, resident, toolchain
from weftcl.compiler.llvm.arithmetic import FLUSHING
from weftcl.compiler.llvm.library import exported_builtins
from weftcl.compiler.llvm.optimizer import skipping
from weftcl.compiler.llvm.toolchain import for_llvm
from weftcl.protocol.kernel import Target

if TYPE_CHECKING:
    from weftcl.compiler.cpu.debug.describe import Description

_WITHOUT_RUNTIME_LIBRARY = ("-expand-div-rem-bits=64", "-expand-fp-convert-bits=64")
"""Only i128 needs these, but other arguments for its modules would take another start of clang."""
_WITHOUT_PEEPHOLE = ("-mllvm", "-disable-peephole")
"""LLVM 22's peephole pass folds a masked load into its user, even one such as `vpmaddwd` that reads
the lanes that are off, and so faults past the end of a buffer."""
_AVOIDED_X86_FEATURES = ("-sse4a",)
"""AMD's `insertq` and `extrq` have no AVX form. Among AVX code they cost a factor of 5."""
_VAST_JOIN = 512
"""With more edges into one block, good register allocation takes too long for a waiting program."""
_HALF_ROUTINES = ("__extendhfsf2", "__truncsfhf2", "__truncdfhf2")
_REPEATED_PASSES = (
    *("instcombine", "reassociate", "vector-combine", "ipsccp", "sccp", "bdce", "memcpyopt"),
    *("float2int", "function-attrs", "tailcallelim", "libcalls-shrinkwrap", "infer-alignment"),
    "called-value-propagation",
)
"""These find little that `prepare` has not found."""
_LOOP_PASSES = (
    *("indvars", "loop-idiom", "loop-deletion", "loop-instsimplify", "loop-simplifycfg"),
    *("simple-loop-unswitch", "loop-unroll-full", "loop-unroll", "loop-distribute"),
    *("loop-vectorize", "loop-load-elim", "loop-sink"),
)
"""Their analysis of induction variables takes a third of LLVM's time, for a tenth of the speed."""


def emit_shared_object(
    module: Module,
    entry: str,
    target: Target,
    machine: Machine,
    effort: Effort,
    vectorize: bool,
    observe: Callable[[str, str], None] | None,
    description: "Description | None",
    flushes_denormals: bool = False,
    is_interleaved: bool = False,
) -> bytes:
    """`vectorize` lets LLVM fill vectors from the loops and statements of one work-item."""
    if not effort.unrolls and any(map(_has_vast_join, module.functions.values())):
        effort = effort._replace(optimizes=False)
    features = [*target.features, *_AVOIDED_X86_FEATURES * machine.is_x86]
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
    printed = description.to_text() if description else print_module(module)
    if machine.is_x86 and "half" in printed and re.search(r"\bhalf\b", printed):
        printed += exported_builtins(*_HALF_ROUTINES)  # LLVM may convert these by a call.
    text = printed.encode()
    compile = _arguments(target, machine, effort, vectorize)
    # From interleaved work-items, LLVM would make the very vectors that the cost model turned down.
    if vectorize and effort.unrolls and not is_interleaved:
        compile.append("-vectorize-slp")
    if observe:
        observe("optimize", toolchain.pipe([*compile, "-emit-llvm", "-o", "-", "-"], text).decode())
    if machine.has_mask_registers and effort.unrolls:
        if vectorize:  # Only afterwards is it known whether LLVM uses masks.
            text = resident.compile([*compile, "-emit-llvm"], text)
            compile.append("-disable-llvm-passes")
        if b"@llvm.masked.load" in text:
            compile += _WITHOUT_PEEPHOLE
    if machine.has_mask_registers:
        text = keep_truncations_apart(text)
    if observe:
        observe("assembly", toolchain.pipe([*compile, "-S", "-o", "-", "-"], text).decode())
    object_file = resident.compile([*compile, "-emit-obj"], text)
    return link.link_fully(object_file) if description else link.link(object_file, entry)


def expect_module(target: Target, machine: Machine, effort: Effort) -> None:
    """A program is waiting for any but the best code, so clang starts while our passes run."""
    if not effort.unrolls:
        resident.start([*_arguments(target, machine, effort, vectorize=False), "-emit-obj"])


def _has_vast_join(function: Function) -> bool:
    return any(len(block.instructions[0].blocks) > _VAST_JOIN for block in function.blocks)


def _arguments(target: Target, machine: Machine, effort: Effort, vectorize: bool) -> list[str]:
    arguments = ["-cc1", "-triple", target.triple, "-target-cpu", target.cpu, "-w", "-x", "ir"]
    arguments += ["-ffp-contract=off", "-mrelocation-model", "pic"]
    arguments += [*_optimization(effort, vectorize), *for_llvm(*_WITHOUT_RUNTIME_LIBRARY)]
    if machine.is_x86:  # Its time grows with the square of a block, and the processor reorders.
        arguments += for_llvm("-disable-post-ra")
    # With -g, variables have fixed slots, and a search for them in registers would only take time.
    arguments += for_llvm("-experimental-debug-variable-locations=false")
    if machine.has_mask_registers and not effort.unrolls:
        arguments += _WITHOUT_PEEPHOLE
    return arguments


def _optimization(effort: Effort, vectorize: bool) -> list[str]:
    if not effort.optimizes:
        return ["-O0"]
    if not effort.unrolls:
        return ["-O1", *for_llvm(skipping(_REPEATED_PASSES + _LOOP_PASSES), "-disable-lsr")]
    if not vectorize:
        return ["-O2", "-funroll-loops"]
    # On Zen, LLVM makes eight copies behind a loop for the remainder. The short rows of a sparse
    # matrix then mispredict so often that they take a fifth longer.
    unrolling = for_llvm("-unroll-max-count=4", "-unroll-runtime-epilog")
    # The terms of a sum of floats can be computed in vectors, and then added in their order.
    vectorizing = ["-vectorize-loops", *for_llvm("-force-ordered-reductions")]
    return ["-O2", "-funroll-loops", *unrolling, *vectorizing]

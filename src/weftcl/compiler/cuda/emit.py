"""Renumber the address spaces for NVPTX, and have LLVM optimize the module and write PTX."""

import re

from weftcl.compiler.cuda.narrow_stores import narrow_stores
from weftcl.compiler.errors import BuildError
from weftcl.compiler.ir.printer import print_module
from weftcl.compiler.ir.types import CONSTANT, GENERIC, GLOBAL, PRIVATE, space_of
from weftcl.compiler.ir.values import Function, Module
from weftcl.compiler.llvm import toolchain
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol.grid import MAX_THREADS
from weftcl.protocol.kernel import Target

# Constant memory is global memory, which has no limit of 64 KiB. NVPTX's generic space is 0.
_MERGED = {CONSTANT: GLOBAL, GENERIC: PRIVATE}
_SPACE = re.compile(rf'("[^"]*")|addrspace\(([{CONSTANT}{GENERIC}])\)')
# A loop that is partly unrolled has work for a warp while it waits, even with few others beside it.
_UNROLLING = (
    *("-mllvm", "-unroll-threshold=600", "-mllvm", "-pragma-unroll-threshold=6000"),
    *("-mllvm", "-unroll-partial-threshold=300", "-mllvm", "-unroll-max-count=8"),
    *("-mllvm", "-unroll-runtime-multi-exit"),
)
# LLVM's strength reduction takes time with the square of a function's length.
_NO_STRENGTH_REDUCTION = ("-mllvm", "-opt-disable=slsr")
_LONG_FUNCTION = 2000
_INLINE_PTX = re.compile(r"^  (?:%\w+ = )?call [^@\"]* asm .*", re.MULTILINE)
_KERNEL = "ptx_kernel"
# From 9.0 on a kernel may be set up while the one before it ends, if it first waits for that one.
# The wait goes in as text, where LLVM can move no read-only load ahead of it.
_OVERLAPPING = "sm_90"
_KERNEL_START = re.compile(rb"^\.visible \.entry [^{]*\{\n", re.MULTILINE)
# All else that 9.0 would bring is arithmetic on pairs of shorts, which NVIDIA's assembler (13.0)
# gets wrong if only one of a pair is used.
_NEWEST = "sm_89"


def declare_kernel(function: Function, most_threads: int) -> None:
    """The bound makes the assembler leave enough registers for a block of that size."""
    function.linkage = _KERNEL
    function.attributes = f'convergent nounwind "nvvm.maxntid"="{min(most_threads, MAX_THREADS)}"'


def emit_ptx(module: Module, target: Target, passes: PassRunner) -> bytes:
    for function in module.functions.values():
        if function.linkage != _KERNEL:
            function.attributes = "noinline nounwind" if "noinline" in function.attributes else ""
        for inst in function.instructions():
            if inst.op == "addrspacecast":
                spaces = (space_of(value.type) for value in (inst, *inst.operands))
                if len({_MERGED.get(space, space) for space in spaces}) == 1:
                    inst.op = "bitcast"
    text = _SPACE.sub(_renumber, print_module(module))
    text, inline_ptx = _INLINE_PTX.subn(r"\g<0> convergent", text)

    longest = max(sum(1 for _ in each.instructions()) for each in module.functions.values())
    overlaps = target.cpu == _OVERLAPPING
    compile = [
        *("-cc1", "-triple", target.triple, "-target-cpu", _NEWEST if overlaps else target.cpu),
        *(word for feature in target.features for word in ("-target-feature", feature)),
        *_UNROLLING,
        *(_NO_STRENGTH_REDUCTION if longest > _LONG_FUNCTION else ()),
        *("-mllvm", "-expand-fp-convert-bits=64"),  # There is no library for `long long`.
        *("-w", "-x", "ir", "-O3", "-ffp-contract=off", "-fno-verbose-asm", "-", "-o", "-"),
    ]
    if passes.observe:
        passes.observe("optimize", toolchain.pipe([*compile, "-emit-llvm"], text.encode()).decode())
    with passes.timing("assembly"):
        if inline_ptx:  # Its constraints are checked only now, and a fault there is the program's.
            status, ptx, log = toolchain.run([*compile, "-S"], text.encode())
            if status:
                raise BuildError(log.decode(errors="replace"))
        else:
            ptx = toolchain.pipe([*compile, "-S"], text.encode())
    ptx = narrow_stores(ptx)
    if overlaps:
        ptx = ptx.replace(f".target {_NEWEST}".encode(), f".target {target.cpu}".encode(), 1)
        ptx = _KERNEL_START.sub(rb"\g<0>\tgriddepcontrol.wait;\n", ptx)
    if passes.observe:
        passes.observe("assembly", ptx.decode(errors="replace"))
    return ptx


def _renumber(match: re.Match[str]) -> str:
    return match[1] or f"addrspace({_MERGED[int(match[2])]})"

"""Renumber the address spaces for NVPTX, and have LLVM optimize the module and write PTX."""

import re
from collections.abc import Callable

from weftcl.compiler.cuda.narrow_stores import narrow_stores
from weftcl.compiler.cuda.unroll import METADATA
from weftcl.compiler.errors import BuildError
from weftcl.compiler.ir.printer import print_module
from weftcl.compiler.ir.types import CONSTANT, GENERIC, GLOBAL, PRIVATE, space_of
from weftcl.compiler.ir.values import Function, Module
from weftcl.compiler.llvm import toolchain
from weftcl.protocol.kernel import Target

# Constant memory is global memory, which has no limit of 64 KiB. NVPTX's generic space is 0.
_MERGED = {CONSTANT: GLOBAL, GENERIC: PRIVATE}
_SPACE = re.compile(rf'("[^"]*")|addrspace\(([{CONSTANT}{GENERIC}])\)')
_UNROLLING = ("-mllvm", "-unroll-threshold=600", "-mllvm", "-pragma-unroll-threshold=6000")
_INLINE_PTX = re.compile(r"^  (?:%\w+ = )?call [^@\"]* asm .*", re.MULTILINE)


def emit_ptx(
    module: Module,
    kernel: Function,
    target: Target,
    most_threads: int,
    observe: Callable[[str, str], None] | None,
) -> bytes:
    for function in module.functions.values():
        function.attributes = "noinline nounwind" if "noinline" in function.attributes else ""
        for inst in function.instructions():
            if inst.op == "addrspacecast":
                spaces = (space_of(value.type) for value in (inst, *inst.operands))
                if len({_MERGED.get(space, space) for space in spaces}) == 1:
                    inst.op = "bitcast"
    # The bound makes the assembler leave enough registers for a block of that size.
    kernel.linkage = "ptx_kernel"
    kernel.attributes = f'convergent nounwind "nvvm.maxntid"="{most_threads}"'
    text = _SPACE.sub(_renumber, print_module(module)) + METADATA
    text, inline_ptx = _INLINE_PTX.subn(r"\g<0> convergent", text)

    compile = [
        *("-cc1", "-triple", target.triple, "-target-cpu", target.cpu),
        *(word for feature in target.features for word in ("-target-feature", feature)),
        *_UNROLLING,
        *("-w", "-x", "ir", "-O3", "-ffp-contract=off", "-fno-verbose-asm", "-", "-o", "-"),
    ]
    if observe:
        observe("optimize", toolchain.pipe([*compile, "-emit-llvm"], text.encode()).decode())
    if inline_ptx:  # Its constraints are checked only now, and a fault in them is the program's.
        status, ptx, log = toolchain.run([*compile, "-S"], text.encode())
        if status:
            raise BuildError(log.decode(errors="replace"))
    else:
        ptx = toolchain.pipe([*compile, "-S"], text.encode())
    ptx = narrow_stores(ptx)
    if observe:
        observe("assembly", ptx.decode(errors="replace"))
    return ptx


def _renumber(match: re.Match[str]) -> str:
    return match[1] or f"addrspace({_MERGED[int(match[2])]})"

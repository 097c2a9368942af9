"""Keep a kernel's variables in memory, and tell a debugger where each work-item has them.

A call of `DECLARE` carries a variable's address through the passes, which may move it into the
arena. Its second operand is the variable's index among those of the function that its place is in.
"""

import re

from weftcl.compiler.cpu.groups.split_regions import BARRIER
from weftcl.compiler.ir.parse import parse
from weftcl.compiler.ir.values import Function
from weftcl.compiler.llvm.symbols import KERNEL_BODY

DECLARE = "weft_declare_variable"

_RECORD = re.compile(r"\n    #dbg_.*")
_DECLARATION = re.compile(r"\n    #dbg_declare\(ptr (%\S+), !(\d+), .*, (!\d+)\)")
# Images, samplers and strings stay constants, which the builtins and printf rely on.
_ACCESS = re.compile(
    r"(\n  (?:\S+ = load|store) )(?!volatile|atomic|target\(|ptr addrspace\(2\)[ ,])"
)
_LIFETIME = re.compile(r"\n  call void @llvm\.lifetime\..*")


def drop_records(text: str) -> str:
    return _RECORD.sub("", text)


def pin_variables(text: str) -> str:
    """Turn clang's records into calls, and keep LLVM from moving or deleting any access."""
    metadata = parse(text, bodies=()).metadata
    indices = {
        variable: index
        for node in metadata.values()
        for listed in re.findall(r"retainedNodes: !(\d+)", node)
        for index, variable in enumerate(re.findall(r"\d+", metadata[int(listed)]))
    }

    def declare(record: re.Match[str]) -> str:
        address, variable, place = record.groups()
        if variable not in indices:
            return ""
        return f"\n  call void @{DECLARE}(ptr {address}, i32 {indices[variable]}), !dbg {place}"

    def pin(function: str) -> str:
        if "spir_kernel" in function.partition("\n")[0] and KERNEL_BODY in function:
            return function  # It only passes its arguments on.
        return _ACCESS.sub(r"\1volatile ", _DECLARATION.sub(declare, _LIFETIME.sub("", function)))

    preamble, *functions = text.split("\ndefine ")
    preamble += f"\ndeclare void @{DECLARE}(ptr, i32) nounwind willreturn\n"
    return drop_records("\ndefine ".join([preamble, *map(pin, functions)]))


def declare_in_each_region(function: Function) -> bool:
    """After a barrier another work-item goes on, whose variables lie elsewhere."""
    calls = [
        inst
        for inst in function.instructions()
        if inst.calls(DECLARE) and getattr(inst.operands[0], "op", "alloca") == "alloca"
    ]
    for block in function.blocks:
        instructions, block.instructions = block.instructions, []
        for inst in instructions:
            block.instructions.append(inst)
            if inst.calls(BARRIER):
                block.instructions += [call.copy(call.operands) for call in calls]
    return bool(calls)

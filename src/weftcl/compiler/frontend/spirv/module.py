"""Put an LLVM module together from some of a SPIR-V module's kernels and all that they reach."""

import re
from collections.abc import Sequence, Set

from weftcl.compiler.frontend.spirv.binary import Binary, EntryPoint, InvalidModule
from weftcl.compiler.frontend.spirv.body import Output
from weftcl.compiler.frontend.spirv.declarations import Declarations
from weftcl.compiler.frontend.spirv.entry_points import write_kernel
from weftcl.compiler.frontend.spirv.function import FunctionWriter, Signature
from weftcl.compiler.frontend.spirv.grammar import STORAGE_CLASSES
from weftcl.compiler.llvm import toolchain
from weftcl.compiler.llvm.bitcode import SPIR

_RECORDED_TYPES = "kernel_arg_type."
"""Khronos's translator starts a string so, and goes on with a kernel's name and its types."""
_COMPLAINT = re.compile(r"(?:error: (?:invalid LLVM IR input: )?)(.*)")


def whole_module(binary: Binary) -> str:
    """The kernels, and all that other modules may link to."""
    exported = [
        id for id in list(binary.decorations) if binary.linkage(id)[0] not in ("", "Import")
    ]
    return _write(binary, binary.entry_points, exported)


def kernels(binary: Binary, entries: Sequence[EntryPoint]) -> str:
    return _write(binary, entries, _shared_variables(binary))


def outline(binary: Binary) -> str:
    """Enough to describe the kernels and to lay out the variables. It cannot be run."""
    local = set(_variables(binary, "Workgroup"))
    for id, at in binary.definitions.items() if local else ():
        inst = binary.read(at)
        if inst.name == "SpecConstantOp" and not local.isdisjoint(inst.operands[3:]):
            local.add(id)
    # A function in which a local variable's id turns up is read, to learn if it is the variable.
    unread = {
        id
        for id, extent in binary.functions.items()
        if not local or local.isdisjoint(binary.words[extent.start : extent.end])
    }
    return _write(binary, binary.entry_points, _shared_variables(binary), unread)


def checked(text: str, form: str = "-emit-llvm") -> bytes:
    """The module as LLVM writes it, once it has verified it."""
    done = toolchain.run([*SPIR, "-x", "ir", "-w", form, "-o", "-", "-"], text.encode())
    if done.returncode != 0:
        log = done.stderr.decode(errors="replace")
        found = _COMPLAINT.search(log)
        raise InvalidModule(
            f"breaks a rule of SPIR-V; in LLVM's terms: {found[1] if found else log}"
        )
    return done.stdout


def _variables(binary: Binary, *storage_classes: str) -> list[int]:
    return [
        id
        for id, inst in zip(
            binary.definitions, map(binary.read, binary.definitions.values()), strict=True
        )
        if inst.name == "Variable" and len(inst.operands) > 2
        if STORAGE_CLASSES.get(inst.operands[2]) in storage_classes
    ]


def _shared_variables(binary: Binary) -> list[int]:
    """Every kernel must see the same layout of the program's variables, and so all of them.

    Constants are among them if they might point to those.
    """
    defined = [
        id for id in _variables(binary, "CrossWorkgroup") if binary.linkage(id)[0] != "Import"
    ]
    if all("Constant" in binary.decorations[id] for id in defined):
        return []
    constants = _variables(binary, "UniformConstant")
    return defined + [id for id in constants if binary.linkage(id)[0] != "Import"]


def _write(
    binary: Binary, entries: Sequence[EntryPoint], kept: list[int], unread: Set[int] = frozenset()
) -> str:
    declarations = Declarations(binary)
    output = Output(declarations)
    recorded = dict(
        text.removeprefix(_RECORDED_TYPES).partition(".")[::2]
        for text in binary.strings.values()
        if text.startswith(_RECORDED_TYPES)
    )
    pieces = []
    for entry in entries:
        pieces.append(write_kernel(output, entry, recorded.get(entry.name, "")))
        output.wanted.append(entry.function)
    for id in kept:
        if id in binary.functions:
            output.wanted.append(id)
        else:
            declarations.value(id)

    functions: dict[int, str] = {}
    signatures: dict[int, Signature] = {}
    while output.wanted:
        if (id := output.wanted.pop()) not in functions:
            functions[id] = FunctionWriter(output, id, signatures).write(id in unread)
    kernel_names = {entry.name for entry in entries}
    for id, text in functions.items():
        output.outside.pop(signatures[id].symbol, None)
        if binary.linkage(id)[1] not in kernel_names or binary.functions[id].blocks:
            pieces.append(text)
    declarations.write_variables()
    variables = [text for _, text in sorted(declarations.variables.items())]
    lines = [*declarations.structs, *variables, *pieces, *output.outside.values()]
    return "\n".join([*lines, *output.metadata.lines(), ""])

"""Print a finished module with its debug information."""

import os
from itertools import takewhile

from weftcl.compiler.cpu.debug import DebugLevel
from weftcl.compiler.cpu.debug.metadata import Metadata
from weftcl.compiler.cpu.debug.variables import DECLARE
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.printer import print_module
from weftcl.compiler.ir.types import PTR, VOID
from weftcl.compiler.ir.values import Block, Function, Instruction, Module, Value, number_of
from weftcl.compiler.llvm.sources import read_file
from weftcl.protocol.encoding import digest
from weftcl.protocol.kernel import Code, Kernel
from weftcl.protocol.program import Source

_UNNAMED = Source._field_defaults["name"]


class Description:
    def __init__(self, module: Module, level: DebugLevel) -> None:
        self._module, self._level = module, level
        self._metadata = Metadata(module.metadata, self._name_file)
        self._sources: dict[str, str] = {}
        self._subprograms = {
            function: subprogram
            for function in module.functions.values()
            if (subprogram := self._metadata.enter(function)) is not None
        }
        self._slots: dict[tuple[Function, int, int], Instruction] = {}
        """By variable and inlined call: the stack slot that holds the variable's address."""
        self._records: dict[Instruction, str] = {}
        self._prologue_end: Instruction | None = None

    def describe_arguments(self, body: Function, launch: Value, kernel: Kernel) -> None:
        """They are shown from the launch block, which costs the kernel no register."""
        if body not in self._subprograms:
            return
        build = Builder(body, Block())
        for variable in self._metadata.variables(self._metadata.home_of(body)):
            number = self._metadata.field(variable, "arg")
            argument = kernel.arguments[number - 1] if 0 < number <= len(kernel.arguments) else None
            if argument and argument.kind != "local":  # The block has only its offset.
                build.append(_store(build.gep(launch, argument.offset), self._slot(body, variable)))
        if stores := build.block.instructions:
            # A breakpoint on the kernel's name goes to the first instruction that has a line.
            self._prologue_end = build.append(stores[-1].copy(stores[-1].operands))
            entry = body.blocks[0].instructions
            count = sum(1 for _ in takewhile(lambda inst: inst.op == "alloca", entry))
            entry[count:count] = stores

    def describe_variables(self, is_scalar: bool) -> None:
        """Replace the calls of `DECLARE`. In vector code a variable has no single address."""
        for function in self._module.functions.values():
            stores = {
                call: _store(call.operands[0], self._slot_for(function, call))
                for call in list(function.instructions())
                if is_scalar and call.calls(DECLARE) and call.place
            }
            for block in function.blocks:
                replaced = (stores.get(inst, inst) for inst in block.instructions)
                block.instructions = [inst for inst in replaced if not inst.calls(DECLARE)]

    def to_text(self) -> str:
        for function, subprogram in self._subprograms.items():
            function.attributes += f" !dbg !{subprogram}"
        if self._level >= DebugLevel.ARGUMENTS:  # Debuggers unwind the stack with these tables.
            for function in self._module.functions.values():
                function.attributes = f"uwtable {function.attributes}"
        code = print_module(self._module, self._annotate)
        return code + self._metadata.to_text(
            self._level >= DebugLevel.ARGUMENTS, self._level < DebugLevel.VARIABLES
        )

    def complete(self, code: Code) -> Code:
        """Needs `to_text`, which has met the source files."""
        code = code._replace(sources=tuple(self._sources.items()))
        if self._level >= DebugLevel.ARGUMENTS:
            return code._replace(debug_path=_path(code.image, f"-{code.symbol[:100]}.so"))
        return code

    def _slot_for(self, function: Function, call: Instruction) -> Instruction:
        variables = self._metadata.variables(self._metadata.subprogram_of(call.place))
        return self._slot(function, variables[number_of(call.operands[1]) or 0], call.place)

    def _slot(self, function: Function, variable: int, place: int = 0) -> Instruction:
        copy = self._metadata.variable(function, variable, place)
        key = function, copy, self._metadata.inlined_at(place)
        if key not in self._slots:
            slot = Instruction("alloca", PTR, numbers=(PTR.size,), align=PTR.align)
            function.blocks[0].instructions.insert(0, slot)
            location = self._metadata.location(function, place)
            self._records[slot] = f"!{copy}, !DIExpression(DW_OP_deref), !{location}"
            self._slots[key] = slot
        return self._slots[key]

    def _annotate(self, function: Function, inst: Instruction, name: str) -> str:
        if function not in self._subprograms:
            return ""
        if inst is self._prologue_end:
            return f", !dbg !{self._metadata.opening_of(function)}"
        location = f", !dbg !{self._metadata.location(function, inst.place)}"
        record = self._records.get(inst)
        return f"{location}\n    #dbg_declare(ptr {name}, {record})" if record else location

    def _name_file(self, node: str) -> str:
        name, lines = read_file(node)
        text = "".join(f"{lines.get(n, '')}\n" for n in range(1, max(lines, default=0) + 1))
        if name == _UNNAMED and self._level >= DebugLevel.ARGUMENTS:
            name = _path(text.encode(), ".cl")
        self._sources.setdefault(name, text)
        return "".join(f"\\{byte:02X}" for byte in name.encode())


def _store(address: Value, slot: Instruction) -> Instruction:
    return Instruction("store", VOID, [address, slot], flags="volatile", align=PTR.align)


def _path(content: bytes, suffix: str) -> str:
    """Where the driver is to put a file for debuggers, which read only what is on disk."""
    name = digest(content).hex()[:16] + suffix
    import tempfile  # It is slow to import, and few builds need it.

    return os.path.join(tempfile.gettempdir(), f"weftcl-{os.geteuid()}", name)

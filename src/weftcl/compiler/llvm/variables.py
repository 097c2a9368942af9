"""Gather a program's variables into one block, which all of its kernels share.

Each kernel becomes a library of its own, so no library can hold them. This comes before LLVM sees
a kernel alone and concludes that nothing writes them. lower/place_variables.py finishes the job.
"""

import re
import struct
from collections import defaultdict

from weftcl.compiler.errors import BuildError
from weftcl.compiler.ir.types import GLOBAL, round_up, space_of
from weftcl.compiler.ir.values import Global
from weftcl.compiler.llvm import toolchain
from weftcl.compiler.llvm.outline import SYMBOL, Outline, is_defined, replace_symbols
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.symbols import BLOCK
from weftcl.protocol.features import MAX_VARIABLE_BYTES
from weftcl.protocol.program import Variables

_BLOCK_ALIGN = 128
_DEFINITION = Pattern(rf"\n({SYMBOL}) = .*")
_INITIALIZER = Pattern(r'\) (?:global|constant) (.*?)(?:, section "[^"]*")?, align \d+$')

# LLVM evaluates the initializers, into an ELF object. All of our targets lay data out alike.
_ASSEMBLE = ("-cc1", "-triple", "x86_64-unknown-linux-gnu", "-x", "ir", "-w", "-emit-obj")
_SECTION_TABLE = struct.Struct("<40xQ12xH")
_SECTION = struct.Struct("<4xIQ8xQQ24x")
_RELOCATION = struct.Struct("<Q8xq")
_SHT_PROGBITS, _SHT_RELA, _SHF_WRITE = 1, 4, 1


class Layout:
    """Where each variable lies in the block. Those that start as zeros come last."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._offsets: dict[Global, int] = {}
        self.size = 0
        for variable in sorted(_members(outline), key=_starts_as_zeros):
            if variable.align > _BLOCK_ALIGN:
                raise BuildError(
                    f"error: variable '{variable.text[1:]}' is aligned to {variable.align} bytes;"
                    f" the limit is {_BLOCK_ALIGN}"
                )
            self._offsets[variable] = round_up(self.size, variable.align)
            self.size = self._offsets[variable] + variable.value_type.size
        constants = (
            variable.value_type.size
            for variable in outline.module.globals.values()
            if variable.is_constant and variable not in self._offsets and is_defined(variable)
        )
        if (total := self.size + sum(constants)) > MAX_VARIABLE_BYTES:
            raise BuildError(
                f"error: the program's variables take {total} bytes;"
                f" the limit is {MAX_VARIABLE_BYTES}"
            )
        self._addresses = {
            variable.text: _address(variable, offset) for variable, offset in self._offsets.items()
        }

    def rewrite(self, text: str) -> str:
        """Replace the variables in a module by places in the block."""
        if not self._offsets:
            return text

        def keep_others(definition: re.Match[str]) -> str:
            is_gone = definition[1] in self._addresses or definition[1].startswith("@llvm.")
            return "" if is_gone else definition[0]

        block = f"external addrspace(1) global [{self.size} x i8], align {_BLOCK_ALIGN}"
        text = replace_symbols(_DEFINITION.sub(keep_others, text), self._addresses)
        return f"{text}\n{BLOCK} = {block}\n"

    def initial_state(self) -> Variables:
        types: list[str] = []
        values: list[str] = []
        end = 0
        for variable, offset in self._offsets.items():
            if not _starts_as_zeros(variable):
                padding = f"[{offset - end} x i8]"
                types += padding, variable.value_type.text
                value = replace_symbols(_initializer(variable), self._addresses)
                values += f"{padding} zeroinitializer", value
                end = offset + variable.value_type.size
        if not values:
            return Variables(self.size)
        content = f"<{{ {', '.join(types)} }}> <{{ {', '.join(values)} }}>"
        block = f'{BLOCK} = addrspace(1) global {content}, section ".data"'
        module = "\n".join([*self._outline.module.type_definitions, block])
        elf = toolchain.pipe([*_ASSEMBLE, "-o", "-", "-"], module.encode())
        return Variables(self.size, *_data_and_pointers(elf))


def _members(outline: Outline) -> list[Global]:
    """The writable variables, and every constant that pointers in initializers tie to them."""
    defined = {
        symbol: variable
        for symbol, variable in outline.module.globals.items()
        if is_defined(variable)
    }
    ties = defaultdict(list)
    for symbol in defined:
        for other in outline.references[symbol]:
            ties[symbol].append(other)
            ties[other].append(symbol)
    pending = [
        symbol
        for symbol, variable in defined.items()
        if space_of(variable.type) == GLOBAL and not variable.is_constant
    ]
    members = set(pending)
    while pending:
        found = set(ties[pending.pop()]) - members
        members |= found
        pending += found
    if missing := sorted(members - set(defined)):
        raise BuildError(f"error: an initializer refers to '{missing[0][1:]}', which is undefined")
    return [variable for symbol, variable in defined.items() if symbol in members]


def _initializer(variable: Global) -> str:
    """With its type in front."""
    found = _INITIALIZER.search(variable.definition)
    assert found is not None
    return found[1]


def _starts_as_zeros(variable: Global) -> bool:
    return _initializer(variable).endswith((" zeroinitializer", " undef", " null", " 0"))


def _address(variable: Global, offset: int) -> str:
    address = f"getelementptr (i8, ptr addrspace(1) {BLOCK}, i64 {offset})"
    if space_of(variable.type) == GLOBAL:
        return address
    return f"addrspacecast (ptr addrspace(1) {address} to {variable.type.text})"


def _data_and_pointers(elf: bytes) -> tuple[bytes, tuple[tuple[int, int], ...]]:
    """The object has one symbol, so each relocation's addend is an offset into the block."""
    data, relocations = b"", b""
    table, count = _SECTION_TABLE.unpack_from(elf)
    for type, flags, start, size in _SECTION.iter_unpack(elf[table:][: count * _SECTION.size]):
        if type == _SHT_PROGBITS and flags & _SHF_WRITE:
            data = elf[start : start + size]
        elif type == _SHT_RELA:
            relocations = elf[start : start + size]
    return data, tuple(_RELOCATION.iter_unpack(relocations))

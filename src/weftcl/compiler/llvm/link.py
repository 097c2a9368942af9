"""Turn an object file into a shared object.

Most kernels refer only to their own code and constants, by distance. Laying those out here takes a
fiftieth of the time that lld needs to start. Anything else goes to lld.
"""

from _struct import Struct

from weftcl.compiler.llvm import toolchain
from weftcl.protocol.tuples import NamedTuple

_HEADER, _SEGMENT = Struct("<16sHHIQQQIHHHHHH"), Struct("<IIQQQQQQ")
_SECTION, _SYMBOL = Struct("<IIQQQQIIQQ"), Struct("<IBBHQQ")
_RELOCATION, _DISTANCE = Struct("<QIIq"), Struct("<i")
_DYNAMIC, _HASH = Struct("<12Q"), Struct("<5I4x")

# These have the values of elf.h.
_ET_DYN, _EM_X86_64 = 3, 62
_SHT_PROGBITS, _SHT_SYMTAB, _SHT_STRTAB, _SHT_RELA, _SHT_DYNSYM = 1, 2, 3, 4, 11
_SHF_WRITE, _SHF_ALLOC = 1, 2
_PT_LOAD, _PT_DYNAMIC, _PT_GNU_STACK = 1, 2, 0x6474E551
_PF_RX, _PF_RW = 5, 6
_DT_HASH, _DT_STRTAB, _DT_SYMTAB, _DT_STRSZ, _DT_SYMENT = 4, 5, 6, 10, 11
_R_X86_64_PC32, _R_X86_64_PLT32 = 2, 4
_GLOBAL_FUNCTION = 0x12

_PAGE, _ALIGNMENT = 4096, 128


class _Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int

    def read(self, file: bytes) -> bytes:
        return file[self.offset : self.offset + self.size]


def link_fully(object_file: bytes) -> bytes:
    """Keep all symbols and debug information."""
    return toolchain.pipe([*toolchain.LINK, "-o", "-"], object_file)


def link(object_file: bytes, entry: str) -> bytes:
    """The result may export nothing but the function `entry`."""
    identity, _, machine, *_, table, _, _, _, _, _, count, _ = _HEADER.unpack_from(object_file)
    rows = object_file[table : table + count * _SECTION.size]
    sections = [_Section(*row) for row in _SECTION.iter_unpack(rows)]
    if machine == _EM_X86_64 and (laid_out := _lay_out(object_file, sections, entry.encode())):
        return _shared_object(identity, entry.encode(), *laid_out)
    return link_fully(object_file)


def _lay_out(file: bytes, sections: list[_Section], entry: bytes) -> tuple[bytes, int] | None:
    """Code and constants as one block, and the place of `entry` in it. None if lld is needed."""
    block, starts = bytearray(), {}
    for index, section in enumerate(sections):
        if section.flags & _SHF_ALLOC:
            is_constant = section.type == _SHT_PROGBITS and not section.flags & _SHF_WRITE
            if not is_constant or section.alignment > _ALIGNMENT:
                return None
            block += bytes(-len(block) % max(1, section.alignment))
            starts[index] = len(block)
            block += section.read(file)

    table = next(section for section in sections if section.type == _SHT_SYMTAB)
    names = sections[table.link].read(file)
    places, entry_place = {}, None
    for index, (name, _, _, home, value, _) in enumerate(_SYMBOL.iter_unpack(table.read(file))):
        if home in starts:
            places[index] = starts[home] + value
            if names.startswith(entry + b"\0", name):
                entry_place = places[index]

    for section in sections:
        if section.type == _SHT_RELA and section.info in starts:
            for offset, kind, symbol, addend in _RELOCATION.iter_unpack(section.read(file)):
                if kind not in (_R_X86_64_PC32, _R_X86_64_PLT32) or symbol not in places:
                    return None
                place = starts[section.info] + offset
                _DISTANCE.pack_into(block, place, places[symbol] + addend - place)
    return None if entry_place is None else (bytes(block), entry_place)


def _shared_object(identity: bytes, entry: bytes, block: bytes, entry_place: int) -> bytes:
    """One segment with the tables that a loader reads, and one with the block."""
    names = b"\0" + entry + b"\0"
    sections_at = _HEADER.size + 4 * _SEGMENT.size
    dynamic_at = sections_at + 3 * _SECTION.size
    hash_at = dynamic_at + _DYNAMIC.size
    symbols_at = hash_at + _HASH.size
    names_at = symbols_at + 2 * _SYMBOL.size
    block_at = -(-(names_at + len(names)) // _ALIGNMENT) * _ALIGNMENT
    block_address = block_at + _PAGE

    def segment(kind: int, flags: int, offset: int, address: int, size: int) -> bytes:
        return _SEGMENT.pack(kind, flags, offset, address, address, size, size, _PAGE)

    def section(kind: int, offset: int, size: int, link: int = 0, entry_size: int = 0) -> bytes:
        return _SECTION.pack(0, kind, _SHF_ALLOC, offset, offset, size, link, 1, 1, entry_size)

    sizes = _HEADER.size, _SEGMENT.size, 4, _SECTION.size, 3
    tables = [
        _HEADER.pack(identity, _ET_DYN, _EM_X86_64, 1, 0, _HEADER.size, sections_at, 0, *sizes, 2),
        segment(_PT_LOAD, _PF_RW, 0, 0, block_at),
        segment(_PT_LOAD, _PF_RX, block_at, block_address, len(block)),
        segment(_PT_DYNAMIC, _PF_RW, dynamic_at, dynamic_at, _DYNAMIC.size),
        segment(_PT_GNU_STACK, _PF_RW, 0, 0, 0),
        bytes(_SECTION.size),
        section(_SHT_DYNSYM, symbols_at, 2 * _SYMBOL.size, 2, _SYMBOL.size),
        section(_SHT_STRTAB, names_at, len(names)),
        _DYNAMIC.pack(
            *(_DT_HASH, hash_at, _DT_SYMTAB, symbols_at, _DT_SYMENT, _SYMBOL.size),
            *(_DT_STRTAB, names_at, _DT_STRSZ, len(names), 0, 0),
        ),
        _HASH.pack(1, 2, 1, 0, 0),  # One bucket, whose chain is symbol 1.
        bytes(_SYMBOL.size),
        _SYMBOL.pack(1, _GLOBAL_FUNCTION, 0, 1, block_address + entry_place, 0),
        names,
    ]
    return b"".join(tables).ljust(block_at, b"\0") + block

"""The format of CL_PROGRAM_BINARIES, which users keep. docs/program-binaries.md describes it."""

from _struct import Struct

from weftcl.protocol.encoding import DIGEST_BYTES, decode, digest, encode, rebuild
from weftcl.protocol.messages import Description
from weftcl.protocol.program import Kind, Program
from weftcl.service.errors import InvalidBinary

_MAGIC = b"\x89WEFTCL\n"
_FORMAT_VERSION = 1
_HEADER = Struct("<8sIHHQQ32s")
_KINDS: tuple[Kind, ...] = ("object", "library", "executable", "intermediate")
_DENORMALS_ARE_ZERO = 1


def pack(program: Program, writer: str) -> bytes:
    description = encode(Description(program.kernels, program.variables))
    header = _HEADER.pack(
        _MAGIC,
        _FORMAT_VERSION,
        _KINDS.index(program.kind),
        _DENORMALS_ARE_ZERO if program.denormals_are_zero else 0,
        len(program.bitcode),
        len(description),
        digest(writer.encode()),
    )
    content = header + program.bitcode + description
    return content + digest(content)


def unpack(data: bytes, reader: str) -> tuple[Program, bool]:
    """Return the program, and whether it is described: only its writer reads the description."""
    if not data.startswith(_MAGIC):
        raise InvalidBinary("the binary is neither a program of WeftCL, nor SPIR 1.2, nor SPIR-V")
    if len(data) < _HEADER.size:
        raise InvalidBinary("the binary is cut short, within its header")
    _, version, kind, flags, bitcode_bytes, description_bytes, writer = _HEADER.unpack_from(data)
    if version != _FORMAT_VERSION:
        raise InvalidBinary(
            f"the binary has format {version}, and this WeftCL reads format {_FORMAT_VERSION}"
        )
    bitcode_end = _HEADER.size + bitcode_bytes
    end = bitcode_end + description_bytes
    if len(data) != end + DIGEST_BYTES:
        raise InvalidBinary(f"the binary has {len(data)} bytes instead of {end + DIGEST_BYTES}")
    if digest(data[:end]) != data[end:] or kind >= len(_KINDS):
        raise InvalidBinary("the binary has been altered: its checksum is wrong")
    portable = Program(
        _KINDS[kind], data[_HEADER.size : bitcode_end], bool(flags & _DENORMALS_ARE_ZERO)
    )
    if writer != digest(reader.encode()):
        return portable, False
    try:
        return Program(*portable[:3], *rebuild(Description, decode(data[bitcode_end:end]))), True
    except (EOFError, MemoryError, TypeError, ValueError):
        raise InvalidBinary("the binary's description of its kernels is malformed") from None

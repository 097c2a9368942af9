"""Spell names and strings for LLVM, so that whatever a module holds stays text."""

import re
from collections.abc import Sequence

from weftcl.compiler.frontend.spirv.binary import Malformed
from weftcl.compiler.frontend.spirv.types import Type

_UNPRINTABLE = re.compile(rb'[^ -~]|["\\]')
_PUNCTUATION = re.compile(r"[^\w$.\x80-\U0010ffff]")
_INTEGERS = {8: ("char", "ch"), 16: ("short", "st"), 32: ("int", "ij"), 64: ("long", "lm")}
"""The name in OpenCL C, and the letters of the signed and the unsigned type in a mangled name."""
_FLOATS = {16: ("half", "Dh"), 32: ("float", "f"), 64: ("double", "d")}
_ACCESS = {"read_only": "ro", "write_only": "wo", "read_write": "rw"}

Layers = tuple[str, ...]
"""A mangled type, from the outside in: a pointer, its qualifiers, a vector, a scalar."""


def quoted(text: str) -> str:
    escaped = _UNPRINTABLE.sub(lambda byte: b"\\%02X" % byte[0][0], text.encode())
    return f'"{escaped.decode()}"'


def plain(name: str) -> str:
    """Later stages search LLVM's text for its syntax, so a name holds no punctuation."""
    return _PUNCTUATION.sub(lambda mark: f"${ord(mark[0]):02X}", name)


def c_name(type: Type, is_signed: bool = True) -> str:
    """The name of a scalar or vector type in OpenCL C."""
    count = str(type.count) if type.kind == "vector" else ""
    if type.scalar.require("int", "float").kind == "float":
        return _FLOATS[type.bits][0] + count
    return ("" if is_signed else "u") + _INTEGERS[type.bits][0] + count


def layers(type: Type, is_signed: bool = False, is_const: bool = False) -> Layers:
    if type.kind == "pointer":
        qualifiers = (f"U3AS{type.space}" if type.space else "") + ("K" if is_const else "")
        if type.pointee.kind == "pointer":
            raise Malformed("no built-in function takes a pointer to a pointer")
        return *filter(None, ("P", qualifiers)), *layers(type.pointee, is_signed)
    if type.kind == "vector":
        return f"Dv{type.count}_", *layers(type.scalar, is_signed)
    if type.image:
        return named(f"ocl_image{type.image.shape}_{_ACCESS[type.image.access]}")
    if type.kind in ("sampler", "event"):
        return named(f"ocl_{type.kind}")
    if type.require("int", "float").kind == "float":
        return (_FLOATS[type.bits][1],)
    return (_INTEGERS[type.bits][1][not is_signed],)


def named(name: str) -> Layers:
    return (f"{len(name)}{name}",)


def mangled(name: str, parameters: Sequence[Layers]) -> str:
    """As the Itanium C++ ABI has it: a type that is not built in refers back to its first use."""
    earlier: list[Layers] = []

    def encode(type: Layers) -> str:
        if not type or (len(type) == 1 and not type[0][0].isdigit()):
            return "".join(type)
        if type in earlier:
            index = earlier.index(type)
            return f"S{index - 1}_" if index else "S_"
        text = type[0] + encode(type[1:])
        earlier.append(type)
        return text

    return f"_Z{len(name)}{name}" + ("".join(map(encode, parameters)) or "v")

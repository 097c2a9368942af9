"""SPIR-V's types and values, with their spelling in LLVM.

LLVM's pointers do not say what they point to, and its images are pointers. These keep both.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Literal

from weftcl.compiler.frontend.spirv.binary import Malformed
from weftcl.compiler.ir import types as llvm
from weftcl.protocol.tuples import NamedTuple

Kind = Literal[
    "void",
    "bool",
    "int",
    "float",
    "vector",
    "array",
    "struct",
    "pointer",
    "image",
    "sampler",
    "sampled image",
    "event",
    "function",
]


class Image(NamedTuple):
    shape: str
    """As in the name of OpenCL C's type: `2d_array_depth`."""
    access: Literal["read_only", "write_only", "read_write"]


class Type:
    """`parts` has a struct's fields, an array's or vector's element, or a function's result."""

    __slots__ = ("_pointee", "count", "id", "image", "kind", "llvm", "parts", "text")

    def __init__(
        self,
        kind: Kind,
        layout: llvm.Type,
        parts: Sequence["Type"] = (),
        count: int = 1,
        pointee: Callable[[], "Type"] | None = None,
        image: Image | None = None,
        id: int = 0,
    ) -> None:
        """The pointee is looked up late, as a struct may point to itself. Structs have an `id`."""
        self.id = id
        self.kind, self.llvm, self.text = kind, layout, layout.text
        self.parts, self.count, self._pointee, self.image = tuple(parts), count, pointee, image

    def __str__(self) -> str:
        return self.text

    @property
    def scalar(self) -> "Type":
        return self.parts[0] if self.kind == "vector" else self

    @property
    def bits(self) -> int:
        """Of each element."""
        return self.scalar.llvm.bits

    @property
    def pointee(self) -> "Type":
        if self._pointee is None:
            raise Malformed(f"a pointer is needed in place of {self}")
        return self._pointee()

    @property
    def space(self) -> int:
        return llvm.space_of(self.require("pointer").llvm)

    def like(self, scalar: "Type") -> "Type":
        """A type with as many elements as this one."""
        return vector(scalar, self.count) if self.kind == "vector" else scalar

    def part(self, index: int | None) -> "Type":
        """Only a struct needs to know which."""
        if self.require("struct", "array", "vector").kind != "struct":
            return self.parts[0]
        if index is None or index >= len(self.parts):
            raise Malformed("a field's index is no constant, or is past the last field")
        return self.parts[index]

    def require(self, *kinds: Kind) -> "Type":
        if self.kind not in kinds:
            raise Malformed(f"a type is {self.kind}, not {' or '.join(kinds)}")
        return self


class Value(NamedTuple):
    type: Type
    text: str
    number: int | None = None
    """Of a constant integer or truth value. It is never negative."""
    origin: int | None = None
    """The address space that a generic pointer is known to point into."""
    sampler: "Value | None" = None
    """Of a sampled image, which is otherwise its image."""

    def __str__(self) -> str:
        return f"{self.type.text} {self.text}"


@functools.cache
def integer(bits: int) -> Type:
    return Type("int", llvm.integer(bits))


def vector(element: Type, count: int) -> Type:
    return Type("vector", llvm.vector(element.llvm, count), [element], count)


def pointer(space: int, pointee: Type) -> Type:
    return Type("pointer", llvm.pointer(space), pointee=lambda: pointee)


def constant(type: Type, number: int) -> Value:
    """An integer or truth value, in every element."""
    number %= 1 << type.bits
    if type.kind == "vector":
        return Value(type, f"splat ({type.scalar} {number})")
    return Value(type, str(number), number)


def signed(value: Value) -> int:
    assert value.number is not None
    sign = 1 << value.type.bits - 1
    return (value.number ^ sign) - sign


VOID = Type("void", llvm.VOID)
BOOL = Type("bool", llvm.I1)
I8, I32, I64 = integer(8), integer(32), integer(64)
FLOATS = {each.bits: Type("float", each) for each in (llvm.HALF, llvm.FLOAT, llvm.DOUBLE)}
SAMPLER = Type("sampler", llvm.PTR)
EVENT = Type("event", llvm.PTR)

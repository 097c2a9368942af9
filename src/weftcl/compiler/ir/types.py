"""LLVM's types, with the sizes and alignments that all of our targets share.

Scalar and vector types are interned, so they compare with `is`.
"""

import functools
from collections.abc import Sequence


class Type:
    """`size` is the distance between array elements, in bytes."""

    __slots__ = ("align", "bits", "scalar", "size", "text")

    def __init__(self, text: str, size: int = 0, align: int = 1, bits: int = 0) -> None:
        self.text = text
        self.size = size
        self.align = align
        self.bits = bits
        self.scalar = self
        """The element of a vector; any other type itself."""

    def __repr__(self) -> str:
        return self.text

    def with_scalar(self, scalar: "Type") -> "Type":
        """A type with as many elements as this one."""
        return scalar


class IntType(Type):
    __slots__ = ()


class FloatType(Type):
    __slots__ = ()


class PointerType(Type):
    __slots__ = ("space",)

    def __init__(self, space: int) -> None:
        super().__init__(f"ptr addrspace({space})" if space else "ptr", 8, 8, 64)
        self.space = space


class VectorType(Type):
    __slots__ = ("count", "element")

    def __init__(self, element: Type, count: int) -> None:
        size = _storage_bytes(count * element.bits)
        super().__init__(f"<{count} x {element.text}>", size, size, count * element.bits)
        self.element = self.scalar = element
        self.count = count

    def with_scalar(self, scalar: Type) -> Type:
        return vector(scalar, self.count)


class ArrayType(Type):
    __slots__ = ("count", "element")

    def __init__(self, element: Type, count: int) -> None:
        super().__init__(f"[{count} x {element.text}]", count * element.size, element.align)
        self.element = element
        self.count = count


class StructType(Type):
    __slots__ = ("fields", "offsets")

    def __init__(self, fields: Sequence[Type], packed: bool = False, name: str = "") -> None:
        self.fields = tuple(fields)
        self.offsets: list[int] = []
        end, align = 0, 1
        for field in fields:
            if not packed:
                end, align = round_up(end, field.align), max(align, field.align)
            self.offsets.append(end)
            end += field.size
        body = "{ " + ", ".join(field.text for field in fields) + " }"
        super().__init__(name or (f"<{body}>" if packed else body), round_up(end, align), align)


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def _storage_bytes(bits: int) -> int:
    return 1 << ((bits + 7) // 8 - 1).bit_length()


@functools.cache
def integer(bits: int) -> IntType:
    size = _storage_bytes(bits)
    return IntType(f"i{bits}", size, min(size, 16), bits)


@functools.cache
def pointer(space: int) -> PointerType:
    return PointerType(space)


@functools.cache
def vector(element: Type, count: int) -> VectorType:
    return VectorType(element, count)


def space_of(type: Type) -> int:
    """The address space of a pointer, or of a vector of pointers."""
    scalar = type.scalar
    assert isinstance(scalar, PointerType)
    return scalar.space


VOID = Type("void")
I1, I8, I16, I32, I64 = (integer(bits) for bits in (1, 8, 16, 32, 64))
HALF = FloatType("half", 2, 2, 16)
FLOAT = FloatType("float", 4, 4, 32)
DOUBLE = FloatType("double", 8, 8, 64)
PTR = pointer(0)

PRIVATE, GLOBAL, CONSTANT, LOCAL, GENERIC = range(5)

"""Values as the bytes of OpenCL's C types."""

import struct
from collections.abc import Iterable, Sequence

uint = struct.Struct("=I").pack
sint = struct.Struct("=i").pack
word = struct.Struct("=Q").pack
"""A size_t, cl_ulong, bitfield, pointer or handle."""


def words(values: Sequence[int]) -> bytes:
    return struct.pack(f"={len(values)}Q", *values)


def string(text: str) -> bytes:
    return text.encode(errors="surrogateescape") + b"\0"


def version(number: tuple[int, int]) -> bytes:
    major, minor = number
    return uint(major << 22 | minor << 12)


def named_versions(items: Iterable[tuple[str, tuple[int, int]]]) -> bytes:
    return b"".join(version(number) + name.encode().ljust(64, b"\0") for name, number in items)

"""How a load or store reaches the memory of a vector's lanes. One with no plan has one address.

An access with several `offsets` moves a struct with a field at each of them, in bytes from its
address.
"""

import re

from weftcl.protocol.tuples import NamedTuple


class Strided(NamedTuple):
    """The address is lane 0's, and each further lane's is `stride` bytes on."""

    stride: int
    offsets: tuple[int, ...] = (0,)


class Piecewise(NamedTuple):
    """Each run of `lanes` lanes starts at its own address, and has steps of `stride` bytes."""

    lanes: int
    stride: int
    offsets: tuple[int, ...] = (0,)


class Gather(NamedTuple):
    """Each lane has its own address, at best a shared pointer plus a 32-bit index."""

    offsets: tuple[int, ...] = (0,)
    likely_stride: int = 0
    """The bytes between lanes that a test at run time is likely to find, if it is worth making."""


class Lookup(NamedTuple):
    """A load whose lanes pick from a few vectors, which a permutation does in registers.

    These hold the `table_bytes` at the pointer that the lanes share. With no `table_bytes` they are
    the vectors around lane 0's element, if a test at run time finds all lanes inside them.
    """

    table_bytes: int = 0
    offsets: tuple[int, ...] = (0,)


Plan = Strided | Piecewise | Gather | Lookup


def parse_plan(text: str) -> Plan:
    """The inverse of `str`."""
    first, *others = map(int, re.findall(r"-?\d+", text))
    if text.startswith("Piecewise"):
        return Piecewise(first, others[0], tuple(others[1:]))
    if text.startswith("Gather"):
        return Gather((first, *others[:-1]), others[-1])
    return (Strided if text.startswith("Strided") else Lookup)(first, tuple(others))

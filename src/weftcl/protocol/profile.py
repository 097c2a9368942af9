"""What the driver in each process tells `weftcl run --profile`: spans of time, and samples.

WEFTCL_PROFILE names a file that exists already, and all the processes append `Span`s to it. To the
file with `SAMPLES_SUFFIX` behind that name they append pairs of a class's name and its fields.
"""

import marshal
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO, Literal

from weftcl.protocol.encoding import encode
from weftcl.protocol.tuples import NamedTuple

SpanKind = Literal["kernel", "transfer", "call", "translation", "generation"]

SAMPLES_SUFFIX = ".samples"


class Span(NamedTuple):
    """Times are nanoseconds of CLOCK_MONOTONIC, which all processes share."""

    kind: SpanKind
    name: str
    start: int
    end: int
    process: int
    track: str
    """The queue or the thread."""
    device: str = ""
    bytes: int = 0
    width: int = 0
    global_size: tuple[int, ...] = ()
    local_size: tuple[int, ...] = ()
    gpu: tuple[int, int, int] | None = None
    """A thread's registers and bytes of spills and private arrays, and the occupancy in percent."""


class SampledCode(NamedTuple):
    """A variant of a kernel, with the fields of its `Code`."""

    number: int
    kernel: str
    image: bytes
    remarks: str
    sources: tuple[tuple[str, str], ...]


class Samples(NamedTuple):
    code: int
    addresses: tuple[int, int, int, int]
    """Offsets into the image: the instruction that was interrupted, then its likely callers."""
    times: int


def pack(spans: Iterable[Span]) -> bytes:
    return b"".join(map(encode, spans))


def read(file: BinaryIO) -> Iterator[Span]:
    return (Span(*fields) for fields in _records(file))


def read_samples(file: BinaryIO) -> Iterator[SampledCode | Samples]:
    for name, fields in _records(file):
        yield Samples(*fields) if name == Samples.__name__ else SampledCode(*fields)


def _records(file: BinaryIO) -> Iterator[Any]:
    """A last one that was cut short, by a kill or a full disk, is left out."""
    while True:
        try:
            yield marshal.load(file)
        except (EOFError, TypeError, ValueError):
            return

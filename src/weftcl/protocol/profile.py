"""What the driver in each process tells `weftcl run --profile`: spans of time.

WEFTCL_PROFILE names a file that exists already, and all the processes append to it.
"""

import marshal
from collections.abc import Iterable, Iterator
from typing import BinaryIO, Literal, NamedTuple

from weftcl.protocol.encoding import encode

SpanKind = Literal["kernel", "transfer", "call", "translation", "generation"]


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


def pack(spans: Iterable[Span]) -> bytes:
    return b"".join(map(encode, spans))


def read(file: BinaryIO) -> Iterator[Span]:
    """A last span that was cut short, by a kill or a full disk, is left out."""
    while True:
        try:
            yield Span(*marshal.load(file))
        except (EOFError, TypeError, ValueError):
            return

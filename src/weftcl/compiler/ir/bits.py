"""Cut scalars into pieces and join them again, as a little-endian machine sees their bits."""

from collections.abc import Sequence

from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import PointerType, Type, integer
from weftcl.compiler.ir.values import Value


def regroup(build: Builder, pieces: Sequence[Value], type: Type) -> list[Value]:
    """The same bits, as scalars of `type`."""
    piece_bits, unit = pieces[0].type.bits, integer(type.bits)
    numbers = [_to_integer(build, piece) for piece in pieces]
    results = []
    for start in range(0, piece_bits * len(pieces), type.bits):
        joined = None
        for index in range(start // piece_bits, (start + type.bits - 1) // piece_bits + 1):
            offset = index * piece_bits - start
            part = numbers[index]
            if offset < 0:
                part = build.binary("lshr", part, -offset)
            part = build.resize(part, unit)
            if offset > 0:
                part = build.binary("shl", part, offset)
            if (
                type.bits > piece_bits
            ):  # One poison piece, such as padding, must not spoil the rest.
                part = build.freeze(part)
            joined = part if joined is None else build.binary("or", joined, part)
        assert joined is not None
        op = "inttoptr" if isinstance(type, PointerType) else "bitcast"
        results.append(build.cast(op, joined, type))
    return results


def _to_integer(build: Builder, value: Value) -> Value:
    op = "ptrtoint" if isinstance(value.type, PointerType) else "bitcast"
    return build.cast(op, value, integer(value.type.bits))

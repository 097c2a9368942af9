"""Loads whose lanes pick from a few vectors, by permutations of 32-bit words in registers."""

from collections.abc import Callable, Sequence

from weftcl.compiler.analysis.affine import trailing_zeros
from weftcl.compiler.cpu.vectorize.widen.vectors import Vectors
from weftcl.compiler.ir.types import I32, LOCAL, integer, space_of, vector
from weftcl.compiler.ir.values import Value

WORD_BYTES = 4


def look_up_in_table(vectors: Vectors, table: Value, size: int, index: Value, unit: int) -> Value:
    """`index` counts elements of `unit` bytes. Each is in the low bits of its lane's word."""
    build, index, count = vectors.build, vectors.build.freeze(index), size // unit
    whole = build.freeze(build.load(vector(integer(8 * unit), count), table, 1))
    parts, in_part = [], vectors.width * WORD_BYTES // unit
    for start in range(0, count, in_part):
        part = build.shuffle(whole, [min(n, count - 1) for n in range(start, start + in_part)])
        parts.append(build.cast("bitcast", part, index.type))
    return _pick(vectors, parts, index, unit)


def look_up_nearby(
    vectors: Vectors,
    array: Value,
    index: Value,
    unit: int,
    offsets: Sequence[int],
    mask: Value | None,
    gather: Callable[[], list[Value]],
) -> list[Value]:
    """The fields at `offsets`, from two aligned vectors if those hold them for every lane.

    Local memory is aligned and padded. Elsewhere a vector is read only if a lane needs some of it.
    """
    build, size = vectors.build, vectors.width * WORD_BYTES
    index, count, is_padded = build.freeze(index), size // unit, space_of(array.type) == LOCAL
    if is_padded:
        first = build.extreme("smax", build.extract(index, 0), 0)
    else:
        excess = build.binary("and", build.cast("ptrtoint", array, I32), size - 1)
        array = build.gep(array, build.mul(excess, -1))
        index = build.add(index, vectors.splat(build.binary("lshr", excess, trailing_zeros(unit))))
        first = build.extract(index, 0)
        if len(offsets) > 1:  # An interpolation runs in any direction.
            first = build.extreme("smin", first, build.extract(index, vectors.width - 1))
    start = build.binary("and", first, -count)
    within = build.binary("sub", index, vectors.splat(start))
    fields = [build.add(within, offset // unit) for offset in offsets]
    fits = build.icmp("ult", within, 2 * count - offsets[-1] // unit)
    if mask:
        all_fit = vectors.all(build.binary("or", fits, build.invert(mask)))
        is_near = build.binary("and", all_fit, vectors.any(mask))
    else:
        is_near = vectors.all(fits)

    def has_lane(predicate: str, field: Value) -> Value:
        lanes = build.icmp(predicate, field, count)
        return vectors.any(build.binary("and", lanes, mask) if mask else lanes)

    def permute() -> list[Value]:
        low, high = (build.gep(array, build.add(start, n), unit) for n in (0, count))
        if not is_padded:
            low = build.select(has_lane("ult", fields[0]), low, high) if mask else low
            high = build.select(has_lane("uge", fields[-1]), high, low)
        parts = [build.freeze(build.load(index.type, at, unit)) for at in (low, high)]
        return [_pick(vectors, parts, field, unit) for field in fields]

    return build.either(is_near, permute, gather, likely=True)


def _pick(vectors: Vectors, parts: list[Value], index: Value, unit: int) -> Value:
    build, in_word = vectors.build, WORD_BYTES // unit
    if in_word == 1:
        return _permute(vectors, parts, index)
    words = _permute(vectors, parts, build.binary("lshr", index, trailing_zeros(in_word)))
    return build.binary("lshr", words, build.mul(build.binary("and", index, in_word - 1), 8 * unit))


def _permute(vectors: Vectors, parts: list[Value], index: Value) -> Value:
    build, type, machine = vectors.build, index.type, vectors.machine
    if len(parts) <= 2 and machine.has_mask_registers:
        name = f"llvm.x86.avx512.vpermi2var.d.{type.bits}"
        return build.pure_call(name, type, parts[0], index, parts[-1])
    if len(parts) == 1:
        return build.pure_call("llvm.x86.avx2.permd", type, parts[0], index)
    half = 1 << (len(parts) - 1).bit_length() - 1
    is_high = build.icmp("ne", build.binary("and", index, half * vectors.width), 0)
    high, low = (_permute(vectors, some, index) for some in (parts[half:], parts[:half]))
    return build.select(is_high, high, low)

"""Move a few neighbouring elements for each lane as one short vector, and transpose the lot.

Sixteen bytes are the widest piece that x86 inserts straight from memory and shuffles cheaply. So
four floats of sixteen lanes take 16 loads and 8 shuffles, where gathers would take 64 loads.
"""

from collections.abc import Sequence

from weftcl.compiler.cpu.vectorize.widen.vectors import Vectors
from weftcl.compiler.ir.types import Type, vector
from weftcl.compiler.ir.values import Value, undefined

PIECE_BYTES = 16


def load_transposed(
    vectors: Vectors, places: Sequence[Value], element: Type, count: int, align: int
) -> list[Value]:
    """For each of the `count` elements at every lane's place, the vector of all lanes."""
    build, side = vectors.build, _side(count)
    padding = [n if n < count else -1 for n in range(side)]
    pieces = [
        build.shuffle(build.load(vector(element, count), place, align), padding) for place in places
    ]
    rows = [vectors.concatenate(pieces[first::side]) for first in range(side)]
    return _transpose(vectors, rows)[:count]


def store_transposed(
    vectors: Vectors, places: Sequence[Value], fields: Sequence[Value], align: int
) -> None:
    build, side = vectors.build, _side(len(fields))
    rows = _transpose(vectors, [*fields, *[undefined(fields[0].type)] * (side - len(fields))])
    for lane, place in enumerate(places):
        start = lane - lane % side
        piece = build.shuffle(rows[lane % side], range(start, start + len(fields)))
        build.store(piece, place, align)


def _side(count: int) -> int:
    return 1 << (count - 1).bit_length()


def _transpose(vectors: Vectors, rows: list[Value]) -> list[Value]:
    """Within each square of elements. Interleaving halves, log2(side) times over, does that."""
    side, width = len(rows), vectors.width
    halves = [
        [n - n % side + half + n % side // 2 + n % 2 * width for n in range(width)]
        for half in (0, side // 2)
    ]
    for _ in range(side.bit_length() - 1):
        pairs = zip(rows[: side // 2], rows[side // 2 :], strict=True)
        rows = [vectors.build.shuffle(low, lanes, high) for low, high in pairs for lanes in halves]
    return rows

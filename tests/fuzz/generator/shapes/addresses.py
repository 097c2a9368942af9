"""Shapes whose addresses an analysis can follow: decoded indices, neighbours, rows and blocks."""

import itertools

from tests.fuzz.generator.frame import Frame
from tests.fuzz.generator.geometry import image_geometry, random_geometry
from tests.fuzz.language.datatypes import INT, LONG, UINT, integer, vector
from tests.fuzz.language.expressions import (
    Element,
    Literal,
    Part,
    Select,
    at,
    binary,
    cast,
    compare,
    constant,
    joined,
)
from tests.fuzz.language.machine import Array
from tests.fuzz.language.pointers import Address, Advance, Pointee, pointer_to
from tests.fuzz.language.statements import Assign, If, Loop

_EXTENTS = (1, 2, 3, 3, 4, 5, 7, 8, 15, 16, 16, 17, 24, 32, 33, 48, 64, 100)


def flat_index(rng):
    """A flat index is decoded into coordinates, which are encoded again for another layout."""
    frame = Frame(rng, random_geometry(rng, False, rng.choice((1, 1, 1, 1, 2))))
    flat, total, out = frame.index("flat"), frame.variable("total"), frame.buffer("out")
    extents = [frame.pick(*_EXTENTS), *rng.choices(_EXTENTS[:8], k=frame.pick(0, 1, 1, 2))]
    sizes = [frame.number(extent) for extent in extents]
    shifted = frame.pick(flat, flat, flat, flat + frame.number(frame.pick(1, 5, 16)), flat * 2)
    bias = frame.pick(0, 0, 0, 7, 40) * flat.type.signed
    body, coordinates = _decode(frame, shifted - frame.number(bias) if bias else shifted, sizes)
    if bias:  # Negative indices give negative coordinates.
        body += [Assign(each, each + bias) for each in coordinates]
    for _ in range(frame.pick(1, 1, 2)):
        body += _read_elsewhere(frame, total, coordinates, extents)
    place = flat
    if not bias and frame.chance(0.3):
        place = _encode(frame, coordinates, [extent + frame.pick(0, 1, 3) for extent in extents])
    body.append(Assign(at(out, place), total))

    items = frame.geometry.items
    if frame.chance(0.5):
        end, step = frame.bound(rng.randint(1, 3 * items)), frame.ids.count("global_size")
        return frame.kernel([Loop(flat, frame.me, flat < end, flat + step, tuple(body))])
    body.insert(0, Assign(flat, frame.me))
    return frame.kernel(frame.within_bounds(body) if frame.chance(0.6) else body)


def _decode(frame, flat, sizes):
    """The coordinates, fastest first. The last one has no bound."""
    coordinates = [frame.index("c") for _ in range(len(sizes) + 1)]
    statements, rest, divisor = [], flat, None
    in_one_step, by_subtraction = frame.chance(0.4), frame.chance(0.3)
    for coordinate, size in zip(coordinates, sizes, strict=False):
        statements.append(
            Assign(coordinate, rest - rest // size * size if by_subtraction else rest % size)
        )
        divisor = divisor * size if divisor else size
        rest = flat // divisor if in_one_step else rest // size
    return [*statements, Assign(coordinates[-1], rest)], coordinates


def _encode(frame, coordinates, pitches):
    index = coordinates[-1]
    for coordinate, pitch in zip(coordinates[-2::-1], pitches[::-1], strict=False):
        index = index * frame.number(pitch) + coordinate
    return index


def _read_elsewhere(frame, total, coordinates, extents):
    """As padding, pooling, flipping, broadcasting and transposing do."""
    coordinates, guards = list(coordinates), []
    pitches = [extent + frame.pick(0, 0, 0, 1, 2) for extent in extents]
    axis = frame.pick(0, frame.rng.randrange(len(extents)))
    coordinate, extent = coordinates[axis], extents[axis]
    match frame.rng.randrange(9):
        case 0:
            coordinates[axis] = frame.number(extent - 1) - coordinate
        case 1:
            coordinates[axis] = coordinate * frame.number(2) + frame.pick(0, 1)
        case 2:
            coordinates[axis] = coordinate // frame.number(frame.pick(2, 3))
        case 3:
            coordinates[axis] = constant(coordinate.type, 0)
        case 4:
            coordinates[axis] = (coordinate + frame.number(frame.pick(1, 3))) % frame.number(extent)
        case 5:
            coordinates[axis] = coordinate - 1
            guards = [coordinate > 0, coordinate < frame.number(extent - 1)][: frame.pick(1, 2)]
        case 6:
            coordinates[axis : axis + 2] = coordinates[axis + 1], coordinate
        case 7:
            coordinates, pitches = [coordinate], []
    index, source = _encode(frame, coordinates, pitches), frame.input()
    reads = [frame.accumulate(total, at(source, index))]
    if frame.chance(0.25):
        reads = frame.count(3, lambda k: [frame.accumulate(total, at(source, index + k))])
    return [If(joined("&&", guards), tuple(reads))] if guards else reads


def neighbours(rng):
    """A stencil, with any of the usual ways to treat the edges."""
    geometry = image_geometry(rng) if rng.random() < 0.6 else random_geometry(rng, False)
    frame = Frame(rng, geometry)
    signed = integer(frame.ids.type.bits, True)
    centre = [cast(signed, each.expression) for each in frame.ids.coordinates]
    extents = [max(1, each.most + 1 - frame.pick(0, 0, 1, 5)) for each in frame.ids.coordinates]
    sizes = [frame.choose.number(signed, extent) for extent in extents]
    source, total = frame.input(), frame.variable("total")
    rules = [frame.pick(*_EDGE_RULES)] * 3 if frame.chance(0.7) else rng.choices(_EDGE_RULES, k=3)

    def read(*steps):
        index, guards = None, []
        for id_, step, size, rule in list(zip(centre, steps, sizes, rules, strict=False))[::-1]:
            place = id_ + step
            if rule is None:
                guards += frame.pick([place >= 0, place < size], [cast(UINT, place) < size])
            else:
                place = rule(place, size)
            index = index * size + place if index else place
        update = frame.accumulate(total, at(source, index))
        return [If(joined("&&", guards), (update,)) if guards else update]

    if frame.chance(0.35):
        radius = frame.choose.number(signed, frame.pick(1, 1, 2))
        direction = frame.pick((1, 0, 0), (0, 1, 0), (1, 1, 1))
        body = frame.count(
            radius * 2 + 1, lambda k: read(*((cast(signed, k) - radius) * d for d in direction))
        )
    else:
        taps = [rng.choices((-2, -1, -1, 0, 0, 1, 1, 3), k=3) for _ in range(frame.pick(1, 2, 3))]
        body = [statement for steps in taps for statement in read(*steps)]
    body.append(Assign(at(frame.buffer("out"), frame.me), total))
    if frame.chance(0.6):
        margin = frame.pick(0, 0, 1)
        inside = [id_ < size - margin for id_, size in zip(centre, sizes, strict=True)]
        body = [If(joined("&&", inside + [id_ >= 1 for id_ in centre] * margin), tuple(body))]
    return frame.kernel(body)


def _clamped(place, size):
    return binary("min", binary("max", place, 0), size - 1)


def _selected(place, size):
    return Select(place < 0, constant(place.type, 0), Select(place >= size, size - 1, place))


def _periodic(place, size):
    return (place + size * 2) % size


def _wrapped(place, size):
    return Select(place < 0, place + size * 2, Select(place >= size, place - size, place))


def _mirrored(place, size):
    return _clamped(Select(place < 0, constant(place.type, 0) - place, place), size)


def _unsigned_minimum(place, size):
    return cast(place.type, binary("min", cast(UINT, place), size - 1))


_EDGE_RULES = (
    _clamped,
    _clamped,
    _selected,
    _periodic,
    _wrapped,
    _mirrored,
    _unsigned_minimum,
    None,
)


def rows(rng):
    """Each work-item reads and writes a row or a block of its own."""
    frame = Frame(rng, random_geometry(rng, False, rng.choice((1, 1, 2))))
    long_rows = (12, 16, 17, 20, 33) * (frame.geometry.items < 100)
    length = frame.pick(2, 3, 4, 4, 5, 6, 8, 9, *long_rows)
    out, total = frame.buffer("out"), frame.variable("total")
    source = frame.input()
    if frame.chance(0.3):
        out, source = frame.choose.twins(out) if frame.chance(0.5) else (out, out)
    place = _layout(frame, length)
    read = place if not source.read_only or frame.chance(0.5) else _layout(frame, length)
    count = length
    if frame.chance(0.25):
        count = frame.values.index(frame.scope, length + 1)
    body = frame.pick(_map_row, _map_row, _reduce_row, _copy_fields, _reverse_row, _walk_row)(
        frame, count, length, lambda k: at(source, read(k)), lambda k: at(out, place(k)), total
    )
    body = frame.sometimes(body)
    return frame.kernel(frame.within_bounds(body) if frame.chance(0.4) else body)


def _layout(frame, length):
    """A function from an element's number to its index. Rows may have gaps between them."""
    pitch = frame.number(length + frame.pick(0, 0, 0, 1, 3))
    row = frame.pick(*[frame.me] * 4, frame.number(frame.ids.me.most) - frame.me)
    if length % 2 == 0 and frame.chance(0.15):
        half, line = length // 2, frame.number((frame.ids.me.most + 1) * length // 2)
        return lambda k: k // half * line + row * half + k % half
    start = frame.number(frame.pick(1, 3)) if frame.chance(0.2) else 0
    return lambda k: row * pitch + k + start


def _map_row(frame, count, length, source, target, total):
    def step(k):
        store = frame.sometimes([Assign(target(k), total)], 0.2, frame.within(k, length))
        return [frame.accumulate(total, source(k)), *store]

    return frame.count(count, step)


def _reduce_row(frame, count, _length, source, target, total):
    loop = frame.count(count, lambda k: [frame.accumulate(total, source(k))])
    if frame.chance(0.5):
        return [*loop, Assign(at(frame.buffer("sums"), frame.me), total)]
    return loop + frame.count(count, lambda k: [Assign(target(k), source(k) - total)])


def _copy_fields(frame, _count, length, source, target, total):
    """Some elements, in any order and perhaps twice, with stores between the loads."""
    fields = [constant(frame.ids.type, k) for k in range(min(length, 9))]
    reads = [frame.accumulate(total, source(k)) for k in fields]
    writes = [Assign(target(k), total + frame.as_data(k)) for k in fields]
    if frame.chance(0.4):
        return reads + writes
    if frame.chance(0.3) and length >= 4 and not frame.type.members:
        first, four = source(fields[0]), vector(frame.type, 4)
        loaded = Element(four, first.array, first.index // 4)
        reads[0] = Assign(total, Part(loaded * Literal(four, (total + 1,)), (frame.pick(0, 3),)))
    statements = frame.rng.choices(reads + writes, k=len(fields) + 1)
    return [*statements, frame.rng.choice(writes)]


def _reverse_row(frame, count, length, source, target, _total):
    row = Array(frame.choose.name("row"), "private", frame.type, length)
    last = (frame.number(count) if isinstance(count, int) else cast(frame.ids.type, count)) - 1
    loads = frame.count(count, lambda k: [Assign(at(row, k), source(k))])
    return loads + frame.count(count, lambda k: [Assign(target(k), at(row, last - k))])


def _walk_row(frame, count, _length, source, target, total):
    """With pointers in place of indices."""
    type_, zero, one = pointer_to("global", frame.type), constant(INT, 0), constant(INT, 1)
    reading, writing, end = (frame.choose.variable("p", type_) for _ in range(3))
    first, last = (each(constant(frame.ids.type, 0)) for each in (source, target))
    count = frame.bound(count) if isinstance(count, int) else count
    body = (
        frame.accumulate(total, Pointee(reading, zero)),
        Assign(Pointee(writing, zero), total),
        Assign(writing, Advance(writing, one)),
    )
    start = Address(type_, first.array, first.index)
    going = compare(frame.pick("<", "!="), reading, end)
    return [
        Assign(writing, Address(type_, last.array, last.index)),
        Assign(end, Advance(start, count)),
        Loop(reading, start, going, Advance(reading, one), body),
    ]


def sparse_rows(rng):
    """Rows of different lengths, which a table of starts marks, and a gather for each element."""
    frame = Frame(rng, random_geometry(rng, False, 1))
    choose, type_ = frame.choose, frame.pick(INT, UINT, LONG)
    lengths = frame.pick((0, 1, 2, 3), (4,), (0, 0, 0, 9), (1, 1, 1, 1, 1, 1, 1, 40))
    starts = tuple(itertools.accumulate(rng.choices(lengths, k=frame.ids.me.most + 1), initial=0))
    starts = choose.buffer("starts", type_, starts, read_only=True)
    columns = tuple(frame.pick(n, n, rng.randrange(61)) for n in range(61))
    columns = choose.buffer("columns", type_, columns, read_only=True)
    k, total, out = choose.variable("k", type_), frame.variable("total"), frame.buffer("out")
    total = frame.pick(total, total, at(out, frame.me))
    body = [frame.accumulate(total, at(frame.input(), at(columns, k)) + at(frame.input(), k))]
    if frame.chance(0.4):
        body += frame.sometimes([Assign(at(frame.buffer("out"), k), total)])
    loop = Loop(k, at(starts, frame.me), k < at(starts, frame.me + 1), k + 1, tuple(body))
    body = frame.sometimes([loop, Assign(at(out, frame.me), total)])
    if frame.chance(0.3):
        is_at_frontier = (at(frame.input(UINT), frame.me) & frame.pick(1, 7, 63)) < 1
        body = [If(is_at_frontier, tuple(body))]
    return frame.kernel(frame.within_bounds(body) if frame.chance(0.5) else body)

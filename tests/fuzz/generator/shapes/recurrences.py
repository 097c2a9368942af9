"""Shapes whose steps would be faster in another order, which their stores may or may not allow."""

import itertools

from tests.fuzz.generator.frame import Frame, first_of
from tests.fuzz.generator.geometry import few_items, random_geometry
from tests.fuzz.language.datatypes import DOUBLE, FLOAT, INT, UCHAR, UINT, ULONG, USHORT
from tests.fuzz.language.expressions import Element, at, binary, cast, constant, joined
from tests.fuzz.language.machine import Array
from tests.fuzz.language.statements import Assign, If, Jump, Loop

_MARGIN = 4
"""A step may reach this far to each side."""


def row_updates(rng):
    """Each work-item updates its row or column in place, from the elements around the step."""
    frame = Frame(rng, random_geometry(rng, False, 1))
    length = frame.pick(5, 8, 9, 12, 17, *(20, 33, 72, 80) * (frame.geometry.items < 100))
    k, total, keys = frame.index("k"), frame.variable("total"), frame.input(UINT)
    arrays = [frame.buffer("row") for _ in range(frame.pick(1, 1, 2))]
    if frame.chance(0.2):
        arrays[:1] = frame.choose.twins(arrays[0])
    sources = [*arrays, *arrays, frame.input()]
    pitch, step = frame.number(length + 2 * _MARGIN), frame.pick(1, 1, 1, 1, 2, 3)
    line = frame.number(frame.ids.me.most + 1) if frame.chance(0.2) else None
    distances = (0, 0, 0, *frame.pick((), (-step,), (step,), (-1, 1, -2, 3)))
    here = k
    if frame.chance(0.3):  # Several steps meet at one element.
        limit = frame.number(frame.pick(3, 7) + _MARGIN)
        here = frame.pick(k // 2 + 2, binary("min", k, limit), k - (k >> 1 & 1), k + (k >> 2 & 1))

    def index():
        place = here + frame.pick(*distances) if frame.chance(0.95) else frame.number(_MARGIN + 1)
        return place * line + frame.me if line else frame.me * pitch + place

    def value():
        terms = [at(rng.choice(sources), index()) for _ in range(2)]
        return frame.pick(terms[0], frame.fold(*terms), frame.fold(total, terms[0]))

    def test():
        on_data = first_of(at(rng.choice(sources), index())) < first_of(total)
        return frame.pick(on_data, at(keys, index()) & 1, k & 1, frame.condition())

    def mark():
        """A branch that LLVM cannot remove, and that touches no row."""
        return If(test(), (Assign(at(frame.buffer("marks"), index()), total),))

    def statement(depth):
        target = at(rng.choice(arrays), index())
        match rng.randrange(12 if depth < 2 else 8):
            case 0 | 1:
                return Assign(total, value())
            case 2 | 3:
                return frame.accumulate(target, value())
            case 4 if frame.type is UINT:
                part = Element(USHORT, target.array, target.index * 2 + frame.pick(0, 1))
                return Assign(part, cast(USHORT, value()))
            case 5 if depth:
                return Jump(frame.pick("break", "continue", "continue"))
            case 8 | 9:
                return If(test(), (statement(depth + 1),), (statement(2),) * frame.chance(0.4))
            case 10:
                return mark()
        return Assign(target, value())

    body = tuple(statement(0) for _ in range(frame.pick(1, 1, 2, 2, 3, 4)))
    body += (mark(),) * frame.chance(0.3)
    first, end = constant(k.type, _MARGIN), frame.bound(_MARGIN + length)
    if frame.chance(0.2):
        end = first + frame.values.index(frame.scope, length + 1)
    loop = Loop(k, first, k < end, k + step, body)
    if frame.chance(0.2):
        loop = Loop(k, end - 1, k >= first, k - step, body)
    return frame.kernel([loop, Assign(at(frame.buffer("out"), frame.me), total)])


def row_sums(rng):
    """A few work-items take many rows each, dense or sparse, and sum each row's products."""
    frame = Frame(rng, few_items(rng))
    frame.type = frame.pick(FLOAT, FLOAT, DOUBLE)
    share, items = frame.pick(4, 5, 9, 13, 22), frame.geometry.items
    row, k, total = frame.index("row"), frame.index("k"), frame.variable("total")
    matrix, vector, out = frame.input(), frame.input(), frame.buffer("out")
    if frame.chance(0.3):  # As in Gauss-Seidel, rows see the results of those before them.
        vector, out = frame.choose.twins(out) if frame.chance(0.5) else (out, out)
    if frame.chance(0.5):
        start, end = constant(k.type, 0), frame.bound(frame.pick(3, 16, 17, 18, 19, 37, 72, 100))
        term = at(matrix, row * end + k) * at(vector, k)
    else:
        lengths = frame.pick((0, 2, 17, 18, 30), (19,), (0, 0, 0, 40), range(40))
        starts = itertools.accumulate(rng.choices(lengths, k=2 * share * items), initial=0)
        starts = frame.choose.buffer("starts", k.type, tuple(starts), read_only=True)
        start, end = at(starts, row), at(starts, row + 1)
        term = at(matrix, k) * at(vector, at(frame.input(UINT), k) & 15)
    other, found = frame.variable("other"), frame.index("found")
    extras = (Assign(other, other + total), Assign(other, term), Assign(found, k))
    steps = (Assign(total, total + term), *rng.sample(extras, frame.pick(0, 0, 1)))
    zero, own = constant(frame.type, 0), at(out, row)
    endings = (
        frame.accumulate(own, total),
        Assign(at(out, frame.pick(row + 1, row // 2, row * 2)), total),
        Assign(at(frame.buffer("out"), row), other + frame.as_data(found)),
        If(total < 0, (Assign(own, other),)),
    )
    body = (
        Assign(total, frame.pick(zero, zero, zero, own, at(out, row + 1), total)),
        *[Assign(other, zero), Assign(found, row)] * frame.chance(0.9),
        *[Assign(own, zero + 1)] * frame.chance(0.1),
        Loop(k, start, k < end, k + frame.pick(1, 1, 1, 2), steps),
        *[Assign(own, total)] * frame.chance(0.7),
        *rng.sample(endings, frame.pick(1, 1, 2)),
    )
    first, stride = frame.me * frame.number(share), frame.pick(1, 1, 1, 2)
    rows = Loop(row, first, row < first + frame.bound(share), row + stride, body)
    if frame.chance(0.25):
        stride = frame.ids.count("global_size")
        rows = Loop(row, frame.me, row < frame.bound(share * items - 1), row + stride, body)
    return frame.kernel([rows])


def insertions(rng):
    """Each work-item keeps its least few candidates in order, as a search for neighbours does."""
    frame = Frame(rng, random_geometry(rng, False, 1))
    frame.type = frame.pick(FLOAT, FLOAT, DOUBLE, INT, UCHAR, ULONG)
    size, source, out = frame.pick(2, 3, 4, 5, 8), frame.input(), frame.buffer("out")
    candidate, j = frame.variable("candidate"), frame.choose.variable("j", INT)
    spaces = [frame.pick("private", "private", "global") for _ in range(frame.pick(1, 1, 2))]
    lists = [_own_list(frame, space, size) for space in spaces]
    best, last = lists[0], constant(INT, size - 1)

    def insert(k):
        shifts = tuple(Assign(each(j), each(j - 1)) for each in lists)
        is_better = candidate < best(j - 1)
        search = frame.pick(
            Loop(j, last, joined("&&", [j > 0, is_better]), j - 1, shifts),
            Loop(j, last, j > 0, j - 1, (If(is_better, shifts, (Jump("break"),)),)),
        )
        values = (candidate, frame.as_data(k))
        stores = [Assign(each(j), value) for each, value in zip(lists, values, strict=False)]
        if frame.chance(0.3):
            stores.append(Assign(at(out, frame.me), best(last)))
        steps = (search, *stores)
        return [
            Assign(candidate, at(source, frame.pick(frame.me + k, frame.me * 7 + k))),
            *([If(candidate < best(last), steps)] if frame.chance(0.6) else steps),
        ]

    places = [each(constant(INT, n)) for each in lists for n in range(size)]
    result = frame.buffer("result")
    return frame.kernel(
        [
            *(Assign(place, at(source, n)) for n, place in enumerate(places)),
            *frame.count(frame.pick(2, 6), insert),
            *(Assign(at(result, frame.me * len(places) + n), p) for n, p in enumerate(places)),
        ]
    )


def _own_list(frame, space, size):
    """A function from a position to its element."""
    if space == "private":
        array = Array(frame.choose.name("list"), space, frame.type, size)
        return lambda position: at(array, position)
    array = frame.buffer("list")
    return lambda position: at(array, frame.me * size + position)


def running_extremes(rng):
    """`fmin` and `fmax` over rows in which some values are NaN, perhaps the first."""
    frame = Frame(rng, random_geometry(rng, False, 1) if rng.random() < 0.7 else few_items(rng))
    frame.type = type_ = frame.pick(FLOAT, FLOAT, DOUBLE)
    odd, share = (float("nan"), float("nan"), float("inf"), -float("inf")), frame.pick(0.05, 0.6)
    values = (frame.pick(*odd) if frame.chance(share) else rng.gauss(0, 9) for _ in range(61))
    source = frame.choose.buffer("in", type_, tuple(map(type_.convert, values)), read_only=True)
    extremes, length = [frame.variable("extreme") for _ in range(2)], frame.pick(1, 3, 9, 33)

    def update(k):
        value = at(source, frame.pick(frame.me + k, frame.me * length + k, k))
        target, other = rng.sample(extremes, 2)
        operands = rng.sample([frame.pick(target, target, target, other), value], 2)
        step = Assign(target, binary(frame.pick("fmin", "fmax"), *operands))
        return frame.sometimes([step], 0.2, frame.within(k, length))

    starts = [frame.pick(at(source, frame.me), constant(type_, frame.pick(*odd))) for _ in extremes]
    return frame.kernel(
        [
            *map(Assign, extremes, starts),
            *frame.count(length, lambda k: update(k) + update(k)),
            *(Assign(at(frame.buffer("out"), frame.me), extreme) for extreme in extremes),
        ]
    )

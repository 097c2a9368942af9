"""Shapes in which neighbouring work-items share loads, or in which vector types fill the lanes."""

from tests.fuzz.generator.frame import Frame
from tests.fuzz.generator.geometry import image_geometry, random_geometry
from tests.fuzz.language.datatypes import DOUBLE, FLOAT, UCHAR, UINT, USHORT, vector
from tests.fuzz.language.expressions import (
    Compare,
    Literal,
    Part,
    Select,
    at,
    constant,
    joined,
)
from tests.fuzz.language.machine import Array, Geometry
from tests.fuzz.language.meetings import Barrier
from tests.fuzz.language.statements import Assign, If

_BARRIER = Barrier("CLK_LOCAL_MEM_FENCE")


def products(rng):
    """A matrix product: plain, with several results for each work-item, or through local memory."""
    is_staged = rng.random() < 0.35
    geometry = image_geometry(rng)
    if is_staged:
        columns, rows = rng.choice(((16, 4), (8, 8), (32, 4), (16, 16), (5, 5), (20, 3)))
        geometry = Geometry((columns * rng.choice((1, 2)), rows), (columns, rows), (0, 0))
    frame = Frame(rng, geometry, is_staged)
    x, y = (each.expression for each in frame.ids.coordinates)
    width, depth = frame.number(geometry.global_size[0]), frame.pick(1, 2, 3, 5)
    block, left, right = frame.pick(1, 1, 2), frame.input(), frame.input()
    out, totals = frame.buffer("out"), [frame.variable("total") for _ in range(block)]
    pitch = frame.number(depth)
    places = [at(out, (y * block + row) * width + x) for row in range(block)]
    if frame.chance(0.15):
        places = [at(out, (x * geometry.global_size[1] + y) * block + row) for row in range(block)]
    sums = places if frame.chance(0.25) else totals
    is_transposed = frame.chance(0.2)

    def multiply(of_row, of_column):
        factors = [_spread(frame, of_row(row)) for row in range(block)]
        return [
            Assign(total, total + _product(factor, of_column))
            for total, factor in zip(sums, factors, strict=True)
        ]

    def step(k):
        column = at(right, x * pitch + k if is_transposed else k * width + x)
        products = multiply(lambda row: at(left, (y * block + row) * pitch + k), column)
        return frame.sometimes(products, 0.15, frame.within(k, depth))

    def staged_step(k):
        (lx, ly), (columns, rows) = (i.expression for i in frame.ids.local_ids), geometry.local_size
        line = columns + frame.pick(0, 0, 1)
        a, b = (Array(frame.choose.name("tile"), "local", frame.type, line * rows) for _ in "ab")
        fills = [
            Assign(at(a, ly * line + lx), at(left, y * width + k * columns + lx)),
            Assign(at(b, ly * line + lx), at(right, (k * rows + ly) * width + x)),
        ]
        inner = frame.count(
            min(rows, 4), lambda j: multiply(lambda _: at(a, ly * line + j), at(b, j * line + lx))
        )
        return [*fills, _BARRIER, *inner, _BARRIER]

    body = frame.count(min(depth, 2), staged_step) if is_staged else frame.count(depth, step)
    stores = [Assign(place, total) for place, total in zip(places, sums, strict=True)]
    if frame.chance(0.5):
        return frame.kernel(body + stores)
    return frame.kernel(
        body + frame.within_bounds(stores) if is_staged else frame.within_bounds(body + stores)
    )


def _spread(frame, value):
    """One element in all of a vector's places, as hand-blocked products have it."""
    if value.type.members and frame.chance(0.6):
        return Literal(value.type, (Part(value, (frame.pick(0, 1),)),))
    return value


def _product(left, right):
    """Two ushorts would overflow the int that they are promoted to."""
    return (left & 255) * right if left.type is USHORT else left * right


def elementwise(rng):
    """Vectors whose elements all fare alike from load to store, or all but."""
    frame = Frame(rng, random_geometry(rng, False, rng.choice((1, 1, 2))))
    length = frame.pick(2, 4, 4, 4, 8, 16)
    element = frame.pick(FLOAT, FLOAT, UINT, UCHAR, *[DOUBLE] * (length < 8))
    frame.type = type_ = vector(element, length)
    kept, out = frame.variable("kept"), frame.buffer("out")
    sources = [frame.input(), frame.input(), out]

    def load():
        source = rng.choice(sources)
        gathered = at(frame.input(UINT), frame.me) & 31
        others = (0, frame.me + 1, frame.me * 2, gathered) * (source is not out)
        return at(source, frame.pick(*[frame.me] * 8, *others))

    def value(depth):
        if not depth:
            return frame.pick(load(), load(), load(), kept, constant(type_, 3))
        left, right = value(depth - 1), value(rng.randrange(depth))
        match rng.randrange(12):
            case 0:
                return Part(left, tuple(rng.choices(range(length), k=length))) + right
            case 1:
                return left + frame.as_data(frame.pick(frame.me, frame.number(2)))
            case 2:
                return Select(Compare("<", left, right), left, value(0))
            case 3:
                return Select(frame.condition(), left, right)
            case 4:
                return left * _spread(frame, right)
        return frame.pick(left + right, left - right, left * right)

    def elements_test():
        left, right, op = load(), value(0), frame.pick("<", ">=", "!=")
        places = rng.sample(range(length), min(length, frame.pick(3, 4)))
        tests = [Compare(op, Part(left, (n,)), Part(right, (n,))) for n in places]
        return joined(frame.pick("&&", "||"), tests)

    body = [Assign(kept, value(1))]
    if frame.chance(0.3):
        body += frame.count(frame.pick(3, frame.me % 3), lambda _: [Assign(kept, kept + value(1))])
    if frame.chance(0.2):
        body.append(Assign(at(frame.buffer("part", element), frame.me), Part(kept, (1,))))
    store = Assign(at(out, frame.me), kept + value(frame.pick(0, 1, 2)))
    body.append(If(elements_test(), (store,)) if frame.chance(0.25) else store)
    return frame.kernel(frame.within_bounds(body) if frame.chance(0.4) else body)

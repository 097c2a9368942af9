"""Shapes that a code generator or a patient author writes: many copies of one statement."""

import functools

from tests.fuzz.generator.frame import Frame
from tests.fuzz.generator.geometry import few_items, random_geometry
from tests.fuzz.language.datatypes import (
    CHAR,
    DOUBLE,
    FLOAT,
    INT,
    SHORT,
    UCHAR,
    UINT,
    ULONG,
    USHORT,
)
from tests.fuzz.language.expressions import Select, Unary, at, binary, cast, constant
from tests.fuzz.language.machine import Geometry
from tests.fuzz.language.statements import Assign, If, Loop


def block_matches(rng):
    """An integer reduction over neighbouring elements, such as a sum of absolute differences."""
    frame = Frame(rng, few_items(rng) if rng.random() < 0.6 else random_geometry(rng, False, 1))
    frame.type = frame.pick(UCHAR, UCHAR, CHAR, SHORT, USHORT, UINT)
    wide = frame.pick(UINT, UINT, ULONG, INT if frame.type.bits < 16 else UINT)
    total, out = frame.choose.variable("total", wide), frame.buffer("out", wide)
    block, reference = frame.buffer("block"), frame.input()
    length, join = frame.pick(8, 8, 9, 16, 16, 19, 32), frame.pick("+", "+", "^", "|", "min", "max")
    measure, pitch = rng.choice(_MEASURES), frame.number(length + frame.pick(0, 5))

    def match_row(row):
        first, statements = (frame.me * 3 + row) * pitch, []
        for n in frame.pick(range(length), range(length), rng.sample(range(length), length)):
            left = cast(wide, at(block, first + (n if frame.chance(0.98) else 0)))
            right = cast(wide, at(reference, row * pitch + n))
            term = (measure if frame.chance(0.98) else rng.choice(_MEASURES))(left, right, n)
            statements.append(Assign(total, binary(join, total, term)))
        intruders = (
            Assign(at(block, first + rng.randrange(length)), cast(frame.type, total)),
            Assign(at(frame.buffer("partial", wide), frame.me), total),
        )
        if frame.chance(0.3):
            statements.insert(rng.randrange(length), rng.choice(intruders))
        return statements

    start = Assign(total, at(out, frame.me) & 255)
    rows = frame.count(frame.pick(1, 2, 3), match_row)
    return frame.kernel([start, *rows, Assign(at(out, frame.me), total)])


_MEASURES = (
    lambda a, b, _: binary("max", a, b) - binary("min", a, b),
    lambda a, b, _: Select(a < b, b - a, a - b),
    lambda a, b, _: (a - b) * (a - b),
    lambda a, b, _: Unary("popcount", a ^ b),
    lambda a, b, _: cast(a.type, a < b),
    lambda a, b, _: binary("sub_sat", a, b),
    lambda a, _, n: a * (n + 1),
    lambda a, _, n: (a & 1) << n % 24,
    lambda a, *_: a,
)


def blocked_products(rng):
    """Each work-item keeps more sums than there are registers."""
    items = rng.choice((16, 17, 32))
    frame = Frame(rng, Geometry((items,), rng.choice((None, (items,))), (0,)))
    frame.type = frame.pick(FLOAT, FLOAT, DOUBLE, UINT)
    rows, columns = frame.pick((4, 8), (6, 5), (4, 4), (8, 4), (2, 16))
    depth, k = frame.bound(frame.pick(1, 2, 7, 63, 64, 65, 70)), frame.index("k")
    left, right, out = frame.input(), frame.input(), frame.buffer("out")
    of_rows, of_columns, sums = (
        [frame.variable(name) for _ in range(count)]
        for name, count in (("a", rows), ("b", columns), ("sum", rows * columns))
    )
    steps = [Assign(a, at(left, k * rows + n)) for n, a in enumerate(of_rows)]
    steps += [
        Assign(b, at(right, (k * columns + n) * items + frame.me)) for n, b in enumerate(of_columns)
    ]
    products = (a * b for a in of_rows for b in of_columns)
    steps += [Assign(total, total + each) for total, each in zip(sums, products, strict=True)]
    for _ in range(frame.pick(0, 0, 1, 2)):  # Now the sums are not quite independent.
        target, source = rng.choice(sums + of_rows), rng.choice(sums + of_columns)
        link = Assign(target, frame.pick(source, frame.fold(target, source)))
        steps.insert(rng.randint(0, len(steps)), link)
    results = enumerate(sums + rng.sample(of_rows + of_columns, frame.pick(0, 2)))
    loop = [Loop(k, constant(k.type, 0), k < depth, k + 1, tuple(steps))]
    return frame.kernel(
        [*loop, *(Assign(at(out, frame.me + n * items), result) for n, result in results)]
    )


def long_stretches(rng):
    """Hundreds of branches and short loops in a row, with values that live across many of them."""
    frame = Frame(rng, Geometry((rng.choice((5, 16, 21)),), None, (0,)))
    frame.type = frame.pick(UINT, UINT, FLOAT, ULONG)
    variables = [frame.variable("v") for _ in range(6)]
    source, keys, out = frame.input(), frame.input(UINT), frame.buffer("out")
    k = frame.index("k")

    def step(number):
        key = at(keys, frame.pick(frame.me, k * 0) + number)
        target, other = rng.sample(variables, 2)
        update = frame.accumulate(target, at(source, frame.me + number))
        store = Assign(at(out, frame.me * 4 + number % 4), other)
        if frame.chance(0.3):
            return Loop(k, constant(k.type, 0), k < (key & 3), k + 1, (update, store))
        return If(key & 3, (update, store), (Assign(other, target),) * frame.chance(0.3))

    steps = [step(number) for number in range(frame.pick(120, 200))]
    if frame.chance(0.3):
        turn = frame.index("turn")
        steps = [Loop(turn, constant(k.type, 0), turn < frame.number(2), turn + 1, tuple(steps))]
    result = functools.reduce(frame.fold, variables)
    return frame.kernel([*steps, Assign(at(frame.buffer("out"), frame.me), result)])

"""Shapes that tempt a compiler to move work out of a loop, or to vectorize along it."""

from tests.fuzz.generator import effects
from tests.fuzz.generator.frame import Frame, first_of
from tests.fuzz.generator.geometry import few_items, random_geometry
from tests.fuzz.language.datatypes import UINT, ULONG
from tests.fuzz.language.expressions import Select, at, binary, cast, compare, constant
from tests.fuzz.language.machine import Array
from tests.fuzz.language.meetings import Barrier
from tests.fuzz.language.statements import Assign, Atomic, If, Jump, Loop


def global_sums(rng):
    """A sum in memory may live in a register only while no one else can see it."""
    frame = Frame(rng, random_geometry(rng, True, rng.choice((1, 1, 2))), True)
    choose, local, group = frame.choose, frame.ids.local, frame.ids.group.expression
    frame.type = frame.pick(UINT, frame.type)
    size = local.most + 1
    sums = other_name = frame.buffer("sums")
    if frame.chance(0.35):
        sums, other_name = choose.twins(sums)
    first = group * frame.number(size)
    mine, seen = first + local.expression, frame.variable("seen")
    tile = Array(choose.name("tile"), "local", frame.type, size)
    barrier = Barrier("CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE")
    source, turns = frame.input(), frame.pick(0, 1, 2, 3, 3, 5)
    someone = frame.pick(constant(mine.type, 0), (local.expression + 1) % size)

    def add(k):
        update = frame.accumulate(at(sums, mine), at(source, frame.pick(k, mine + k)))
        return frame.sometimes([update], 0.2, frame.within(k, turns))

    def add_from_tile(k):
        adding = frame.count(
            min(size, 3), lambda j: [frame.accumulate(at(sums, mine), at(tile, j))]
        )
        return [Assign(at(tile, local.expression), at(source, mine + k)), barrier, *adding, barrier]

    def read_neighbour(_):
        return [barrier, frame.accumulate(seen, at(other_name, first + someone)), barrier]

    def write_neighbour(_):
        store = frame.accumulate(at(other_name, first + (local.expression + 1) % size), seen)
        return [barrier, store, barrier]

    def touch_own(_):
        own = at(other_name, mine)
        return frame.sometimes([frame.accumulate(*frame.pick((seen, own), (own, seen)))])

    def count_elsewhere(k):
        return effects.atomic(frame.control, frame.within(k, turns))

    def add_atomically(k):
        if frame.type not in (UINT, ULONG):
            return touch_own(k)
        if frame.chance(0.5):
            return [Atomic("add", other_name, mine, frame.as_data(k) + 1, seen)]
        return [barrier, Atomic("add", other_name, first + someone, seen + 1), barrier]

    def add_as_leader(k):
        update = frame.accumulate(at(sums, first), at(source, k))
        return [barrier, If(compare("==", local.expression, local.most), (update,)), barrier]

    others = (read_neighbour, write_neighbour, touch_own, count_elsewhere, add_atomically)
    steps = [frame.pick(add, add, add_from_tile, add_as_leader)]
    steps += rng.choices((*others, lambda _: [barrier]), k=frame.pick(1, 1, 2))
    rng.shuffle(steps)
    body = frame.count(turns, lambda k: [statement for step in steps for statement in step(k)])
    if frame.chance(0.3):
        body.insert(0, Assign(at(sums, mine), constant(frame.type, 0)))
        body.insert(1, barrier)
    return frame.kernel([*body, Assign(at(frame.buffer("out"), frame.me), seen)])


def invariant_tests(rng):
    """What a test in a loop guards may be harmful where the test fails or the loop never runs."""
    uses_groups = rng.random() < 0.3
    frame = Frame(rng, random_geometry(rng, uses_groups), uses_groups)
    values, scope = frame.values, frame.scope
    total, out = frame.variable("total"), frame.buffer("out")
    turns = frame.pick(0, 2, 3, 5, 5, values.index(scope, 5), values.index(scope, 5))
    k, changes = frame.index("k"), frame.choose.buffer("mode", UINT, (0, 1, 1, 0, 1))

    def test():
        match rng.randrange(6):
            case 0 | 1:
                return values.condition(scope.only_uniform(), 0)
            case 2:
                return at(changes, frame.me)
            case 3:
                return values.condition(frame.within(k, 5), 1)
        return frame.condition()

    def action(depth):
        match rng.randrange(9 if depth < 2 else 8):
            case 0:
                return Assign(at(out, frame.me), frame.fold(at(out, frame.me), total))
            case 1:
                return Jump(frame.pick("break", "continue"))
            case 2:  # The test looks invariant, and is not.
                return Assign(at(changes, frame.me), at(changes, frame.me) ^ 1)
            case 3:
                divisor = cast(UINT, values.index(scope, 3))
                quotient = frame.as_data((cast(UINT, frame.me) + 99) // divisor & 127)
                return If(divisor, (frame.accumulate(total, quotient),))
            case 4:  # Unless this runs, the buffer has one element.
                return frame.accumulate(total, at(frame.input(), frame.number(3000)))
            case 8:
                return branch(depth + 1)
        index = frame.pick(frame.me, frame.me + k, k, frame.me + k * frame.number(7))
        return frame.accumulate(total, at(frame.input(), index))

    def branch(depth):
        return If(test(), (action(depth),), (action(depth),) * frame.chance(0.5))

    body = [branch(0) for _ in range(frame.pick(1, 2, 2, 3))]
    body.insert(rng.randint(0, len(body)), frame.accumulate(total, frame.as_data(k)))
    end = frame.bound(turns) if isinstance(turns, int) else turns
    loop = [Loop(k, constant(k.type, 0), k < end, k + 1, tuple(body), frame.chance(0.85))]
    if frame.chance(0.2):
        loop = frame.count(frame.number(2), lambda _: loop)
    if uses_groups and frame.chance(0.5):
        loop = frame.count(frame.number(2), lambda _: [*loop, Barrier("CLK_LOCAL_MEM_FENCE")])
    return frame.kernel(
        [*loop, Assign(at(frame.buffer("out"), frame.me), total), *frame.summary(k)]
    )


def long_loops(rng):
    """A few work-items, each with a long loop whose turns may or may not depend on each other."""
    frame = Frame(rng, few_items(rng))
    choose, items = frame.choose, frame.geometry.items
    length = frame.pick(7, 16, 33, 64, 100, 131, 257)
    k, total, found = frame.index("k"), frame.variable("total"), frame.index("found")
    out = other_name = frame.buffer("out")
    if frame.chance(0.4):
        out, other_name = choose.twins(out)
    first, step = frame.me * frame.number(length + 40), frame.pick(1, 1, 1, 1, 2, 3)
    start, end, stride = first, first + frame.bound(length), constant(k.type, step)
    if frame.chance(0.25):
        start, end, stride = frame.me, frame.number(length * items), frame.ids.count("global_size")
    source, keys = frame.input(), frame.input(UINT)
    distance = frame.number(frame.pick(0, 1, 2, 3, 4, 8, 15, 16, 17, 32)) * stride
    is_rare = (at(keys, k) & frame.pick(1, 7, 31)) < 1

    def statement():
        value = at(source, frame.pick(k, k, k, k * 2, k + 1, at(keys, k) & 63))
        match rng.randrange(12):
            case 0 | 1:
                return Assign(at(out, k), frame.fold(value, at(other_name, k)))
            case 2:
                return Assign(at(out, k + distance), at(other_name, k) + value)
            case 3:
                return Assign(at(out, k), at(other_name, k + distance) + value)
            case 4 | 5:
                return Assign(total, total + value)
            case 6:
                return frame.accumulate(total, value)
            case 7:
                lower = first_of(value) < first_of(total)
                if total.type.is_float or frame.chance(0.5):
                    return If(lower, (Assign(total, value), Assign(found, k)))
                return Assign(total, binary(frame.pick("max", "^"), total, value))
            case 8:
                return If(is_rare, (Assign(found, k), Jump(frame.pick("break", "continue"))))
            case 9:
                kept = at(frame.buffer("kept"), frame.me * 2000 + found)
                return If(is_rare, (Assign(kept, value), Assign(found, found + 1)))
            case 10:
                bin_ = at(frame.buffer("bins"), frame.me * 8 + (at(keys, k) & 7))
                return Assign(bin_, bin_ + value)
        return Assign(at(frame.buffer("out"), k), Select(is_rare, total, value))

    body = tuple(statement() for _ in range(frame.pick(1, 1, 2, 3)))
    loop = Loop(k, start, frame.pick(k < end, k < end, k <= end), k + stride, body)
    if k.type.signed and frame.chance(0.25):
        loop = Loop(k, start + stride * (length // step), k >= start, k - stride, body)
    return frame.kernel(
        [loop, Assign(at(frame.buffer("out"), frame.me), total), *frame.summary(k, found)]
    )

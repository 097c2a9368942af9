"""Shapes in which tests on ids leave some work-items, rows or groups with little to do."""

from tests.fuzz.generator import effects
from tests.fuzz.generator.digests import digest
from tests.fuzz.generator.frame import Frame
from tests.fuzz.generator.geometry import image_geometry, random_geometry, wide_groups
from tests.fuzz.language.datatypes import FLOAT, INT, UINT, integer
from tests.fuzz.language.expressions import Logical, Variable, at, binary, cast, compare, constant
from tests.fuzz.language.machine import Array
from tests.fuzz.language.meetings import Barrier
from tests.fuzz.language.statements import Assign, Atomic, If, Jump, Loop, RaiseFlag

_BARRIER = Barrier("CLK_LOCAL_MEM_FENCE")
_FLAGS = ("group's flag", "group's flag", "any flag")
_ANY = (*_FLAGS, *["own element"] * 3, "count", "any atomic", "variable", "variable")


def guarded_effects(rng):
    """Effects on either side of each test, and before and after it, so that none may be lost."""
    uses_groups = rng.random() < 0.75
    usual = wide_groups if uses_groups else image_geometry
    geometry = usual(rng) if rng.random() < 0.7 else random_geometry(rng, uses_groups)
    frame = Frame(rng, geometry, uses_groups)
    kept = frame.choose.variable("kept", UINT)
    body = _guarded(frame, kept, 0)
    if uses_groups and frame.chance(0.5):
        if frame.chance(0.3):
            limit, local = frame.index("limit"), frame.ids.local
            step = If(local.expression < limit, _effect(frame, kept), _perhaps(frame, kept))
            body = [Loop(limit, frame.number(local.most), limit > 0, limit >> 2, (step, _BARRIER))]
        body += [_BARRIER, *_guarded(frame, kept, 0)]
    if frame.chance(0.15):
        body += [If(_test(frame), (*_perhaps(frame, kept), Jump("return"))), *_effect(frame, kept)]
    if any(kept in statement.nodes for statement in body):
        body += frame.sometimes([Assign(at(frame.buffer("out", UINT), frame.me), kept)], 0.5)
    return frame.kernel(body)


def _test(frame):
    if frame.ids.local and frame.chance(0.4):
        first = frame.ids.local_ids[0]
        return first.expression < frame.number(frame.pick(0, 16, 32, first.most // 2))
    if frame.chance(0.75):
        return frame.ids.test()
    other = frame.pick(frame.ids.test(), frame.values.condition(frame.scope.only_uniform(), 0))
    return Logical(frame.pick("&&", "&&", "||"), *frame.rng.sample([frame.ids.test(), other], 2))


def _guarded(frame, kept, depth):
    def side(probability, kinds):
        if depth < 2 and frame.chance(0.15):
            return tuple(_guarded(frame, kept, depth + 1))
        return _effect(frame, kept, kinds) if frame.chance(probability) else ()

    tests = [
        If(_test(frame), side(0.9, _ANY), side(0.7, frame.pick(_ANY, _FLAGS)))
        for _ in range(frame.pick(1, 1, 1, 2))
    ]
    return [*_perhaps(frame, kept, 0.1), *tests, *_perhaps(frame, kept, 0.1)]


def _perhaps(frame, kept, probability=0.5):
    return _effect(frame, kept) if frame.chance(probability) else ()


def _effect(frame, kept, kinds=_ANY):
    choose, scope = frame.choose, frame.scope
    group = frame.ids.group.expression if frame.ids.group else constant(INT, 0)
    match frame.rng.choice(kinds):
        case "own element":
            return (Assign(at(frame.buffer("out"), frame.me), at(frame.input(), frame.me)),)
        case "group's flag":
            return (RaiseFlag(choose.buffer("flags", INT, (0,)), group),)
        case "any flag":
            return tuple(effects.flag(frame.control, scope))
        case "count":
            return (Atomic("add", choose.buffer("counts", UINT, (0,)), group, constant(UINT, 1)),)
        case "any atomic":
            return tuple(effects.atomic(frame.control, scope))
    return (Assign(kept, kept + frame.values.expression(UINT, scope.only_uniform(), 0)),)


def thresholds(rng):
    """Guards and clamps in every relation and type, on positions that may pass 0 or wrap around."""
    uses_groups = rng.random() < 0.4
    frame = Frame(rng, (wide_groups if uses_groups else image_geometry)(rng), uses_groups)
    if uses_groups:
        first, second, third = (_threshold(frame, frame.ids.local_ids) for _ in range(3))
        return frame.kernel([first, _BARRIER, second, _BARRIER, third])
    return frame.kernel([_threshold(frame, frame.ids.coordinates) for _ in range(frame.pick(1, 2))])


def _threshold(frame, ids):
    id_, bits = frame.pick(ids[0], *ids), frame.pick(32, 32, 32, 32, 64, 64, 16, 8)
    type_, unsigned = integer(bits, frame.chance(0.5)), integer(max(bits, 32), False)
    turn = frame.pick(0, 0, 2 ** (bits - 1))
    shift = frame.pick(0, turn - frame.rng.randint(0, id_.most))
    position = cast(unsigned, id_.expression)
    position = cast(type_, position + frame.choose.number(unsigned, shift) if shift else position)
    edge = frame.rng.randint(0, id_.most)
    edge = frame.pick(edge, edge // 16 * 16, edge // 16 * 16, edge // 16 * 16 - 1)
    limit = frame.choose.number(type_, edge + shift)
    out = at(frame.buffer("out", type_), frame.me)
    if frame.chance(0.35):
        return Assign(out, binary(frame.pick("min", "max"), position, limit))
    sides = frame.rng.sample([position, limit], 2)
    return If(
        compare(frame.pick("<", "<=", "<=", ">", ">=", ">=", "=="), *sides),
        (Assign(out, position),),
    )


def leaders(rng):
    """Variables that only some work-items set, and that only those read after a barrier."""
    frame = Frame(rng, wide_groups(rng) if rng.random() < 0.7 else random_geometry(rng, True), True)
    choose, local, group = frame.choose, frame.ids.local, frame.ids.group.expression
    frame.type = frame.pick(UINT, FLOAT, frame.type)
    tile = Array(choose.name("tile"), "local", frame.type, local.most + 1)
    mine = at(tile, local.expression)
    settings, uses = [], []
    for _ in range(frame.pick(1, 1, 2)):
        variable = Variable(choose.name("some"), frame.type, starts_as_zero=frame.chance(0.15))
        guard = compare("==", local.expression, frame.pick(0, 0, 0, local.most))
        guard = frame.ids.test() if frame.chance(0.3) else guard
        value = at(frame.input(), frame.pick(group, group, group, 0, frame.me))
        if frame.chance(0.8):
            value = frame.fold(value, frame.as_data(frame.number(3)))
        setting = [If(guard, (Assign(variable, value),))]
        if frame.chance(0.2):  # The last turn of a loop leaves the value.
            turns = frame.values.index(frame.scope, 3) + 1
            setting = [If(guard, tuple(_last_of(frame, variable, turns)))]
        settings += setting
        neighbour = at(tile, frame.values.index(frame.scope, tile.length))
        use = Assign(at(frame.buffer("out"), frame.me), variable + neighbour)
        if frame.chance(0.25):
            use = Loop(*_twice(frame), (frame.accumulate(variable, neighbour), use))
        uses.append(If(guard, (use,)))
    body = [*settings, Assign(mine, at(frame.input(), frame.me)), _BARRIER]
    if frame.chance(0.3):
        half = frame.index("half_")
        step = If(
            local.expression < half, (Assign(mine, mine + at(tile, local.expression + half)),)
        )
        body.append(
            Loop(half, frame.number(tile.length // 2), half > 0, half >> 1, (step, _BARRIER))
        )
    body += uses
    if frame.chance(0.2):
        body += [*digest(mine), frame.store_path()]
    if frame.chance(0.25):
        body = [Loop(*_twice(frame), (*body, _BARRIER))]
    return frame.kernel(body)


def _twice(frame):
    k = frame.index("k")
    return k, constant(k.type, 0), k < frame.number(2), k + 1


def _last_of(frame, variable, turns):
    source = frame.input()
    return frame.count(turns, lambda k: [Assign(variable, at(source, k))])

"""Helpers that take pointers, called from several places, in loops and by some work-items."""

from tests.fuzz.generator import effects
from tests.fuzz.generator.digests import digest
from tests.fuzz.generator.frame import Frame
from tests.fuzz.generator.geometry import random_geometry
from tests.fuzz.generator.helpers import NOINLINE
from tests.fuzz.language.calls import Call
from tests.fuzz.language.datatypes import INT
from tests.fuzz.language.expressions import Id, Select, at, cast, constant
from tests.fuzz.language.machine import Array
from tests.fuzz.language.meetings import Barrier
from tests.fuzz.language.pointers import Address, Pointee, pointer_to
from tests.fuzz.language.statements import Assign, If, Result

_LENGTH = 4


def pointer_calls(rng):
    uses_groups = rng.random() < 0.4
    frame = Frame(rng, random_geometry(rng, uses_groups), uses_groups)
    spaces = ["private", "private", "global", *["local"] * uses_groups]
    spaces = rng.choices(spaces, k=2) if frame.choose.version == "3.0" else [rng.choice(spaces)] * 2
    type_ = pointer_to(spaces[0] if spaces[0] == spaces[1] else "", frame.type)
    places = [_own_row(frame, type_, space) for space in spaces]
    total, source = frame.variable("total"), frame.input()
    body = []
    for place in places:
        body += frame.count(
            _LENGTH, lambda k, place=place: [Assign(Pointee(place, k), at(source, frame.me + k))]
        )
    call = _helper(frame, type_, depth=0)

    def pointer():
        return frame.pick(*places, Select(frame.condition(), *places))

    for _ in range(frame.pick(1, 2, 2, 3)):
        value = frame.pick(total, at(source, frame.me), at(source, 0))
        site = [call(total, pointer(), frame.values.index(frame.scope, _LENGTH), value)]
        site = frame.sometimes(site + digest(total) * (not frame.type.members), 0.5)
        if frame.chance(0.3):
            turns = frame.pick(2, frame.values.index(frame.scope, 3))
            site = frame.count(turns, lambda _, site=site: site)
        body += site
        body += [Barrier("CLK_LOCAL_MEM_FENCE")] * (uses_groups and frame.chance(0.3))
    for place in places:
        body += frame.count(
            _LENGTH, lambda k, place=place: [frame.accumulate(total, Pointee(place, k))]
        )
    return frame.kernel(
        [*body, Assign(at(frame.buffer("out"), frame.me), total), frame.store_path()]
    )


def _own_row(frame, type_, space):
    """A pointer to `_LENGTH` elements that no other work-item touches."""
    if space == "global":
        return Address(type_, frame.buffer("rows"), frame.me * _LENGTH)
    name = frame.choose.name(space + "_row")
    if space == "private":
        return Address(type_, Array(name, space, frame.type, _LENGTH), constant(INT, 0))
    local = frame.ids.local
    array = Array(name, space, frame.type, (local.most + 1) * _LENGTH)
    return Address(type_, array, local.expression * _LENGTH)


def _helper(frame, type_, depth):
    """A function that makes a call of one new helper from a target and three arguments."""
    choose, values = frame.choose, frame.values
    row, index, value = choose.variable("row", type_), frame.index("at"), frame.variable("value")
    scope, own_arrays = frame.within(index, _LENGTH - 1), []

    def statements():
        element = Pointee(row, frame.pick(index, constant(INT, frame.rng.randrange(_LENGTH))))
        match frame.rng.randrange(9 if depth < 2 else 7):
            case 0:
                return [If(values.condition(scope, 0), (Result(element),))]
            case 1:
                return frame.count(index + 1, lambda k: [frame.accumulate(value, Pointee(row, k))])
            case 2:
                return frame.pick(effects.atomic, effects.flag)(frame.control, scope)
            case 3:
                return [frame.accumulate(value, frame.as_data(Id("global_id", 0) & 63))]
            case 4:
                own = Array(choose.name("own"), "private", frame.type, _LENGTH)
                own_arrays.append(own)
                fill = frame.count(_LENGTH, lambda k: [Assign(at(own, k), Pointee(row, k) + value)])
                return [*fill, Assign(value, at(own, index))]
            case 7 | 8:
                call = _helper(frame, type_, depth + 1)
                return frame.sometimes([call(value, row, index ^ 1, element)], 0.4, scope)
        return frame.sometimes([frame.accumulate(element, value)], 0.3, scope)

    body = tuple(statement for _ in range(frame.pick(1, 2, 3)) for statement in statements())
    result = frame.pick(value, value, Pointee(row, index), constant(frame.type, 2))
    attribute = frame.pick(NOINLINE, NOINLINE, NOINLINE, "")

    def call(target, pointer, place, given):
        interface = (row, index, value), (pointer, cast(index.type, place), given)
        return Call(
            target, body, result, (), attribute, *interface, tuple(own_arrays), bool(attribute)
        )

    return call

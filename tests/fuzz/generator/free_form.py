"""Kernels of no particular shape: any statements, nested in any way."""

from dataclasses import replace

from tests.fuzz.generator import sharing
from tests.fuzz.generator.digests import digest
from tests.fuzz.generator.frame import Frame
from tests.fuzz.generator.geometry import random_geometry
from tests.fuzz.generator.scope import Exit, Tile
from tests.fuzz.generator.values import tile_element
from tests.fuzz.language.datatypes import INT, UINT
from tests.fuzz.language.expressions import at, cast, constant
from tests.fuzz.language.machine import Array
from tests.fuzz.language.meetings import Barrier
from tests.fuzz.language.statements import Assign, If, Jump, Loop

_LARGE = 70
"""Enough statements to exceed the compiler's budgets."""


def control_flow(rng):
    uses_groups = rng.random() < 0.3
    frame = Frame(rng, random_geometry(rng, uses_groups), uses_groups)
    scope, body = _variables(frame)
    returning = {"return": Exit((frame.store_path(), Jump("return")))}
    budget = _LARGE if frame.chance(0.01) else frame.pick(2, 4, 6, 9, 14)
    body += frame.control.section(scope.with_exits(returning), budget)
    body += _summary(frame, scope)
    return frame.kernel(frame.within_bounds(body) if frame.chance(0.5) else body)


def barriers(rng):
    frame = Frame(rng, random_geometry(rng, True), True)
    control = frame.control
    scope, body = _variables(frame)
    tiles = tuple(_tile(frame) for _ in range(frame.pick(1, 1, 2)))
    control.fence += " | CLK_GLOBAL_MEM_FENCE" * any(tile.base for tile in tiles)
    body += [*(_fill_tile(frame, tile, scope) for tile in tiles), Barrier(control.fence)]
    scope = replace(scope, tiles=tiles)
    scope = scope.with_exits({"return": Exit((frame.store_path(), Jump("return")))})
    body += control.section(replace(scope, converged=True), frame.pick(2, 3, 5, 8))
    body += control.section(scope, frame.pick(0, 0, 2))
    return frame.kernel(body + _summary(frame, scope))


def collectives(rng, sub_group_size):
    sub_group_size = sub_group_size or rng.choice((4, 8, 16, 16, 16, 32))
    geometry = replace(random_geometry(rng, True), sub_group_size=sub_group_size)
    frame = Frame(rng, geometry, True)
    frame.choose.version, frame.control.has_collectives = "3.0", True
    frame.scope = frame.within(cast(frame.ids.type, sharing.LANE), sub_group_size - 1)
    scope, body = _variables(frame)
    scope = replace(scope, converged=True)
    body += frame.control.section(scope, frame.pick(0, 2, 4))
    body += frame.pick(sharing.collective, sharing.sub_group_branch)(frame.control, scope)
    return frame.kernel(body + _summary(frame, scope))


def _variables(frame):
    """A scope with variables, private arrays and outputs, and the statements that set them up."""
    choose, values, scope = frame.choose, frame.values, frame.scope
    uniform = choose.variable("u", frame.rng.choice(choose.scalars))
    types = (UINT, *frame.rng.sample(choose.types, frame.pick(0, 1, 2)))
    variables = tuple(choose.variable("v", type_) for type_ in types)
    setup = [Assign(uniform, values.expression(uniform.type, scope.only_uniform(), 0))]
    for variable in variables:
        source = frame.pick(scope, scope, scope.only_uniform())
        setup.append(Assign(variable, values.expression(variable.type, source, 0)))
    scope = replace(scope, variables=variables, uniform_variables=(uniform,))

    privates = []
    for _ in range(frame.pick(0, 0, 0, 0, 0, 1, 1, 2)):
        array = Array(choose.name("p"), "private", choose.stored_type(), frame.pick(2, 4, 5, 8))
        if array.type.members or frame.chance(0.7):
            setup.append(_fill_private(frame, array, scope))
        else:
            contents = tuple(choose.value(array.type) for _ in range(array.length))
            array = replace(array, contents=contents)
        privates.append(array)
    owned = [frame.ids.owned_buffer(values) for _ in range(frame.pick(1, 1, 2))]
    if frame.chance(0.25):
        owned[:1] = [replace(owned[0], array=twin) for twin in choose.twins(owned[0].array)]
    return replace(scope, privates=tuple(privates), owned=tuple(owned)), setup


def _over(array, counter, body):
    return Loop(counter, constant(INT, 0), counter < array.length, counter + 1, tuple(body))


def _fill_private(frame, array, scope):
    counter, values = frame.choose.variable("i", INT), frame.values
    inner = frame.within(counter, array.length, True, scope)
    seed = cast(UINT, counter) + values.expression(UINT, inner, 0)
    return _over(array, counter, [Assign(at(array, counter), values.convert(array.type, seed))])


def _tile(frame):
    choose, items = frame.choose, frame.ids.local.most + 1
    type_ = frame.pick(UINT, choose.stored_type())
    length = frame.pick(items, items, items, (items + 1) // 2, 1)
    if frame.chance(0.15):
        return Tile(choose.buffer("shared", type_), length, frame.ids.group.expression * length)
    array = Array(choose.name("tile"), "local", type_, length, is_argument=frame.chance(0.4))
    return Tile(array, length)


def _fill_tile(frame, tile, scope):
    local = frame.ids.local
    value = frame.values.expression(tile.array.type, scope, 1)
    store = Assign(tile_element(tile, local.expression), value)
    return If(local.expression < tile.length, (store,)) if tile.length <= local.most else store


def _summary(frame, scope):
    loops = []
    for array in scope.privates:
        counter = frame.choose.variable("i", INT)
        loops.append(_over(array, counter, digest(at(array, counter))))
    return loops + frame.summary(*scope.variables, *scope.uniform_variables)

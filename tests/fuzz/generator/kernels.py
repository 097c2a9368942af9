"""The frame of a random kernel: its variables and arrays, its sections and its results."""

import functools
from dataclasses import replace

from tests.fuzz.generator.control import PATH, Control, mix
from tests.fuzz.generator.geometry import random_geometry
from tests.fuzz.generator.ids import Ids
from tests.fuzz.generator.scope import Chooser, Exit, Position, Scope, Tile
from tests.fuzz.generator.values import Values, tile_element
from tests.fuzz.language.datatypes import INT, RECORD, UINT, ULONG
from tests.fuzz.language.expressions import Element, Logical, Part, binary, cast, compare, constant
from tests.fuzz.language.kernel import Kernel
from tests.fuzz.language.machine import Array
from tests.fuzz.language.statements import Assign, Barrier, If, Jump, Loop

_LOCAL_FENCE = "CLK_LOCAL_MEM_FENCE"


def random_kernel(rng):
    has_barriers = rng.random() < 0.45
    uses_groups = has_barriers or rng.random() < 0.3
    choose = Chooser(rng, random_geometry(rng, uses_groups))
    values, ids = Values(choose), Ids(choose, uses_groups)
    scope, setup = _variables(values, ids)
    tiles = _tiles(choose, ids) if has_barriers else ()
    fence = _LOCAL_FENCE + " | CLK_GLOBAL_MEM_FENCE" * any(tile.base for tile in tiles)
    control = Control(values, ids, fence)

    result = Element(UINT, choose.buffer("result", UINT), ids.me.expression)
    returning = {"return": Exit((Assign(result, PATH), Jump("return")))}
    budget = choose.pick(3, 6, 9, 12, 16)
    body = []
    if has_barriers:
        body += [*(_fill_tile(tile, values, ids, scope) for tile in tiles), Barrier(fence)]
        scope = replace(scope, tiles=tiles)
        body += control.section(replace(scope, converged=True, exits=returning), budget)
        budget = choose.pick(0, 0, 3)
    body += control.section(scope.with_exits(returning), budget)
    body += [*_summary(values, scope), Assign(result, PATH)]
    body = setup + body
    if not has_barriers and choose.chance(0.5):
        body = _within_bounds(choose, ids, body)
    fixed_group_size = choose.geometry.local_size is not None and choose.chance(0.1)
    return Kernel(choose.geometry, (*ids.statements, *body), fixed_group_size)


def _variables(values, ids):
    """A scope with variables, private arrays and outputs, and the statements that set them up."""
    choose, rng = values.choose, values.rng
    scope = Scope(tuple(ids.positions))
    uniforms = tuple(choose.variable("u", rng.choice(choose.scalars)) for _ in range(2))
    variables = tuple(choose.variable("v", t) for t in (UINT, *rng.sample(choose.types, 3)))
    setup = [Assign(u, values.expression(u.type, scope.only_uniform(), 0)) for u in uniforms]
    for variable in variables:
        source = choose.pick(scope, scope, scope.only_uniform())
        setup.append(Assign(variable, values.expression(variable.type, source, 0)))
    scope = replace(scope, variables=variables, uniform_variables=uniforms)

    privates = []
    for _ in range(choose.pick(0, 0, 0, 1, 1, 2)):
        array = Array(choose.name("p"), "private", choose.stored_type(), choose.pick(4, 5, 8, 12))
        if array.type.members or choose.chance(0.7):
            setup.append(_fill_private(array, values, scope))
        else:
            contents = tuple(choose.value(array.type) for _ in range(array.length))
            array = replace(array, contents=contents)
        privates.append(array)
    owned = tuple(ids.owned_buffer(values) for _ in range(choose.pick(1, 2, 3)))
    return replace(scope, privates=tuple(privates), owned=owned), setup


def _over(array, counter, body):
    end, step = compare("<", counter, array.length), binary("+", counter, 1)
    return Loop(counter, constant(INT, 0), end, step, tuple(body))


def _fill_private(array, values, scope):
    counter = values.choose.variable("i", INT)
    inner = replace(scope, positions=(*scope.positions, Position(counter, array.length, True)))
    seed = binary("+", cast(UINT, counter), values.expression(UINT, inner, 0))
    store = Assign(Element(array.type, array, counter), values.convert(array.type, seed))
    return _over(array, counter, [store])


def _tiles(choose, ids):
    tiles, items = [], ids.local.most + 1
    for _ in range(choose.pick(1, 1, 2)):
        type_ = choose.pick(UINT, choose.stored_type())
        length = choose.pick(items, items, items, (items + 1) // 2, 1)
        if choose.chance(0.15):
            base = binary("*", ids.group.expression, length)
            tiles.append(Tile(choose.buffer("shared", type_), length, base))
        else:
            name, is_argument = choose.name("tile"), choose.chance(0.4)
            tiles.append(Tile(Array(name, "local", type_, length, is_argument=is_argument), length))
    return tuple(tiles)


def _fill_tile(tile, values, ids, scope):
    local = ids.local.expression
    store = Assign(tile_element(tile, local), values.expression(tile.array.type, scope, 1))
    return (
        If(compare("<", local, tile.length), (store,)) if tile.length <= ids.local.most else store
    )


def _summary(values, scope):
    """Statements that put every variable and private array into the hash."""
    for variable in (*scope.variables, *scope.uniform_variables, *values.finished_counters):
        yield from _digest(variable)
    for array in scope.privates:
        counter = values.choose.variable("i", INT)
        yield _over(array, counter, _digest(Element(array.type, array, counter)))


def _digest(value):
    type_ = value.type
    if type_.members:
        count = len(type_.members)
        for index in range(count) if type_ is RECORD or count <= 4 else (0, 3, 4, 7):
            yield from _digest(Part(value, (index,)))
    elif type_.is_float:
        yield mix(cast(INT, value))
    elif type_.bits == 64:
        yield mix(binary("^", cast(ULONG, value), binary(">>", cast(ULONG, value), 29)))
    else:
        yield mix(value)


def _within_bounds(choose, ids, body):
    """The usual test for a range that was rounded up, as an `if` or as an early return."""
    limits = [
        (c.expression, choose.number(ids.type, max(1, c.most + 1 - choose.pick(0, 1, 3, 11))))
        for c in ids.coordinates
    ]

    def joined(op, comparison):
        tests = (compare(comparison, coordinate, limit) for coordinate, limit in limits)
        return functools.reduce(lambda left, right: Logical(op, left, right), tests)

    if choose.chance(0.5):
        return [If(joined("&&", "<"), tuple(body))]
    return [If(joined("||", ">="), (Jump("return"),)), *body]

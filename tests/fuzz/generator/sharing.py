"""Statements for a group that is together: barriers, shared memory and collective functions."""

from dataclasses import replace

from tests.fuzz.generator.digests import digest, mix
from tests.fuzz.generator.effects import atomic_on
from tests.fuzz.generator.scope import Owned
from tests.fuzz.generator.values import tile_element
from tests.fuzz.language.datatypes import FLOAT, INT, LONG, RECORD, UINT, ULONG
from tests.fuzz.language.expressions import Variable, binary, cast, compare, constant
from tests.fuzz.language.meetings import Barrier, Broadcast, Collective, Shuffle, SubGroupId
from tests.fuzz.language.statements import Assign, If, Jump, Loop

SUB_GROUP, LANE, LANES = map(SubGroupId, ("sub_group_id", "sub_group_local_id", "sub_group_size"))


def barrier(control, _scope):
    return [Barrier(control.fence)]


def _between_barriers(control, statements):
    return [Barrier(control.fence), *statements, Barrier(control.fence)]


def _borrow_tile(control, scope, tiles):
    """One of the tiles, and a scope in which no expression reads it."""
    tile = control.rng.choice(tiles)
    others = tuple(other for other in scope.tiles if other is not tile)
    return tile, replace(scope.diverged(), tiles=others)


def exchange(control, scope):
    """Each work-item writes its part of a tile; after the barrier, it reads the others'."""
    choose, values = control.choose, control.values
    tile, inner = _borrow_tile(control, scope, scope.tiles)
    local, last = control.ids.local.expression, control.ids.local.most
    index = choose.pick(local, constant(local.type, tile.length - 1) - local)
    guard = local < tile.length if tile.length <= last else None
    if guard and tile.length == 1:
        index, guard = constant(INT, 0), compare("==", local, choose.pick(0, 0, last))
    owned = Owned(tile.array, lambda _: tile_element(tile, index).index, guard)
    writes = control.store_in(owned, inner)
    if choose.chance(0.4):
        writes += control.block(replace(inner, owned=(owned,)))
    read = tile_element(tile, values.index(scope, tile.length))
    return [*_between_barriers(control, writes), mix(values.convert(UINT, read))]


def local_atomics(control, scope):
    values = control.values
    tiles = [t for t in scope.tiles if t.array.type in (INT, UINT) and not t.base]
    if not tiles:
        return exchange(control, scope)
    tile, inner = _borrow_tile(control, scope, tiles)
    update = atomic_on(control, tile.array, values.index(inner, tile.length), inner)
    if control.choose.chance(0.5):
        update = If(values.condition(inner), (update,))
    read = tile_element(tile, values.index(scope, tile.length))
    return [*_between_barriers(control, [update]), mix(read)]


def tree(control, scope):
    """A reduction that halves the number of active work-items at each barrier."""
    choose = control.choose
    tile, local = choose.rng.choice(scope.tiles), control.ids.local.expression
    if tile.array.type is RECORD:
        return exchange(control, scope)
    half = choose.variable("half_", local.type)
    mine, partner = tile_element(tile, local), tile_element(tile, local + half)
    op = "+" if mine.type.is_float else choose.pick("max", "^", "^" if mine.type.signed else "+")
    step = If(choose.pick(local < half, half > local), (Assign(mine, binary(op, mine, partner)),))
    start = choose.number(half.type, tile.length // 2)
    loop = Loop(half, start, half > 0, half >> 1, (step, Barrier(control.fence)))
    total = control.values.convert(UINT, tile_element(tile, constant(INT, 0)))
    return [Barrier(control.fence), loop, mix(total)]


def collective(control, scope):
    team = control.choose.pick("sub_group", "sub_group", "sub_group", "work_group")
    return _among(control, scope, team)


def _among(control, scope, team):
    choose, values = control.choose, control.values
    has_one_id = team == "sub_group" or len(choose.geometry.global_size) == 1
    if has_one_id and choose.chance(0.3):
        return _broadcast(control, scope, team)
    if team == "sub_group" and choose.chance(0.2):
        target = choose.variable("shared", choose.pick(UINT, ULONG, FLOAT))
        index = choose.pick(LANE ^ 1, LANE + 3, values.expression(UINT, scope, 0)) % LANES
        return [Shuffle(target, values.expression(target.type, scope, 1), index), *digest(target)]
    if choose.chance(0.25):
        target = choose.variable("vote", INT)
        return [
            Collective(target, team, choose.pick("any", "all"), values.condition(scope)),
            mix(target),
        ]
    target = choose.variable("shared", choose.pick(UINT, UINT, INT, ULONG, LONG))
    kind = choose.pick("reduce", "reduce", "scan_inclusive", "scan_exclusive")
    op = choose.pick("min", "max") if target.type.signed else choose.pick("add", "add", "max")
    value = values.expression(target.type, choose.pick(scope, scope, scope.only_uniform()), 1)
    return [Collective(target, team, f"{kind}_{op}", value), *digest(target)]


def _broadcast(control, scope, team):
    """Often the leader alone has the value, and its way to that value has an effect."""
    choose, local = control.choose, control.ids.local
    target = choose.variable("shared", choose.pick(UINT, INT, ULONG, FLOAT))
    only_leader = choose.chance(0.6)
    source = Variable(choose.name("some"), target.type, starts_as_zero=not only_leader)
    mine, count = LANE, LANES
    if team == "work_group":
        mine, count = cast(UINT, local.expression), choose.number(UINT, local.most + 1)
    leader = choose.pick(constant(UINT, 0), count - 1, choose.number(UINT, 5) % count)
    value = control.values.expression(target.type, choose.pick(scope, scope.only_uniform()), 1)
    setting = [Assign(source, value)]
    if only_leader:
        setting = [If(compare("==", mine, leader), (*setting, *control.block(scope.diverged())))]
    return [*setting, Broadcast(target, team, source, leader), *digest(target)]


def sub_group_branch(control, scope):
    """Each sub-group stays together, but takes its own way."""
    choose, inner = control.choose, scope.diverged()

    def body():
        return (*control.block(inner), *_among(control, inner, "sub_group"))

    vote, counter = choose.variable("vote", INT), choose.variable("i", UINT)
    voting = Collective(
        vote, "sub_group", choose.pick("any", "all"), control.values.condition(inner)
    )
    zero, otherwise = constant(UINT, 0), body() if choose.chance(0.3) else ()
    match choose.rng.randrange(4):
        case 0:
            test = choose.pick(SUB_GROUP & 1, choose.number(UINT, 1) > SUB_GROUP, SUB_GROUP > 0)
            return [If(test, body(), otherwise)]
        case 1:
            return [voting, If(vote, body(), otherwise)]
        case 2:
            return [Loop(counter, zero, counter < SUB_GROUP % 3, counter + 1, body())]
    leaving = If(vote, (Jump("break"),))
    return [Loop(counter, zero, counter < 3, counter + 1, (*body(), voting, leaving))]

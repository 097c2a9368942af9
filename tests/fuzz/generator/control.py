"""Random statements. Each method returns a list of them."""

from dataclasses import replace

from tests.fuzz.generator.scope import INDEX_TYPES, Exit, Owned, Position
from tests.fuzz.generator.values import tile_element
from tests.fuzz.language.datatypes import INT, RECORD, UINT, ULONG
from tests.fuzz.language.expressions import (
    Element,
    Logical,
    Part,
    Variable,
    binary,
    cast,
    compare,
    constant,
)
from tests.fuzz.language.statements import (
    Assign,
    Atomic,
    Barrier,
    Call,
    Case,
    If,
    Jump,
    Label,
    Loop,
    Reserve,
    Result,
    Switch,
)

PATH = Variable("path", UINT)
"""A hash of the blocks that a work-item went through, and at the end of all its variables."""

_MAX_DEPTH = 4
_LOOP_EXITS = {target: Exit((Jump(target),)) for target in ("break", "continue")}


def mix(value):
    return Assign(PATH, binary("+", binary("*", PATH, 31), value))


class Control:
    def __init__(self, values, ids, fence):
        self.values, self.ids, self.fence = values, ids, fence
        self.choose, self.rng = values.choose, values.rng
        self.budget = 0

    def section(self, scope, budget):
        """About `budget` statements, counting the nested ones."""
        self.budget = budget
        statements = []
        while self.budget > 0:
            statements += self._statement(scope)
        return statements

    def _block(self, scope):
        scope = replace(scope, depth=scope.depth + 1)
        statements = [mix(self.rng.randrange(1, 1000))] if self.choose.chance(0.5) else []
        for count in range(self.choose.pick(1, 2, 2, 3)):
            if count == 0 or self.budget > 0:
                statements += self._statement(scope)
        return tuple(statements)

    def _statement(self, scope):
        self.budget -= 1
        weights = {self._assign: 4, self._store: 2.5, self._atomic: 0.5}
        weights |= {self._private_store: 2.5 * bool(scope.privates)}
        weights |= {self._leave: 1.3 * len(scope.exits) * bool(scope.depth)}
        if scope.converged:
            weights |= {self._barrier: 2, self._assign_uniform: 2}
        if self.budget > 0 and scope.depth < _MAX_DEPTH:
            weights |= {self._if: 5, self._loop: 4, self._strided_loop: 0.7, self._switch: 1}
            weights |= {self._forward_goto: 0.7, self._tangle: 0.7, self._call: 0.8}
            if scope.converged and scope.tiles:
                weights |= {self._exchange: 3, self._tree: 0.8, self._local_atomics: 0.8}
        return self.choose.weighted(weights)(scope)

    def _set(self, place, scope):
        """Constants and uniform values, set under a divergent branch, test sync dependence."""
        members = place.type.members
        if members and not getattr(place, "needs_vload", False) and self.choose.chance(0.5):
            count = 1 if place.type is RECORD else self.choose.pick(1, 2)
            place = Part(place, tuple(self.rng.sample(range(len(members)), count)))
        source = scope.only_uniform() if self.choose.chance(0.25) else scope
        value = self.values.expression(place.type, source, self.choose.pick(0, 1, 1, 2))
        if not place.type.is_float and place.type is not RECORD and self.choose.chance(0.4):
            value = binary("^" if place.type.signed else "+", place, value)
        return Assign(place, value)

    def _assign(self, scope):
        return [self._set(self.rng.choice(scope.variables), scope)]

    def _assign_uniform(self, scope):
        return [self._set(self.rng.choice(scope.uniform_variables), scope.only_uniform())]

    def _private_store(self, scope):
        return [self._set(self.values.private_element(scope), scope)]

    def _store(self, scope):
        return self._store_in(self.rng.choice(scope.owned), scope)

    def _store_in(self, owned, scope):
        store = self._set(Element(owned.array.type, owned.array, owned.slot(scope)), scope)
        return [If(owned.guard, (store,)) if owned.guard else store]

    def _atomic(self, scope):
        if self.choose.chance(0.3):
            arrays = (self.choose.buffer(name, UINT, (0,)) for name in ("counter", "marks"))
            return [Reserve(*arrays, self.values.expression(UINT, scope, 0))]
        array = self.choose.buffer("totals", self.choose.pick(INT, UINT, UINT, ULONG))
        return [self._atomic_on(array, self.values.index(scope, self.choose.pick(1, 3, 40)), scope)]

    def _atomic_on(self, array, index, scope):
        others = ("min", "max", "and", "or", "xor") if array.type.bits == 32 else ()
        op = self.choose.pick("add", "add", "add", "sub", *others)
        return Atomic(op, array, index, self.values.expression(array.type, scope, 1))

    def _barrier(self, _scope):
        return [Barrier(self.fence)]

    def _split(self, scope):
        """The scopes of a construct's conditions and of its body: uniform or divergent."""
        if self.choose.chance(0.6 if scope.converged else 0.35):
            return scope.only_uniform(), scope
        return scope, scope.diverged()

    def _condition(self, scope):
        """Where the group is together and must stay so, the condition is uniform."""
        uniform = scope.converged or self.choose.chance(0.3)
        return self.values.condition(scope.only_uniform() if uniform else scope)

    def _if(self, scope):
        deciding, inner = self._split(scope)
        condition, body = self.values.condition(deciding), self._block(inner)
        return [If(condition, body, self._block(inner) if self.choose.chance(0.45) else ())]

    def _leave(self, scope):
        return [self._take(self.rng.choice(list(scope.exits.values())), scope)]

    def _take(self, exit_, scope):
        condition = self._condition(scope)
        if exit_.guard:
            condition = Logical("&&", exit_.guard, condition)
        last_words = self._assign(scope) if self.choose.chance(0.4) else []
        return If(condition, (*last_words, *exit_.statements))

    def _switch(self, scope):
        deciding, inner = self._split(scope)
        inner = inner.with_exits({"break": _LOOP_EXITS["break"]})
        selector = binary("%", self.values.expression(UINT, deciding, 1), self.choose.pick(3, 4, 6))
        cases = []
        for value in self.rng.sample([None, *range(5)], self.choose.pick(2, 3, 4)):
            ending = (Jump("break"),) if self.choose.chance(0.7) else ()
            cases.append(Case(value, self._block(inner) + ending))
        return [Switch(selector, tuple(cases))]

    def _loop(self, scope):
        deciding, inner = self._split(scope)
        if self.choose.chance(0.3):  # a uniform count, but each work-item may break on its own
            inner = inner.diverged()
        counter = self.choose.variable("i", self.rng.choice(INDEX_TYPES))
        most = self.choose.pick(2, 3, 4, 6)
        count = cast(counter.type, self.values.index(deciding, most + 1))
        if deciding.uniform and self.choose.chance(0.6):
            count = self.choose.number(counter.type, most)
        zero, positive = constant(counter.type, 0), compare(">", counter, 0)
        below, up = compare("<", counter, count), binary("+", counter, self.choose.pick(1, 1, 2))
        start, condition, step = self.choose.pick(
            (zero, below, up),
            (zero, below, up),
            (count, compare("<", counter, most), up),
            (count, positive, binary("-", counter, 1)),
            (count, positive, binary(">>", counter, 1)),
        )
        tests_first = step is not up or self.choose.chance(0.75)
        inner = self._inside_loop(inner, Position(counter, most, deciding.uniform))
        body = self._block(inner)
        self.values.finished_counters.append(counter)
        return [Loop(counter, start, condition, step, body, tests_first)]

    def _inside_loop(self, scope, counter):
        return replace(scope, positions=(*scope.positions, counter)).with_exits(_LOOP_EXITS)

    def _strided_loop(self, scope):
        """A grid-stride loop, in which the counter names an element of the work-item's own."""
        me, items = self.ids.me, self.choose.geometry.items
        counter = self.choose.variable("i", self.rng.choice(INDEX_TYPES))
        end = me.most - items + 1 + self.rng.randint(1, 4 * items)
        owned = Owned(self.choose.buffer("out", self.choose.stored_type()), lambda _: counter)
        inner = self._inside_loop(scope.diverged(), Position(counter, end))
        inner = replace(inner, owned=(*inner.owned, owned))
        body = self._block(inner) if self.choose.chance(0.6) else ()
        body += tuple(self._store_in(owned, inner))
        condition = compare("<", counter, self.choose.number(counter.type, end))
        step = binary("+", counter, self.ids.count("global_size"))
        self.values.finished_counters.append(counter)
        return [Loop(counter, cast(counter.type, me.expression), condition, step, body)]

    def _forward_goto(self, scope):
        label = self.choose.name("skip")
        exit_ = Exit((Jump(label),))
        inner = self._split(scope)[1].with_exits({label: exit_})
        return [*self._block(inner), self._take(exit_, inner), *self._block(inner), Label(label)]

    def _tangle(self, scope):
        """A cycle that can be entered at any of its blocks: irreducible control flow."""
        inner = self._split(scope)[1]
        laps = self.choose.variable("laps", INT)
        labels = [self.choose.name("knot") for _ in range(self.choose.pick(2, 2, 3))]
        lap, unfinished = Assign(laps, binary("+", laps, 1)), compare("<", laps, 3)
        exits = {label: Exit((lap, Jump(label)), unfinished) for label in labels}
        statements = [Assign(laps, constant(INT, 0))]
        statements += [self._take(Exit((Jump(label),)), inner) for label in labels[1:]]
        for label in labels:
            statements += [Label(label), *self._block(inner.with_exits(exits))]
        self.values.finished_counters.append(laps)
        return [*statements, self._take(exits[labels[0]], inner)]

    def _call(self, scope):
        target, changed = self.rng.choices(scope.variables, k=2)
        early, late = (self.values.expression(target.type, scope, 1) for _ in range(2))
        inner = replace(self._split(scope)[1], exits={"result": Exit((Result(early),))})
        attribute = self.choose.pick("", "static ", "__attribute__((noinline)) ")
        call = Call(target, self._block(inner), late, (PATH.name, changed.name), attribute)
        return [call, *self._assign(scope), call] if self.choose.chance(0.25) else [call]

    def _between_barriers(self, statements):
        return [Barrier(self.fence), *statements, Barrier(self.fence)]

    def _borrow_tile(self, scope, tiles):
        """One of the tiles, and a scope in which no expression reads it."""
        tile = self.rng.choice(tiles)
        others = tuple(other for other in scope.tiles if other is not tile)
        return tile, replace(scope.diverged(), tiles=others)

    def _exchange(self, scope):
        """Each work-item writes its part of a tile; after the barrier, it reads the others'."""
        tile, inner = self._borrow_tile(scope, scope.tiles)
        local = self.ids.local.expression
        index = self.choose.pick(local, binary("-", constant(local.type, tile.length - 1), local))
        guard = compare("<", local, tile.length) if tile.length <= self.ids.local.most else None
        if guard and tile.length == 1:
            index = constant(INT, 0)
            guard = compare("==", local, self.choose.pick(0, 0, self.ids.local.most))
        owned = Owned(tile.array, lambda _: tile_element(tile, index).index, guard)
        writes = self._store_in(owned, inner)
        if self.choose.chance(0.4):
            writes += self._block(replace(inner, owned=(owned,)))
        read = tile_element(tile, self.values.index(scope, tile.length))
        return [*self._between_barriers(writes), mix(self.values.convert(UINT, read))]

    def _local_atomics(self, scope):
        tiles = [t for t in scope.tiles if t.array.type in (INT, UINT) and not t.base]
        if not tiles:
            return self._exchange(scope)
        tile, inner = self._borrow_tile(scope, tiles)
        update = self._atomic_on(tile.array, self.values.index(inner, tile.length), inner)
        if self.choose.chance(0.5):
            update = If(self.values.condition(inner), (update,))
        read = tile_element(tile, self.values.index(scope, tile.length))
        return [*self._between_barriers([update]), mix(read)]

    def _tree(self, scope):
        """A reduction that halves the number of active work-items at each barrier."""
        tile, local = self.rng.choice(scope.tiles), self.ids.local.expression
        if tile.array.type is RECORD or tile.array.type.is_float:
            return self._exchange(scope)
        half = self.choose.variable("half_", local.type)
        mine, partner = tile_element(tile, local), tile_element(tile, binary("+", local, half))
        op = self.choose.pick("max", "^", "^" if mine.type.signed else "+")
        active = self.choose.pick(compare("<", local, half), compare(">", half, local))
        step = If(active, (Assign(mine, binary(op, mine, partner)),))
        start = self.choose.number(half.type, tile.length // 2)
        body = (step, Barrier(self.fence))
        loop = Loop(half, start, compare(">", half, 0), binary(">>", half, 1), body)
        total = self.values.convert(UINT, tile_element(tile, constant(INT, 0)))
        return [Barrier(self.fence), loop, mix(total)]

"""Random statements. Each method or function for one kind returns a list of them."""

from dataclasses import replace

from tests.fuzz.generator import effects, helpers, sharing
from tests.fuzz.generator.digests import mix
from tests.fuzz.generator.scope import INDEX_TYPES, Exit, Owned, Position
from tests.fuzz.language.datatypes import INT, RECORD, UINT
from tests.fuzz.language.expressions import Element, Logical, Part, binary, cast, compare, constant
from tests.fuzz.language.statements import Assign, Case, If, Jump, Label, Loop, Switch

_MAX_DEPTH = 4
_LOOP_EXITS = {target: Exit((Jump(target),)) for target in ("break", "continue")}


class Control:
    def __init__(self, values, ids):
        self.values, self.ids = values, ids
        self.fence = "CLK_LOCAL_MEM_FENCE"
        self.has_collectives = False
        self.choose, self.rng = values.choose, values.rng
        self.budget = 0

    def section(self, scope, budget):
        """About `budget` statements, counting the nested ones."""
        self.budget = budget
        statements = []
        while self.budget > 0:
            statements += self._statement(scope)
        return statements

    def block(self, scope):
        scope = replace(scope, depth=scope.depth + 1)
        statements = [mix(self.rng.randrange(1, 1000))] if self.choose.chance(0.5) else []
        for count in range(self.choose.pick(1, 2, 2, 3)):
            if count == 0 or self.budget > 0:
                statements += self._statement(scope)
        return tuple(statements)

    def _statement(self, scope):
        self.budget -= 1
        weights = {Control._assign: 4, Control._store: 2.5, effects.atomic: 0.5, effects.flag: 0.5}
        weights |= {Control._private_store: 2.5 * bool(scope.privates)}
        weights |= {Control._leave: 1.3 * len(scope.exits) * bool(scope.depth)}
        if scope.converged:
            weights |= {
                sharing.barrier: 2,
                Control._assign_uniform: 2 * bool(scope.uniform_variables),
            }
            weights |= {sharing.collective: self.has_collectives * 5}
        if self.budget > 0 and scope.depth < _MAX_DEPTH:
            weights |= {Control._if: 5, Control._loop: 4, Control._strided_loop: 0.7}
            weights |= {Control._switch: 1, Control._forward_goto: 0.7, Control._tangle: 0.7}
            weights |= {helpers.call: 1, effects.set_by_some: 1}
            if scope.converged:
                weights |= {sharing.sub_group_branch: self.has_collectives * 3}
            if scope.converged and scope.tiles:
                weights |= {sharing.exchange: 3, sharing.tree: 0.8, sharing.local_atomics: 0.8}
        return self.choose.weighted(weights)(self, scope)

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
        return self.store_in(self.rng.choice(scope.owned), scope)

    def store_in(self, owned, scope):
        store = self._set(Element(owned.array.type, owned.array, owned.slot(scope)), scope)
        return [If(owned.guard, (store,)) if owned.guard else store]

    def split(self, scope):
        """The scopes of a construct's conditions and of its body: uniform or divergent."""
        if self.choose.chance(0.6 if scope.converged else 0.35):
            return scope.only_uniform(), scope
        return scope, scope.diverged()

    def _condition(self, scope):
        """Where the group is together and must stay so, the condition is uniform."""
        uniform = scope.converged or self.choose.chance(0.3)
        return self.values.condition(scope.only_uniform() if uniform else scope)

    def _if(self, scope):
        deciding, inner = self.split(scope)
        condition, body = self.values.condition(deciding), self.block(inner)
        return [If(condition, body, self.block(inner) if self.choose.chance(0.45) else ())]

    def _leave(self, scope):
        return [self._take(self.rng.choice(list(scope.exits.values())), scope)]

    def _take(self, exit_, scope):
        condition = self._condition(scope)
        if exit_.guard:
            condition = Logical("&&", exit_.guard, condition)
        last_words = self._assign(scope) if self.choose.chance(0.4) else []
        return If(condition, (*last_words, *exit_.statements))

    def _switch(self, scope):
        deciding, inner = self.split(scope)
        inner = inner.with_exits({"break": _LOOP_EXITS["break"]})
        span, count = self.choose.pick((3, 2), (4, 3), (6, 4), (6, 3), (24, 18))
        selector = self.values.expression(UINT, deciding, 1) % span
        cases = []
        for number, value in enumerate(self.rng.sample([None, *range(span + 1)], count)):
            body = self.block(inner) if number < 4 else (mix(number),) * self.choose.chance(0.8)
            cases.append(Case(value, body + (Jump("break"),) * self.choose.chance(0.7)))
        return [Switch(selector, tuple(cases))]

    def _loop(self, scope):
        deciding, inner = self.split(scope)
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
        body = self.block(inner)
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
        body = self.block(inner) if self.choose.chance(0.6) else ()
        body += tuple(self.store_in(owned, inner))
        condition = compare("<", counter, self.choose.number(counter.type, end))
        step = binary("+", counter, self.ids.count("global_size"))
        self.values.finished_counters.append(counter)
        return [Loop(counter, cast(counter.type, me.expression), condition, step, body)]

    def _forward_goto(self, scope):
        label = self.choose.name("skip")
        exit_ = Exit((Jump(label),))
        inner = self.split(scope)[1].with_exits({label: exit_})
        return [*self.block(inner), self._take(exit_, inner), *self.block(inner), Label(label)]

    def _tangle(self, scope):
        """A cycle that can be entered at any of its blocks: irreducible control flow."""
        inner = self.split(scope)[1]
        laps = self.choose.variable("laps", INT)
        labels = [self.choose.name("knot") for _ in range(self.choose.pick(2, 2, 3))]
        lap, unfinished = Assign(laps, binary("+", laps, 1)), compare("<", laps, 3)
        exits = {label: Exit((lap, Jump(label)), unfinished) for label in labels}
        statements = [Assign(laps, constant(INT, 0))]
        statements += [self._take(Exit((Jump(label),)), inner) for label in labels[1:]]
        for label in labels:
            statements += [Label(label), *self.block(inner.with_exits(exits))]
        self.values.finished_counters.append(laps)
        return [*statements, self._take(exits[labels[0]], inner)]

"""What every kind of kernel starts from, and the pieces that several kinds share."""

from dataclasses import replace

from tests.fuzz.generator.control import Control
from tests.fuzz.generator.digests import PATH, digest
from tests.fuzz.generator.ids import Ids
from tests.fuzz.generator.scope import Chooser, Position, Scope
from tests.fuzz.generator.values import Values
from tests.fuzz.language.datatypes import DOUBLE, FLOAT, UCHAR, UINT, ULONG, USHORT, vector
from tests.fuzz.language.expressions import (
    Across,
    Argument,
    Literal,
    Part,
    Unary,
    at,
    cast,
    compare,
    constant,
    joined,
)
from tests.fuzz.language.kernel import Kernel
from tests.fuzz.language.statements import Assign, If, Jump, Loop

_DATA_TYPES = (
    *(UINT, UINT, UINT, UINT, FLOAT, FLOAT, FLOAT, UCHAR, USHORT, ULONG, DOUBLE),
    *(vector(FLOAT, 4), vector(FLOAT, 2), vector(UCHAR, 4), vector(UINT, 2), vector(DOUBLE, 4)),
)


def first_of(value):
    """A vector's first element, or the scalar itself."""
    return Part(value, (0,)) if value.type.members else value


class Frame:
    """A kernel in the making. `type` is that of its data, in which no arithmetic overflows."""

    def __init__(self, rng, geometry, uses_groups=False):
        self.rng, self.geometry = rng, geometry
        self.choose = choose = Chooser(rng, geometry)
        self.chance, self.pick = choose.chance, choose.pick
        self.values, self.ids = Values(choose), Ids(choose, uses_groups)
        self.control = Control(self.values, self.ids)
        self.scope = Scope(tuple(self.ids.positions))
        self.me = self.ids.me.expression
        self.type = rng.choice(_DATA_TYPES)
        self._hides_bounds = self.chance(0.6)

    def kernel(self, body):
        is_fixed = self.geometry.local_size is not None and self.chance(0.1)
        return Kernel(self.geometry, (*self.ids.statements, *body), is_fixed, self.choose.version)

    def number(self, value):
        return self.choose.number(self.ids.type, value)

    def bound(self, value):
        """Where a loop ends. If a variant knew that, LLVM would unroll most loops away."""
        if self._hides_bounds and self.chance(0.85):
            return cast(self.ids.type, Argument(self.choose.name("n"), FLOAT, float(value)))
        return self.number(value)

    def index(self, prefix):
        return self.choose.variable(prefix, self.ids.type)

    def variable(self, prefix):
        return self.choose.variable(prefix, self.type)

    def buffer(self, prefix, type_=None, read_only=False):
        """Its values differ from their neighbours, so that a wrong address shows."""
        type_ = type_ or self.type

        def value(scalar):
            return scalar.convert(
                self.rng.gauss(0, 9) if scalar.is_float else self.rng.getrandbits(64)
            )

        contents = tuple(tuple(map(value, type_.members)) or value(type_) for _ in range(61))
        return self.choose.buffer(prefix, type_, contents, read_only)

    def input(self, type_=None):
        return self.buffer("in", type_, read_only=True)

    def as_data(self, number):
        scalar = cast(self.type.element, number)
        return Literal(self.type, (scalar,)) if self.type.members else scalar

    def fold(self, total, value):
        """A sum in which the order of the terms shows."""
        return total * (0.5 if total.type.is_float else 3) + value

    def accumulate(self, place, value):
        return Assign(place, self.fold(place, value) if self.chance(0.6) else place + value)

    def count(self, end, body_for, start=0):
        """Statements that run `body_for(k)` for each k from `start` up to `end`, in some order."""
        type_ = self.ids.type
        if isinstance(end, int) and 0 < end - start <= 4 and self.chance(0.3):
            return [line for k in range(start, end) for line in body_for(constant(type_, k))]
        k, end = self.index("k"), self.bound(end) if isinstance(end, int) else cast(type_, end)
        first = constant(type_, start)
        if self.chance(0.15):
            return [Loop(k, end, k > first, k - 1, tuple(body_for(k - 1)))]
        going = self.pick(k < end, k < end, k < end, compare("!=", k, end))
        return [Loop(k, first, going, k + 1, tuple(body_for(k)))]

    def within(self, counter, most, uniform=False, scope=None):
        scope = scope or self.scope
        return replace(scope, positions=(*scope.positions, Position(counter, most, uniform)))

    def condition(self, scope=None):
        return (
            self.ids.test() if self.chance(0.5) else self.values.condition(scope or self.scope, 0)
        )

    def sometimes(self, statements, probability=0.25, scope=None):
        """The statements, now and then under a condition."""
        if self.chance(probability):
            return [If(self.condition(scope), tuple(statements))]
        return list(statements)

    def within_bounds(self, body):
        """The usual test for a range that was rounded up, as an `if` or as an early return."""
        limits = [
            (c.expression, self.number(max(1, c.most + 1 - self.pick(0, 1, 3, 11))))
            for c in self.ids.coordinates
        ]
        if len(limits) > 1 and self.chance(0.35):
            type_ = vector(self.ids.type, len(limits))
            ids, ends = (Literal(type_, each) for each in zip(*limits, strict=True))
            inside = self.pick(ids < ends, (ids < ends) & (ids > 0), (ids < ends) | (ids < 2))
            outside = self.pick(ids >= ends, (ids >= ends) | (ids < 1), Unary("~", inside))
            if self.chance(0.5):
                return [If(Across(self.pick("all", "all", "any"), inside), tuple(body))]
            return [If(Across(self.pick("any", "any", "all"), outside), (Jump("return"),)), *body]
        if self.chance(0.5):
            return [If(joined("&&", [id_ < limit for id_, limit in limits]), tuple(body))]
        return [If(joined("||", [id_ >= limit for id_, limit in limits]), (Jump("return"),)), *body]

    def store_path(self):
        return Assign(at(self.choose.buffer("result", UINT), self.me), PATH)

    def summary(self, *variables):
        """Statements that store a hash of the variables, and of the counters of finished loops."""
        values = (*variables, *self.values.finished_counters)
        return [*(line for value in values for line in digest(value)), self.store_path()]

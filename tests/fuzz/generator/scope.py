"""What the generator may use at one point of a kernel, and its source of names and numbers."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tests.fuzz.language.datatypes import (
    DOUBLE,
    FLOAT,
    INT,
    INTEGERS,
    LONG,
    RECORD,
    UINT,
    ULONG,
    vector,
)
from tests.fuzz.language.expressions import Argument, Expression, Variable, constant
from tests.fuzz.language.machine import Array
from tests.fuzz.language.statements import Statement

INDEX_TYPES = (INT, INT, UINT, UINT, ULONG, LONG)
_PATTERN_LENGTH = 127
"""A prime, so that a wrong stride finds other values."""


@dataclass(frozen=True)
class Position:
    """An integer expression known to lie from 0 to `most`."""

    expression: Expression
    most: int
    uniform: bool = False


@dataclass(frozen=True)
class Owned:
    """An array in which each work-item has elements of its own."""

    array: Array
    slot: Callable[["Scope"], Expression]
    guard: Expression | None = None
    """Where this is false, the work-item has no element."""


@dataclass(frozen=True)
class Tile:
    """An array that a group shares. It changes only between two barriers."""

    array: Array
    length: int
    base: Expression | None = None
    """Where the group's part of a global buffer starts."""


@dataclass(frozen=True)
class Exit:
    statements: tuple[Statement, ...]
    guard: Expression | None = None


@dataclass(frozen=True)
class Scope:
    positions: tuple[Position, ...]
    variables: tuple[Variable, ...] = ()
    uniform_variables: tuple[Variable, ...] = ()
    privates: tuple[Array, ...] = ()
    owned: tuple[Owned, ...] = ()
    tiles: tuple[Tile, ...] = ()
    exits: dict[str, Exit] = field(default_factory=dict)
    converged: bool = False
    """The whole group is here together, so it may meet a barrier or set a uniform variable."""
    uniform: bool = False
    """Expressions must have one value for the whole group."""
    depth: int = 0

    def diverged(self):
        """For code that only some work-items run. They must not jump past the others' barriers."""
        return replace(self, converged=False, exits={}) if self.converged else self

    def only_uniform(self):
        return replace(self, uniform=True)

    def with_exits(self, exits):
        return replace(self, exits=self.exits | exits)


class Chooser:
    """The random choices of one kernel. Each kernel favours a few types and constructs."""

    def __init__(self, rng, geometry):
        self.rng, self.geometry = rng, geometry
        self._serial = itertools.count()
        self._moods = {}
        self.index_type = rng.choice(INDEX_TYPES)
        self.scalars = [INT, UINT, *rng.sample((*INTEGERS, FLOAT, FLOAT, DOUBLE), 2)]
        self.types = list(self.scalars)
        if self.chance(0.35):
            self.types += [vector(rng.choice(self.scalars), rng.choice((2, 3, 4, 4, 8)))] * 2
        if self.chance(0.2):
            self.types += [RECORD] * 2

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *options):
        return self.rng.choice(options)

    def weighted(self, weights):
        """One of the methods in a dict of weights, each scaled by this kernel's mood for it."""
        for method in weights:
            if method.__name__ not in self._moods:
                self._moods[method.__name__] = self.pick(0.1, 1, 1, 2)
        scaled = [weight * self._moods[method.__name__] for method, weight in weights.items()]
        return self.rng.choices(list(weights), scaled)[0]

    def name(self, prefix):
        return f"{prefix}{next(self._serial)}"

    def variable(self, prefix, type_):
        return Variable(self.name(prefix), type_)

    def number(self, type_, value):
        """A constant, or an argument whose value the compiler cannot know."""
        if self.chance(0.6):
            return constant(type_, value)
        return Argument(self.name("n"), type_, type_.convert(value))

    def value(self, type_):
        if type_.members:
            return tuple(map(self.value, type_.members))
        if type_.is_float:
            return self.rng.randint(-40, 40) / 4
        edge = self.pick(0, -1, type_.lowest, type_.highest)
        return type_.convert(self.pick(edge, self.rng.randint(-3, 9), self.rng.getrandbits(64)))

    def buffer(self, prefix, type_, contents=None, read_only=False):
        """Runs of equal values make masks that are full or empty."""
        if contents is None:
            run = self.pick(1, 1, 1, 5, 40)
            values = [self.value(type_) for _ in range(_PATTERN_LENGTH // run + 1)]
            contents = tuple(values[index // run] for index in range(_PATTERN_LENGTH))
        return Array(self.name(prefix), "global", type_, None, contents, read_only, True)

    def stored_type(self):
        """Vectors of three have padding, which a store may change."""
        return self.rng.choice([type_ for type_ in self.types if len(type_.members) != 3])

"""What the generator may use at one point of a kernel, and its source of names and numbers."""

import itertools
import math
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
from tests.fuzz.language.expressions import Argument, Expression, Part, Variable, at, constant
from tests.fuzz.language.machine import Array
from tests.fuzz.language.statements import Statement

INDEX_TYPES = (INT, INT, UINT, UINT, ULONG, LONG)
_PATTERN_LENGTH = 127
"""A prime, so that a wrong stride finds other values."""
_SPECIAL_FLOATS = (
    *(0.0, -0.0, math.inf, -math.inf, math.nan, 1e-40, 3e38, -1e30),
    *(-0.5, -1.0, 255.5, 256.0, 65536.0, 2.0**31, -(2.0**31) - 256, 2.0**32, 2.0**63, 2.0**64),
)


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
        self.has_overflow = self.chance(0.15)
        self.special_floats = self.pick(0, 0, 0.1)
        """The share of floats that are infinite, tiny, or at the end of an integer type."""
        self.version = self.pick("1.2", "1.2", "3.0") if geometry.has_uniform_groups else "3.0"
        self._number_kinds = self.pick((9, 1, 0, 0), (6, 4, 0, 0), (2, 8, 0, 0), (3, 2, 4, 1))
        self._restricts = self.chance(0.2)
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
        """One of the functions in a dict of weights, each scaled by this kernel's mood for it."""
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
        """A constant, an argument that a variant may fix, or a value that no variant knows."""
        value, name = type_.convert(value), self.name("n")
        match self.rng.choices(("constant", "argument", "vector", "memory"), self._number_kinds):
            case ["argument"]:
                return Argument(name, type_, value)
            case ["vector"] if type_ in RECORD.members and self.chance(0.6):
                field = RECORD.members.index(type_)
                fields = tuple(value * (n == field) for n in range(len(RECORD.members)))
                return Part(Argument(name, RECORD, fields), (field,))
            case ["vector"]:
                return Part(Argument(name, vector(type_, 2), (0, value)), (1,))
            case ["memory"]:
                return at(self.buffer("n", type_, (value,), read_only=True), 0)
        return constant(type_, value)

    def value(self, type_):
        if type_.members:
            return tuple(map(self.value, type_.members))
        if type_.is_float:
            if self.chance(self.special_floats):
                return type_.convert(self.pick(*_SPECIAL_FLOATS))
            return type_.convert(self.pick(self.rng.randint(-40, 40) / 4, self.rng.gauss(0, 9)))
        edge = self.pick(0, -1, type_.lowest, type_.highest)
        return type_.convert(self.pick(edge, self.rng.randint(-3, 9), self.rng.getrandbits(64)))

    def buffer(self, prefix, type_, contents=None, read_only=False):
        """Runs of equal values make masks that are full or empty."""
        if contents is None:
            run = self.pick(1, 1, 1, 5, 40)
            values = [self.value(type_) for _ in range(_PATTERN_LENGTH // run + 1)]
            contents = tuple(values[index // run] for index in range(_PATTERN_LENGTH))
        is_restrict = self._restricts and self.chance(0.7)
        name = self.name(prefix)
        return Array(name, "global", type_, None, contents, read_only, True, is_restrict)

    def twins(self, array):
        """Two arguments for the array's one buffer."""
        first = replace(array, is_restrict=False)
        return first, replace(first, name=self.name("twin"), same_as=first)

    def stored_type(self):
        """Vectors of three have padding, which a store may change."""
        return self.rng.choice([type_ for type_ in self.types if len(type_.members) != 3])

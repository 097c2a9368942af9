"""A kernel's first lines, which name its ids, and the ways to own elements of a buffer."""

import functools
import math

from tests.fuzz.generator.scope import Owned, Position
from tests.fuzz.language.expressions import Id, Variable, binary, cast, compare, constant
from tests.fuzz.language.statements import Assign

_SMALL_OFFSET = 100
"""Up to here, ids index buffers as they are. A larger offset is first taken off."""


class Ids:
    def __init__(self, choose, uses_groups):
        self.choose, self.geometry, self.type = choose, choose.geometry, choose.index_type
        self.axes = range(len(self.geometry.global_size))
        self.statements = []
        self.local = self.group = None
        self.coordinates = [self._coordinate(axis, uses_groups) for axis in self.axes]
        self.me = self._linear("me", self.coordinates, "global_size")
        self.positions = [self._uniform_position() for _ in range(2)] + self.coordinates
        self.local_ids = self.group_ids = []
        if uses_groups:
            self.local_ids = self._named("l", "local_id", self.geometry.group_size)
            self.group_ids = self._named("g", "group_id", self.geometry.groups, uniform=True)
            self.local = self._linear("lid", self.local_ids, "local_size")
            self.group = self._linear("group", self.group_ids, "num_groups")
            self.positions += [*self.group_ids, self.group, *self.local_ids, self.local]
        self.positions.append(self.me)

    def _define(self, name, value, most, uniform=False):
        variable = Variable(name, self.type)
        self.statements.append(Assign(variable, cast(self.type, value)))
        return Position(variable, most, uniform)

    def _uniform_position(self):
        value = self.choose.rng.randint(0, 9)
        return Position(self.choose.number(self.type, value), value, uniform=True)

    def _named(self, prefix, query, sizes, uniform=False):
        return [
            self._define(prefix + "xyz"[axis], Id(query, axis), sizes[axis] - 1, uniform)
            for axis in self.axes
        ]

    def _coordinate(self, axis, uses_groups):
        offset, most = self.geometry.offset[axis], self.geometry.global_size[axis] - 1
        value = Id("global_id", axis)
        if uses_groups and self.choose.chance(0.25):
            first = binary("*", cast(self.type, Id("group_id", axis)), Id("local_size", axis))
            value = binary("+", first, Id("local_id", axis))
        elif offset > _SMALL_OFFSET:
            value = binary("-", value, Id("global_offset", axis))
        else:
            most += offset
        return self._define("xyz"[axis], value, most)

    def _sizes(self, query):
        return {
            "global_size": self.geometry.global_size,
            "local_size": self.geometry.group_size,
            "num_groups": self.geometry.groups,
        }[query]

    def _size(self, query, axis):
        if self.choose.chance(0.5):
            return cast(self.type, Id(query, axis))
        return self.choose.number(self.type, self._sizes(query)[axis])

    def count(self, query):
        """The product of a size over all the dimensions."""
        sizes = (self._size(query, axis) for axis in self.axes)
        return functools.reduce(lambda product, size: binary("*", product, size), sizes)

    def _linear(self, name, coordinates, query):
        """Numbers the points of a box without gaps, usually with dimension 0 adjacent."""
        order = list(reversed(self.axes))
        if self.choose.chance(0.25):
            self.choose.rng.shuffle(order)
        value, most = coordinates[order[0]].expression, coordinates[order[0]].most
        for axis in order[1:]:
            row = binary("*", value, self._size(query, axis))
            value = binary("+", row, coordinates[axis].expression)
            most = most * self._sizes(query)[axis] + coordinates[axis].most
        return self._define(name, value, most, coordinates[0].uniform)

    def test(self):
        """A comparison of an id with a number, of the kind that guards are made of."""
        choose = self.choose
        ids = [*self.coordinates, self.me, *self.group_ids, *self.local_ids * 2]
        position = choose.rng.choice(ids + [self.local] * 3 * bool(self.local))
        limit = choose.pick(0, 1, position.most, *[choose.rng.randint(0, position.most + 1)] * 3)
        if limit > 8 and choose.chance(0.6):  # No vector has work-items on both sides.
            limit = min(position.most // 16 * 16 or 8, -(-limit // 16) * 16)
        op = choose.pick("<", "<", "<", "==", "==", "<=", ">=", ">", "!=")
        if choose.chance(0.1):
            return compare(op, position.expression, choose.rng.choice(ids).expression)
        sides = [position.expression, choose.number(self.type, limit)]
        return compare(op, *sides[:: choose.pick(1, 1, 1, -1)])

    def owned_buffer(self, values):
        """A new buffer, with a rule that gives different work-items different elements."""
        choose, me, items = self.choose, self.me.expression, self.geometry.items
        array = choose.buffer("out", choose.stored_type())
        small = choose.pick(1, 2, 2, 3, 4, 5, 9)
        step, guard = choose.number(self.type, small), None
        match choose.rng.randrange(10):
            case 0 | 1:
                row = binary("*", me, step)
                return Owned(array, lambda scope: binary("+", row, values.index(scope, small)))
            case 2:
                size = self.count("global_size")
                return Owned(
                    array, lambda scope: binary("+", me, binary("*", size, values.index(scope, 4)))
                )
            case 3:
                index = binary("-", choose.number(self.type, self.me.most), me)
            case 4:
                index = binary("^", me, step)
            case 5:
                index, guard = binary("-", me, step), compare(">=", me, step)
            case 6:
                factor = next(prime for prime in (7, 11, 13) if math.gcd(prime, items) == 1)
                index = binary("%", binary("*", me, factor), choose.number(self.type, items))
            case 7:
                chosen = choose.number(self.type, self.me.most - choose.rng.randrange(items))
                index, guard = constant(self.type, 0), compare("==", me, chosen)
            case _:
                index = me
        return Owned(array, lambda _: index, guard)

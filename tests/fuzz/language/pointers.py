"""Pointers that variables hold, and that `Select` and `Compare` accept."""

import functools
from dataclasses import dataclass

from tests.fuzz.language.datatypes import ULONG, Type, Undefined
from tests.fuzz.language.expressions import Expression, node
from tests.fuzz.language.machine import Array


class PointerType(Type):
    """With no `space`, it is generic, which needs OpenCL C 3.0."""

    def __init__(self, space, pointee):
        super().__init__(f"{space} {pointee} *".lstrip(), ULONG.codes)
        self.pointee = pointee
        self.zero = None


pointer_to = functools.cache(PointerType)


@functools.total_ordering
@dataclass(frozen=True)
class _Place:
    array: Array
    index: int

    def __lt__(self, other):
        if other is None or self.array is not other.array:
            raise Undefined("pointers into different arrays")
        return self.index < other.index


def _moved(place, count):
    if place is None:
        raise Undefined("a null pointer")
    return _Place(place.array, place.index + count)


@node
class Address(Expression):
    type: PointerType
    array: Array
    index: Expression

    def __str__(self):
        return f"(({self.type})({self.array.name} + {self.index}))"

    def evaluate(self, item):
        return _Place(self.array, self.index.evaluate(item))


@node
class Advance(Expression):
    pointer: Expression
    count: Expression

    @property
    def type(self):
        return self.pointer.type

    def __str__(self):
        return f"({self.pointer} + {self.count})"

    def evaluate(self, item):
        return _moved(self.pointer.evaluate(item), self.count.evaluate(item))


@node
class Pointee(Expression):
    pointer: Expression
    index: Expression

    @property
    def type(self):
        return self.pointer.type.pointee

    def __str__(self):
        return f"{self.pointer}[{self.index}]"

    def evaluate(self, item):
        place = _moved(self.pointer.evaluate(item), self.index.evaluate(item))
        return item.memory[place.array].read(item, self.type, place.index)

    def store(self, item, value):
        place = _moved(self.pointer.evaluate(item), self.index.evaluate(item))
        item.memory[place.array].write(item, self.type, place.index, value)

"""Expressions. None has a side effect, so the order of evaluation never matters."""

import functools
import math
import operator
from dataclasses import dataclass, fields

from tests.fuzz.language.datatypes import (
    BINARY,
    INT,
    LONG,
    RECORD,
    RECORD_FIELDS,
    UINT,
    ULONG,
    UNARY,
    Type,
    Undefined,
    integer,
    vector,
    with_element,
)
from tests.fuzz.language.machine import Array

node = dataclass(frozen=True)

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Node:
    @functools.cached_property
    def nodes(self):
        """This node and all below it, parents first."""
        found = [self]
        for field in fields(self):
            for child in _parts(getattr(self, field.name)):
                if isinstance(child, Node):
                    found += child.nodes
        return found


def _operator(symbol):
    return lambda left, right: binary(symbol, left, right)


def _ordering(symbol):
    return lambda left, right: compare(symbol, left, right)


class Expression(Node):
    """Has a `type`, an `evaluate(item)`, and a `str` that is safe as an operand.

    Python's operators build trees, with `//` for C's `/`. Only `==` and `!=` compare the trees.
    """

    __add__, __sub__, __mul__, __floordiv__, __mod__ = map(_operator, "+-*/%")
    __and__, __or__, __xor__, __lshift__, __rshift__ = map(_operator, ("&", "|", "^", "<<", ">>"))
    __lt__, __le__, __gt__, __ge__ = map(_ordering, ("<", "<=", ">", ">="))


def _typed(type_, text):
    """Undo the promotion of a narrow scalar to int."""
    return f"(({type_})({text}))" if type_.bits < 32 and not type_.members else f"({text})"


@node
class Constant(Expression):
    type: Type
    value: int | float

    def __str__(self):
        if self.type.is_float and math.isfinite(self.value):
            return f"({self.value}{'f' * (self.type.bits == 32)})"
        suffix = {INT: "", UINT: "u", LONG: "l", ULONG: "ul"}.get(self.type)
        if suffix is None:
            return f"(({self.type}){str(self.value).upper().replace('INF', 'INFINITY')})"
        if self.value < 0:
            # The lowest value has no literal: its magnitude is out of range.
            lowest = self.value == self.type.lowest
            return f"({self.value + 1}{suffix} - 1)" if lowest else f"({self.value}{suffix})"
        return f"{self.value}{suffix}"

    def evaluate(self, item):
        return self.value


@node
class Argument(Expression):
    """A kernel argument that is passed by value."""

    name: str
    type: Type
    value: int | float | tuple

    def __str__(self):
        return self.name

    def evaluate(self, item):
        return self.value


@node
class Variable(Expression):
    """Declared at the top of the kernel."""

    name: str
    type: Type
    starts_as_zero: bool = True

    def __str__(self):
        return self.name

    def evaluate(self, item):
        value = item.variables.get(self.name)
        if value is None and not self.starts_as_zero:
            raise Undefined("read before any write")
        return self.type.zero if value is None else value

    def store(self, item, value):
        item.variables[self.name] = value


@node
class Id(Expression):
    query: str
    dimension: int
    type = ULONG

    def __str__(self):
        return f"get_{self.query}({self.dimension})"

    def evaluate(self, item):
        return item.ids[self.query][self.dimension]


@node
class Element(Expression):
    """`array[index]` as the array's type, as a narrower integer, or through vloadn and vstoren."""

    type: Type
    array: Array
    index: Expression

    @property
    def needs_vload(self):
        return self.type is not self.array.type and bool(self.type.members)

    def __str__(self):
        array = self.array
        if self.needs_vload:
            return f"vload{len(self.type.members)}({self.index}, {array.name})"
        if self.type is array.type:
            return f"{array.name}[{self.index}]"
        return f"(({array.space} any_{self.type} *){array.name})[{self.index}]"

    def evaluate(self, item):
        return item.memory[self.array].read(item, self.type, self.index.evaluate(item))

    def store(self, item, value):
        item.memory[self.array].write(item, self.type, self.index.evaluate(item), value)


@node
class Part(Expression):
    """A field of a struct, or a swizzle of a vector."""

    whole: Expression
    indices: tuple[int, ...]

    @property
    def type(self):
        return vector(self.whole.type.members[self.indices[0]], len(self.indices))

    def __str__(self):
        if self.whole.type is RECORD:
            return f"{self.whole}.{RECORD_FIELDS[self.indices[0]]}"
        return f"{self.whole}.s{''.join(f'{index:x}' for index in self.indices)}"

    def evaluate(self, item):
        whole = self.whole.evaluate(item)
        picked = tuple(whole[index] for index in self.indices)
        return picked if len(picked) > 1 else picked[0]

    def store(self, item, value):
        whole = list(self.whole.evaluate(item))
        for index, part in zip(self.indices, _parts(value), strict=True):
            whole[index] = part
        self.whole.store(item, tuple(whole))


def _parts(value):
    return value if isinstance(value, tuple) else (value,)


@node
class Literal(Expression):
    """A struct, or a vector of scalars and shorter vectors. One scalar fills a whole vector."""

    type: Type
    parts: tuple[Expression, ...]

    def __str__(self):
        parts = ", ".join(map(str, self.parts))
        return f"((Record){{{parts}}})" if self.type is RECORD else f"(({self.type})({parts}))"

    def evaluate(self, item):
        values = tuple(value for part in self.parts for value in _parts(part.evaluate(item)))
        return values * len(self.type.members) if len(values) == 1 else values


@node
class Cast(Expression):
    type: Type
    operand: Expression
    saturates: bool = False

    def __str__(self):
        if self.type.members or self.saturates:
            return f"convert_{self.type}{'_sat' * self.saturates}({self.operand})"
        return f"(({self.type}){self.operand})"

    def evaluate(self, item):
        value, element = self.operand.evaluate(item), self.type.element
        convert = element.saturate if self.saturates else element.convert
        return tuple(map(convert, value)) if self.type.members else convert(value)


@node
class Reinterpret(Expression):
    type: Type
    operand: Expression

    def __str__(self):
        return f"as_{self.type}({self.operand})"

    def evaluate(self, item):
        return self.type.unpack(self.operand.type.pack(self.operand.evaluate(item)))


@node
class Unary(Expression):
    op: str
    operand: Expression

    @property
    def type(self):
        return self.operand.type

    def __str__(self):
        if self.op[0].isalpha():
            return f"{self.op}({self.operand})"
        return _typed(self.type, f"{self.op}{self.operand}")

    def evaluate(self, item):
        value, element = self.operand.evaluate(item), self.type.element
        results = tuple(element.convert(UNARY[self.op](a, element)) for a in _parts(value))
        return results if self.type.members else results[0]


@node
class Binary(Expression):
    """An operator or a built-in function. Both operands have the result's type."""

    op: str
    left: Expression
    right: Expression
    wraps: bool = False
    """For `+`, `-` and `*`: signed overflow wraps, as WeftCL promises and OpenCL does not."""

    @functools.cached_property
    def type(self):
        return self.left.type

    def __str__(self):
        if self.op[0].isalpha():
            return f"{self.op}({self.left}, {self.right})"
        return _typed(self.type, f"{self.left} {self.op} {self.right}")

    def evaluate(self, item):
        left, right = self.left.evaluate(item), self.right.evaluate(item)
        apply, element = BINARY[self.op], self.type.element
        rules = ULONG if self.wraps else element
        if self.type is element:
            return element.convert(apply(left, right, rules))
        pairs = zip(left, right, strict=True)
        return tuple(element.convert(apply(a, b, rules)) for a, b in pairs)


@node
class Compare(Expression):
    op: str
    left: Expression
    right: Expression

    @property
    def type(self):
        operand = self.left.type
        return with_element(operand, integer(operand.bits, True)) if operand.members else INT

    def __str__(self):
        return f"({self.left} {self.op} {self.right})"

    def evaluate(self, item):
        left, right = self.left.evaluate(item), self.right.evaluate(item)
        holds = COMPARISONS[self.op]
        if isinstance(left, tuple):
            return tuple(-holds(a, b) for a, b in zip(left, right, strict=True))
        return int(holds(left, right))


@node
class Across(Expression):
    """`any` or `all` of a vector's signs."""

    op: str
    mask: Expression
    type = INT

    def __str__(self):
        return f"{self.op}({self.mask})"

    def evaluate(self, item):
        signs = [element < 0 for element in self.mask.evaluate(item)]
        return int(any(signs) if self.op == "any" else all(signs))


@node
class Logical(Expression):
    op: str
    left: Expression
    right: Expression
    type = INT

    def __str__(self):
        return f"({self.left} {self.op} {self.right})"

    def evaluate(self, item):
        left = bool(self.left.evaluate(item))
        decided = left if self.op == "||" else not left
        return int(left if decided else bool(self.right.evaluate(item)))


@node
class Select(Expression):
    """With a scalar condition, only the chosen side is evaluated."""

    condition: Expression
    then: Expression
    otherwise: Expression

    @property
    def type(self):
        return self.then.type

    def __str__(self):
        return _typed(self.type, f"{self.condition} ? {self.then} : {self.otherwise}")

    def evaluate(self, item):
        condition = self.condition.evaluate(item)
        if isinstance(condition, tuple):
            sides = self.then.evaluate(item), self.otherwise.evaluate(item)
            return tuple(a if mask < 0 else b for mask, a, b in zip(condition, *sides, strict=True))
        return (self.then if condition else self.otherwise).evaluate(item)


def constant(type_, value):
    """The value as any type: it fills a vector or a struct."""
    if not type_.members:
        return Constant(type_, type_.convert(value))
    members = type_.members if type_ is RECORD else (type_.element,)
    return Literal(type_, tuple(constant(member, value) for member in members))


def at(array, index):
    return Element(array.type, array, index if isinstance(index, Node) else constant(INT, index))


def cast(type_, expression):
    return expression if expression.type is type_ else Cast(type_, expression)


def _like(model, value):
    return cast(model.type, value) if isinstance(value, Node) else constant(model.type, value)


def binary(op, left, right):
    """`left op right`, where `right` is a number or an expression, taken as `left`'s type."""
    return Binary(op, left, _like(left, right))


def compare(op, left, right):
    return Compare(op, left, _like(left, right))


def joined(op, conditions):
    return functools.reduce(lambda left, right: Logical(op, left, right), conditions)

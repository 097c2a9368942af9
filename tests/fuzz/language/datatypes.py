"""Types, and arithmetic on scalars. A vector or struct value is a tuple."""

import ctypes
import functools
import math
import struct


class Undefined(Exception):
    """The kernel has no single right answer, or is too costly to be worth running."""


class Type:
    def __init__(self, name, codes, members=()):
        self.name, self.codes, self.members = name, codes, members
        self._layout = struct.Struct("<" + codes)
        self.size = self._layout.size
        self.element = members[0] if members else self
        self.bits = 8 * self.element.size
        self.is_float = codes[0] in "fd"
        self.signed = codes[0] in "bhiq"
        self.lowest = -(1 << self.bits - 1) if self.signed else 0
        self.highest = self.lowest + (1 << self.bits) - 1
        self.zero = (0,) * len(members) if members else 0

    def __str__(self):
        return self.name

    def pack(self, value):
        return self._layout.pack(*value) if self.members else self._layout.pack(value)

    def unpack(self, data, offset=0):
        values = self._layout.unpack_from(data, offset)
        return values if self.members else values[0]

    def convert(self, value):
        """A number as this scalar type. Integers wrap, and floats round to nearest."""
        if self.is_float:
            return float(value) if self.bits == 64 else _nearest_float(value)
        if self.lowest <= value <= self.highest:
            return int(value)
        if isinstance(value, float):
            raise Undefined("float out of range")
        return (value - self.lowest) % (1 << self.bits) + self.lowest

    def saturate(self, value):
        """As `convert_T_sat` does, for an integer type."""
        return 0 if math.isnan(value) else int(max(self.lowest, min(value, self.highest)))


def _nearest_float(value):
    """A double holds the sum or product of two floats so well that rounding twice is harmless.

    That is not so for a long integer, whose lost bits must leave a trace in the last one kept.
    """
    if isinstance(value, int) and (lost := value.bit_length() - 52) > 0:
        value = (value >> lost | bool(value % (1 << lost))) << lost
    return ctypes.c_float(value).value


CHAR, UCHAR = Type("char", "b"), Type("uchar", "B")
SHORT, USHORT = Type("short", "h"), Type("ushort", "H")
INT, UINT = Type("int", "i"), Type("uint", "I")
LONG, ULONG = Type("long", "q"), Type("ulong", "Q")
FLOAT, DOUBLE = Type("float", "f"), Type("double", "d")
INTEGERS = (CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG)

RECORD = Type("Record", "BbhiIIq", (UCHAR, CHAR, SHORT, INT, UINT, UINT, LONG))
RECORD_FIELDS = ("tag", "sign", "small", "count", "pair[0]", "pair[1]", "total")
RECORD_DEFINITION = (
    "typedef struct { uchar tag; char sign; short small; int count; uint pair[2]; long total; }"
    " Record;"
)


@functools.cache
def vector(element, length):
    if length == 1:
        return element
    return Type(f"{element}{length}", element.codes * length, (element,) * length)


def with_element(type_, element):
    return vector(element, len(type_.members) or 1)


def integer(bits, signed):
    return next(type_ for type_ in INTEGERS if (type_.bits, type_.signed) == (bits, signed))


def _checked(result, type_):
    """Narrow operands are promoted to int, and signed arithmetic must not overflow."""
    promoted = INT if type_.bits < 32 else type_
    if promoted.signed and not promoted.lowest <= result <= promoted.highest:
        raise Undefined("signed overflow")
    return result


def _quotient(a, b, type_):
    if b == 0:
        raise Undefined("division by zero")
    return _checked(abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1), type_)


def _count(b, type_):
    """A shift count is taken modulo the width, which promotion changes for narrow scalars."""
    if type_.bits < 32 and not 0 <= b < type_.bits:
        raise Undefined("narrow shift")
    return b % type_.bits


def _rotate(a, b, type_):
    pattern, count = a % (1 << type_.bits), b % type_.bits
    return pattern << count | pattern >> type_.bits - count


def _float_extreme(choose):
    def apply(a, b, _):
        if a == b == 0:
            raise Undefined("either zero may be the extreme")
        return b if math.isnan(a) else a if math.isnan(b) else choose(a, b)

    return apply


BINARY = {
    "+": lambda a, b, type_: _checked(a + b, type_),
    "-": lambda a, b, type_: _checked(a - b, type_),
    "*": lambda a, b, type_: _checked(a * b, type_),
    "/": _quotient,
    "%": lambda a, b, type_: a - b * _quotient(a, b, type_),
    "&": lambda a, b, _: a & b,
    "|": lambda a, b, _: a | b,
    "^": lambda a, b, _: a ^ b,
    "<<": lambda a, b, type_: a << _count(b, type_),
    ">>": lambda a, b, type_: a >> _count(b, type_),
    "min": lambda a, b, _: min(a, b),
    "max": lambda a, b, _: max(a, b),
    "fmin": _float_extreme(min),
    "fmax": _float_extreme(max),
    "rotate": _rotate,
    "mul_hi": lambda a, b, type_: a * b >> type_.bits,
    "hadd": lambda a, b, _: a + b >> 1,
    "add_sat": lambda a, b, type_: type_.saturate(a + b),
    "sub_sat": lambda a, b, type_: type_.saturate(a - b),
}
UNARY = {
    "~": lambda a, _: ~a,
    "popcount": lambda a, type_: (a % (1 << type_.bits)).bit_count(),
    "clz": lambda a, type_: type_.bits - (a % (1 << type_.bits)).bit_length(),
    "fabs": lambda a, _: abs(a),
    "-": lambda a, type_: _checked(-a, type_),
}

"""A hash of the blocks that a work-item went through, and at the end of all its variables."""

from tests.fuzz.language.datatypes import RECORD, UINT, ULONG, integer
from tests.fuzz.language.expressions import (
    Part,
    Reinterpret,
    Select,
    Variable,
    cast,
    compare,
    constant,
)
from tests.fuzz.language.statements import Assign

PATH = Variable("path", UINT)


def mix(value):
    return Assign(PATH, PATH * 31 + value)


def digest(value):
    """Statements that put a value of any type into the hash."""
    type_ = value.type
    if type_.members:
        count = len(type_.members)
        indices = range(count) if type_ is RECORD or count <= 4 else (0, 3, 4, 7)
        return [statement for index in indices for statement in digest(Part(value, (index,)))]
    if type_.is_float:  # A NaN may have any bits.
        bits = Reinterpret(integer(type_.bits, False), value)
        return digest(Select(compare("==", value, value), bits, constant(bits.type, 1)))
    if type_.bits == 64:
        return [mix(cast(ULONG, value) ^ cast(ULONG, value) >> 29)]
    return [mix(value)]

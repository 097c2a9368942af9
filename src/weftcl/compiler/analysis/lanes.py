"""How work-items map onto a vector unit.

A *vector* is `width` work-items that are neighbours along the lane axis. A *tile* is several
vectors, side by side (columns) and above one another (rows), whose instructions are interleaved.
Scalar code learns where it stands from the parameters of `Position`.
"""

from weftcl.compiler.ir.types import PTR, Type
from weftcl.compiler.ir.values import Instruction, Parameter, Value
from weftcl.protocol.tuples import NamedTuple

# What a value may differ by, as bits. A value with none of them is the same for the whole group.
LANE, COLUMN, ROW, PLANE = 1, 2, 4, 8
EVERY_ITEM = LANE | COLUMN | ROW | PLANE


class Tile(NamedTuple):
    width: int
    columns: int = 1
    rows: int = 1

    @property
    def axes(self) -> int:
        """The ways in which the work-items of one tile differ."""
        return (self.width > 1) * LANE | (self.columns > 1) * COLUMN | (self.rows > 1) * ROW

    @property
    def vectors(self) -> int:
        return self.columns * self.rows

    def copies(self, varies: int) -> int:
        """How many of a tile's vectors need an instruction of their own."""
        return (self.columns if varies & COLUMN else 1) * (self.rows if varies & ROW else 1)


class Position(NamedTuple):
    """A work-item's local id along the lane axis is `column + lane`."""

    lane: Parameter
    column: Parameter
    row: Parameter
    plane: Parameter
    memory: Parameter
    """The private memory of the vector. Its lanes' words lie side by side."""

    @classmethod
    def create(cls, index_type: Type) -> "Position":
        lane, column, row, plane = (Parameter(index_type) for _ in range(4))
        return cls(lane, column, row, plane, Parameter(PTR))

    def is_along_lanes(self, value: Value) -> bool:
        """Whether a value is the local id along the lane axis."""
        return isinstance(value, Instruction) and value.operands == [self.column, self.lane]

    @property
    def sources(self) -> dict[Value, int]:
        return {
            self.lane: LANE,
            self.column: COLUMN,
            self.row: ROW,
            self.plane: PLANE,
            self.memory: COLUMN | ROW | PLANE,
        }


class PrivateLayout:
    """Hands out each work-item's share of `Position.memory`."""

    def __init__(self) -> None:
        self._end = 0
        self._align = 4

    def reserve(self, size: int, align: int) -> int:
        """An offset for one work-item. A vector's block starts at `width` times that."""
        start = -(-self._end // align) * align
        self._end, self._align = start + size, max(self._align, align)
        return start

    @property
    def item_bytes(self) -> int:
        return -(-self._end // self._align) * self._align

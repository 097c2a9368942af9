"""What the caches make of the accesses in one piece of a kernel."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from weftcl.compiler.analysis.addresses import PAGE_BYTES, Addresses
from weftcl.compiler.analysis.induction import trip_counts
from weftcl.compiler.analysis.lanes import COLUMN, LANE, ROW, Tile
from weftcl.compiler.cpu.cost.instructions import Pattern
from weftcl.compiler.cpu.machines import LINE_BYTES
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Loop
from weftcl.compiler.ir.types import LOCAL, PRIVATE, space_of
from weftcl.compiler.ir.values import Instruction, Value

CACHE_WAYS = 8
"""So many rows stay in a first-level cache even if they lie whole pages apart."""
_PREFETCHED_STREAMS = 16
_STREAM_COST = 1
"""For each byte of a lane that walks through memory of its own: the hardware cannot follow all."""
_LINE_CYCLES = 12
_FAR_STEP_CYCLES, _CACHED_STEP_CYCLES = 30, 4
"""For each jump to another page. Longer runs between the jumps make it count less."""
_CACHED_BYTES = 2 << 20
"""A walk that spans no more stays in the TLB, and mostly in the second-level cache."""
STALL_CYCLES = 24
"""A load cannot take a part of its bytes from a pending store, and waits for it to be written."""


class Traffic:
    def __init__(self, loop: Loop | None, addresses: Addresses, width: int, row: Value | None):
        self.loop, self.addresses, self.width, self.row = loop, addresses, width, row
        self.far_steps: defaultdict[int, float] = defaultdict(float)
        """The cycles of accesses that jump to another page in each iteration, by axes."""
        self.lane_streams: Counter[int] = Counter()
        """Accesses by which each lane walks through memory of its own, by axes."""
        self.row_walks: dict[Instruction, int] = {}
        """Those that move in short pieces, each with the lanes that the caches can serve."""
        self.transposing = 0
        """Accesses that are far apart between lanes, and neighbours between rows."""
        self.row_bytes: list[int] = []
        """What a vector writes of one row of a buffer, for each store that has such rows."""

    def add(self, access: Instruction, step: int, fields: int, moves_pieces: bool) -> int:
        """`fields` counts the accesses to its element. Return the operations that it is worth."""
        if space_of(ops.address(access).type) in (PRIVATE, LOCAL):
            return 0
        stride, axes = self.addresses.likely_stride(access), self._axes(access)
        if stride is None or abs(stride) > LINE_BYTES:
            terms = self.addresses.of(access).bytes.terms
            self.transposing += 0 < abs(terms.get(self.row, 0) if self.row else 0) <= 16
            if 0 < step < LINE_BYTES and self.width > 1:
                return self._add_stream(access, stride or PAGE_BYTES, moves_pieces)
        elif step >= PAGE_BYTES:  # What the lanes share, the rows of a tile mostly find together.
            self.far_steps[axes if stride else 0] += self._far_step_cycles(access) / fields
        elif stride and access.op == "store" and axes & ROW:
            self.row_bytes.append(abs(stride) * self.width)
        return 0

    def operations(self, tile: Tile) -> int:
        """What the lanes are worth that walk along more rows than the caches can serve."""
        return sum(
            2 * _stream_cost(access) * max(0, self.width * tile.copies(self._axes(access)) - served)
            for access, served in self.row_walks.items()
        )

    def delay(
        self, cycles: float, tile: Tile, fills_rows: bool, is_spilled: bool, is_long: bool
    ) -> float:
        """The cycles of a tile that would take so many without its waits for memory."""
        # Where most values live on the stack, longer runs gain less than their spills cost.
        jumping = COLUMN | ROW if is_spilled else ROW
        jumps = sum(cost * tile.copies(axes & jumping) for axes, cost in self.far_steps.items())
        # A long iteration works while the lines of the next ones are prefetched.
        cycles = max(cycles, jumps) if is_long else cycles + jumps
        cycles += self.transposing * tile.columns * self.width * _LINE_CYCLES
        if tile.rows > 1 and not fills_rows:  # A later tile would wait for the same lines again.
            split_lines = sum(size * tile.columns < LINE_BYTES for size in self.row_bytes)
            cycles += split_lines * tile.rows * _LINE_CYCLES
        streams = sum(count * tile.copies(axes) for axes, count in self.lane_streams.items())
        if streams * self.width > _PREFETCHED_STREAMS:
            cycles *= streams / self.lane_streams.total()
        return cycles

    def _add_stream(self, access: Instruction, stride: int, moves_pieces: bool) -> int:
        self.lane_streams[self._axes(access)] += 1
        if not self.loop or self.addresses.is_revisited(self.loop, access):
            return 0
        if not moves_pieces:
            return _stream_cost(access) * self.width
        self.row_walks[access] = _PREFETCHED_STREAMS if stride % PAGE_BYTES else CACHE_WAYS
        return 0

    def _far_step_cycles(self, access: Instruction) -> int:
        assert self.loop
        trips = trip_counts(self.loop, self.addresses.affine, self.addresses.ranges)
        terms, step = self.addresses.motion(self.loop, access)
        is_cached = trips and not terms and trips.high * abs(step) <= _CACHED_BYTES
        return _CACHED_STEP_CYCLES if is_cached else _FAR_STEP_CYCLES

    def _axes(self, access: Instruction) -> int:
        return self.addresses.divergence[access] & (COLUMN | ROW)


def _stream_cost(access: Instruction) -> int:
    return _STREAM_COST * ops.accessed_value(access).type.size


def reads_beside_stores(patterns: Mapping[Instruction, Pattern], addresses: Addresses) -> bool:
    """Whether a vector may load some of what the one before it has stored, as in `x[i ^ 1]`.

    A tile loads for all of its vectors before it stores, and so waits only once.
    """
    dense = (i for i, pattern in patterns.items() if pattern is not Pattern.APART)
    places = {i: addresses.of(i) for i in dense if addresses.likely_stride(i)}
    stored = [place for inst, place in places.items() if inst.op == "store"]
    for root, loaded in (place for inst, place in places.items() if inst.op == "load"):
        for terms, offset in (loaded.plus(each, -1) for other, each in stored if other is root):
            varies = any(addresses.divergence[term] & LANE for term in terms)
            if varies or (not terms and -LINE_BYTES < offset < 0):
                return True
    return False

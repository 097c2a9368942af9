"""The one cost model: the cycles that a work-item takes, at a width and in a tile of some shape.

More vectors in a tile hide the latency of dependent chains, and share what does not differ between
them. They also need more registers, and idle more in loops that lanes leave one by one.
"""

from collections import Counter
from collections.abc import Callable, Mapping

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.data_branches import depth_under_data_branches
from weftcl.compiler.analysis.lanes import Tile
from weftcl.compiler.analysis.reductions import Reductions
from weftcl.compiler.cpu.cost.calls import Work
from weftcl.compiler.cpu.cost.instructions import GATHER_CYCLES, Pattern, Prices
from weftcl.compiler.cpu.cost.pieces import Piece
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.values import Block, Instruction, Value

Extent = tuple[int | None, int | None]
"""The columns and rows of work-items that tiles are to cover, where known."""

_SHAPES = (
    *((2, 1), (1, 2), (4, 1), (2, 2), (1, 4), (8, 1)),
    *((4, 2), (2, 4), (1, 8), (4, 4), (2, 8), (1, 16)),
)
_GAIN = 0.93
"""A larger tile must bring the time down to this."""
_SCALAR_GAIN = 0.75
"""Interleaving single work-items only hides latency: LLVM saves most of what they would share."""


def fills(step: int, items: int | None) -> bool:
    """Whether steps of this size leave few of the work-items over."""
    return not items or items % step == 0 or items > 16 * step


class CostModel:
    def __init__(
        self,
        graph: Graph,
        addresses: Addresses,
        row: Value | None,
        width: int,
        machine: Machine,
        callees: Mapping[str, Work],
        unrolls: bool,
    ) -> None:
        """`row` is the parameter that numbers a tile's rows. Needs normal loops.

        `unrolls` says whether loops will be unrolled, and those of scalar code vectorized by LLVM.
        """
        self.width, self.divergence = width, addresses.divergence
        self.prices = Prices(addresses, width, machine, callees)
        if width == 1:
            self.prices.pack(Reductions(graph, addresses))
            self.prices.pack_permutations(graph.instructions())
        # Code without any vectors is better off with its branches than with masks.
        vector_bits = min(256, machine.register_bits)
        has_vectors = width > 1 or any(i.type.bits >= vector_bits for i in graph.instructions())
        self._has_vectors = has_vectors
        self._can_interleave = has_vectors or not self.divergence.partial
        self._sizes = Counter(self.divergence[inst] for inst in graph.instructions())
        rare, depths = graph.rare_blocks(), depth_under_data_branches(graph, self.divergence)
        parts: dict[Loop | None, list[Block]] = {}
        for block in graph.order:
            if block not in rare:
                parts.setdefault(graph.loop_of.get(block), []).append(block)
        self.pieces = [
            Piece(blocks, loop, depths, self.prices, row, unrolls) for loop, blocks in parts.items()
        ]

    @property
    def is_transposing(self) -> bool:
        return any(piece.traffic.transposing for piece in self.pieces)

    @property
    def walks_rows(self) -> bool:
        return any(piece.traffic.row_walks for piece in self.pieces)

    @property
    def chases_loads(self) -> bool:
        """Whether each iteration of a loop waits for a gather, as in a search.

        Lanes overlap those waits and mispredict nothing, by an amount that depends on the data.
        """
        return any(piece.carried >= GATHER_CYCLES for piece in self.pieces if piece.diverges)

    def operations(self) -> float:
        """The size of one vector's code."""
        return sum(sum(piece.costs.values()) for piece in self.pieces)

    def least_scalar_cycles(self) -> float:
        """What one work-item at a time would take, if it waited for nothing."""
        operations = sum(piece.runs * piece.scalar_operations for piece in self.pieces)
        return operations / self.prices.machine.operations_per_cycle

    def share_apart(self) -> float:
        """The share of the operations that goes to gathers and scatters that may miss the cache."""
        return self._share(
            lambda piece, inst: (
                piece.patterns.get(inst) is Pattern.APART
                and inst not in piece.traffic.row_walks
                and not self.prices.is_in_small_table(inst)
            )
        )

    def share_narrow(self) -> float:
        """The share of the operations that is on vectors of bytes and shorts."""
        return self._share(
            lambda _, inst: self.prices.is_wide(inst) and inst.type.scalar.bits in (8, 16)
        )

    def share_waiting(self) -> float:
        """The share of the cycles that goes to pieces which fewer operations would not speed up."""
        cycles = {piece: piece.cycles(Tile(self.width), fills_rows=False) for piece in self.pieces}
        return sum(n for piece, n in cycles.items() if piece.waits) / (sum(cycles.values()) or 1)

    def cycles_in_open_loops(self) -> list[float]:
        """For each work-item, in each loop that may be far longer than it is taken to be."""
        tile, pieces = Tile(self.width), filter(lambda piece: piece.is_open, self.pieces)
        return [piece.cycles(tile, fills_rows=False) / self.width for piece in pieces]

    def cycles(self, tile: Tile, extent: Extent) -> float:
        """For each work-item."""
        fills_rows = self.width * tile.columns == extent[0]
        total = sum(piece.cycles(tile, fills_rows) for piece in self.pieces)
        return total / (tile.vectors * self.width)

    def best_tile(self, extent: Extent, budget: int) -> Tile:
        """`budget` is the most instructions that a tile's code may have."""
        best = Tile(self.width)
        if not self._can_interleave:
            return best
        least = self.cycles(best, extent)
        for columns, rows in _SHAPES:
            tile = Tile(self.width, columns, rows)
            steps = zip(extent, (columns, rows), (self.width * columns, rows), strict=True)
            fits = all(count == 1 or fills(step, n) for n, count, step in steps)
            size = sum(count * tile.copies(varies) for varies, count in self._sizes.items())
            gain = _GAIN if tile.vectors > best.vectors else 0.99
            if best.vectors == 1 and not self._has_vectors:
                gain = _SCALAR_GAIN
            if fits and size <= budget and (cycles := self.cycles(tile, extent)) < gain * least:
                best, least = tile, cycles
        return best

    def _share(self, counts: Callable[[Piece, Instruction], bool]) -> float:
        part = total = 0.0
        for piece in self.pieces:
            part += piece.weight * sum(c for inst, c in piece.costs.items() if counts(piece, inst))
            total += piece.weight * sum(piece.costs.values())
        return part / (total or 1)

"""Find the work-items that a region's guards leave idle, so that its loops can pass them over.

A guard compares a position, such as `lid` or `gid + 1`, with a limit that is known before the
region starts. A work-item is idle if each effect of the region lies behind a guard that it fails.
"""

from collections.abc import Container, Iterator
from functools import cached_property

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.early import early_costs
from weftcl.compiler.analysis.lanes import COLUMN, ROW, Position
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Block, Instruction, Value
from weftcl.protocol.tuples import NamedTuple

_LIMIT_COST = 16
_MAX_ALTERNATIVES = 4


class Guard(NamedTuple):
    """Work-items pass if `position predicate limit`. The position grows by one with `id`."""

    axis: int
    id: Value
    position: Value
    predicate: str
    limit: Value

    @property
    def is_on_bare_id(self) -> bool:
        return _without_extension(self.position) is self.id


Alternatives = list[tuple[Guard, ...]]
"""A busy work-item passes all the guards of at least one of them."""


def find_busy_items(
    graph: Graph,
    divergence: Divergence,
    position: Position,
    group_state: Container[Value],
    offsets: bool,
) -> dict[int, Alternatives]:
    """The guards along `COLUMN` and `ROW`, for each of the two that has idle work-items.

    Stores to the addresses in `group_state` are no effects here, since any one work-item makes
    them for all. Without `offsets`, only guards on a bare local id count.
    """
    finder = _GuardFinder(graph, divergence, position)
    guards: dict[Block, tuple[Guard, ...]] = {}
    busy: dict[tuple[Guard, ...], None] = {}
    for block in graph.order:
        own = (guard for guard in finder.at_entry(block) if offsets or guard.is_on_bare_id)
        guards[block] = (*guards.get(graph.idom[block], ()), *own)
        for inst in block.instructions[:-1]:
            if ops.has_effect(inst) and not (
                inst.op == "store" and ops.address(inst) in group_state
            ):
                busy[guards[block]] = None
    found = {}
    for axis in (COLUMN, ROW):
        along = dict.fromkeys(tuple(g for g in each if g.axis == axis) for each in busy)
        if () not in along:
            weakest = _without_extensions_of_others(along)
            if len(weakest) <= _MAX_ALTERNATIVES:
                found[axis] = weakest
    return found


def _without_extensions_of_others(chains: dict[tuple[Guard, ...], None]) -> Alternatives:
    """A nested guard lets in no work-item that the guards around it do not."""
    return [chain for chain in chains if not any(chain[:n] in chains for n in range(len(chain)))]


class _GuardFinder:
    def __init__(self, graph: Graph, divergence: Divergence, position: Position) -> None:
        self.graph, self.divergence, self.position = graph, divergence, position

    @cached_property
    def early(self) -> dict[Value, int]:
        return early_costs(self.graph.instructions(), _LIMIT_COST)

    def at_entry(self, block: Block) -> Iterator[Guard]:
        """The guards on the only edge into a block."""
        sources = self.graph.predecessors[block]
        if len(sources) == 1 and self.divergence[branch := sources[0].terminator]:
            for test, outcome in ops.implied_tests(branch.operands[0], block is branch.blocks[0]):
                predicate = test.detail if outcome else ops.NEGATED[test.detail]
                left, right = test.operands
                yield from self._guard(left, predicate, right)
                yield from self._guard(right, ops.SWAPPED[predicate], left)

    def _guard(self, position: Value, predicate: str, limit: Value) -> Iterator[Guard]:
        """With one extension at most, a position cannot wrap twice in ways that cancel out."""
        if predicate == "ne" or not self._is_known(limit):
            return
        id = self._without_offsets(_without_extension(self._without_offsets(position)))
        if id is self.position.row:
            yield Guard(ROW, id, position, predicate, limit)
        elif self.position.is_along_lanes(id):
            yield Guard(COLUMN, id, position, predicate, limit)

    def _without_offsets(self, value: Value) -> Value:
        while isinstance(value, Instruction) and value.op in ("add", "sub"):
            left, right = value.operands
            if self._is_known(right):
                value = left
            elif self._is_known(left) and value.op == "add":
                value = right
            else:
                break
        return value

    def _is_known(self, value: Value) -> bool:
        is_early = value in self.early or not isinstance(value, Instruction)
        return is_early and not self.divergence[value]


def _without_extension(value: Value) -> Value:
    if isinstance(value, Instruction) and value.op in ("zext", "sext"):
        return value.operands[0]
    return value

"""Find accesses to local memory that give each work-item a slot of its own, as in `tile[y][x]`.

Two accesses to the same slots cannot race, and a store that fills an array leaves none of it
unwritten. Most uses of local memory are of this kind, and so need no shadow.
"""

import math
from collections.abc import Iterable, Mapping

from weftcl.compiler.analysis.affine import Affine
from weftcl.compiler.checker.accesses import Access
from weftcl.compiler.checker.intervals import orders_local_memory
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.values import Function, Instruction, Value, number_of
from weftcl.protocol.checks import ANYWHERE
from weftcl.protocol.kernel import Size
from weftcl.protocol.tuples import NamedTuple

_LOCAL_ID = "_Z12get_local_idj"
_OFFSET_BITS = 32


class Slots(NamedTuple):
    """A work-item uses `size` bytes, at `start` plus each local id times its stride."""

    start: int
    strides: Size
    size: int


class OwnSlots:
    def __init__(
        self, function: Function, local_size: Size | None, sizes: Mapping[int, int]
    ) -> None:
        """`sizes` has the bytes of each allocation, by its number, as far as they are known."""
        self._function, self._local_size, self._sizes = function, local_size, sizes
        self._affine = Affine()

    def of(self, access: Access) -> Slots | None:
        """None unless it is certain that no two work-items of a group touch the same byte."""
        origin, size = access.origin, access.fixed_size
        if not self._local_size or not size or ANYWHERE in origin.candidates:
            return None
        offset = self._affine.of(origin.steps, _OFFSET_BITS).times(origin.unit)
        strides = [0, 0, 0]
        for term, factor in offset.terms.items():
            if (dimension := _dimension_of(term)) is None:
                return None
            strides[dimension] += factor * (self._local_size[dimension] > 1)
        extent = size
        for stride, count in sorted(zip(strides, self._local_size, strict=True)):
            if count > 1 and stride < extent:
                return None
            extent += stride * (count - 1)
        if extent >= 2**_OFFSET_BITS:  # The sum is exact only modulo this.
            return None
        return Slots(offset.offset, (strides[0], strides[1], strides[2]), size)

    def after_filling(self, accesses: Iterable[Access], allocation: int) -> set[Instruction]:
        """The instructions that run only once these accesses have written all of the allocation."""
        fills = {access.inst for access in accesses if self._fills(access, allocation)}
        if not fills:
            return set()
        graph, found = Graph(self._function), set()
        at_end: dict[object, tuple[bool, bool]] = {}
        for block in graph.order:
            # A work-item has stored its part; the group has, and has met at a barrier since.
            has_stored, is_filled = at_end.get(graph.idom[block], (False, False))
            for inst in block.instructions:
                if is_filled:
                    found.add(inst)
                has_stored |= inst in fills
                is_filled |= has_stored and orders_local_memory(inst)
            at_end[block] = has_stored, is_filled
        return found

    def _fills(self, access: Access, allocation: int) -> bool:
        is_store = access.action == "write" and access.origin.candidates == {allocation}
        if not is_store or not (slots := self.of(access)) or not self._local_size:
            return False
        last = sum(s * (n - 1) for s, n in zip(slots.strides, self._local_size, strict=True))
        covered = slots.size * math.prod(self._local_size)
        return slots.start == 0 and last + slots.size == covered == self._sizes.get(allocation)


def _dimension_of(term: Value) -> int | None:
    if isinstance(term, Instruction) and term.calls(_LOCAL_ID):
        dimension = number_of(term.operands[0])
        return dimension if dimension in (0, 1, 2) else None
    return None

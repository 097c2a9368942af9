"""Integer reductions that one work-item can do in vectors, such as a sum of absolute differences.

They are what an unrolled loop leaves: a tree of one operation, whose leaves do the same to
neighbouring elements in memory. A *pack* is one such instruction for each element, in their order.
"""

from collections import Counter
from collections.abc import Hashable, Iterator

from weftcl.compiler.analysis.addresses import CLAMPS, Addresses
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.types import FloatType, IntType
from weftcl.compiler.ir.values import Constant, Instruction, Value
from weftcl.protocol.tuples import NamedTuple

Pack = tuple[Instruction, ...]

_LENGTHS = (16, 8)
_MAX_DEPTH = 8
_MAX_SEARCHED = 24
"""So many instructions under a leaf are searched for its loads."""
_ASSOCIATIVE = frozenset({"add", "and", "or", "xor"})
_PACKABLE = {
    *(*_ASSOCIATIVE, "sub", "mul", "shl", "lshr", "ashr", "trunc", "zext", "sext"),
    *("icmp", "fcmp", "select", "freeze"),
    *(*CLAMPS, "llvm.abs", "llvm.ctpop", "llvm.uadd.sat", "llvm.usub.sat"),
}


class Reduction(NamedTuple):
    links: list[Instruction]
    """The instructions of the tree. The first is its result."""
    packed: list[Pack]
    single: list[Value]
    """The leaves that are in no pack."""


class Reductions:
    def __init__(self, graph: Graph, addresses: Addresses) -> None:
        self.found: list[Reduction] = []
        self.packs: dict[Pack, None] = {}
        """All that the reductions need, each after those that it uses."""
        self._addresses = addresses
        self._stretch: dict[Value, int] = {}
        """This is the same for instructions with no effect or branch between them."""
        self._uses, effects = Counter[Value](), 0
        for inst in graph.instructions():
            self._uses.update(inst.operands)
            effects += ops.has_effect(inst)
            self._stretch[inst] = effects
        seen: set[Value] = set()
        for inst in reversed(list(graph.instructions())):
            if inst not in seen and _is_link(inst):
                links, leaves = self._tree(inst)
                seen.update(links)
                if len(leaves) >= min(_LENGTHS) and (packed := self._pack_leaves(leaves)):
                    single = Counter(leaves) - Counter(leaf for pack in packed for leaf in pack)
                    self.found.append(Reduction(links, packed, list(single.elements())))

    def _tree(self, root: Instruction) -> tuple[list[Instruction], list[Value]]:
        """Its links and its leaves."""
        links, leaves, form = [root], [], self._form(root)
        for link in links:
            for value in link.operands:
                is_own = self._uses[value] == 1
                if is_own and isinstance(value, Instruction) and self._form(value) == form:
                    links.append(value)
                else:
                    leaves.append(value)
        return links, leaves

    def _pack_leaves(self, leaves: list[Value]) -> list[Pack]:
        rows: dict[Hashable, dict[int, Instruction]] = {}
        for leaf in (each for each in leaves if isinstance(each, Instruction)):
            for path, load in _loads_under(leaf):
                root, (terms, offset) = self._addresses.of(load)
                element, rest = divmod(offset, load.type.size)
                rows.setdefault((path, root, frozenset(terms.items()), rest), {})[element] = leaf
        packed: list[Pack] = []
        taken: set[Instruction] = set()
        for length, row in ((length, row) for length in _LENGTHS for row in rows.values()):
            for first in sorted(row):
                pack = tuple(row[n] for n in range(first, first + length) if n in row)
                needed: dict[Pack, None] = {}
                if len(set(pack) - taken) == length and self._gather(pack, needed, 0):
                    packed.append(pack)
                    taken.update(pack)
                    self.packs |= needed
        return packed

    def _gather(self, pack: Pack, needed: dict[Pack, None], depth: int) -> bool:
        """Add it and the packs under it to `needed`. Return whether all can be vectors."""
        if pack in needed:
            return True
        if depth > _MAX_DEPTH or len({self._form(inst) for inst in pack}) > 1:
            return False
        if pack[0].op == "load":
            is_fit = self._are_neighbours(pack)
        else:
            is_fit = operation_of(pack[0]) in _PACKABLE and all(
                self._gather_operands(operands, needed, depth) for operands in operands_of(pack)
            )
        needed[pack] = None
        return is_fit and isinstance(pack[0].type, IntType | FloatType)

    def _gather_operands(
        self, values: tuple[Value, ...], needed: dict[Pack, None], depth: int
    ) -> bool:
        if len(set(values)) == 1 or all(isinstance(value, Constant) for value in values):
            return isinstance(values[0].type, IntType | FloatType)
        pack = tuple(value for value in values if isinstance(value, Instruction))
        return len(pack) == len(values) and self._gather(pack, needed, depth + 1)

    def _form(self, inst: Instruction) -> Hashable:
        types = (value.type for value in (inst, *inst.operands))
        return inst.op, inst.detail, self._stretch[inst], *types

    def _are_neighbours(self, loads: Pack) -> bool:
        type, (root, (terms, start)) = loads[0].type, self._addresses.of(loads[0])
        return type.bits == 8 * type.size and all(
            ops.is_plain_access(load)
            and self._addresses.of(load) == (root, (terms, start + n * type.size))
            for n, load in enumerate(loads)
        )


def operation_of(inst: Instruction) -> str:
    return inst.detail if inst.op == "call" else inst.op


def operands_of(pack: Pack) -> list[tuple[Value, ...]]:
    """The second operand of `llvm.abs` is a flag, and stays as it is."""
    operands = list(zip(*(inst.operands for inst in pack), strict=True))
    return operands[:1] if pack[0].calls("llvm.abs") else operands


def _is_link(inst: Instruction) -> bool:
    is_associative = inst.op in _ASSOCIATIVE or inst.detail in CLAMPS
    return is_associative and isinstance(inst.type, IntType) and inst.type.bits >= 8


def _loads_under(leaf: Instruction) -> Iterator[tuple[Hashable, Instruction]]:
    """Each with the way to it, which is the same in leaves that do the same."""
    ways: list[tuple[tuple[object, ...], Instruction]] = [((), leaf)]
    for path, inst in ways:
        if inst.op == "load":
            yield path, inst
        elif operation_of(inst) in _PACKABLE and len(ways) < _MAX_SEARCHED:
            ways += [
                ((*path, operation_of(inst), n), operand)
                for n, operand in enumerate(inst.operands)
                if isinstance(operand, Instruction)
            ]

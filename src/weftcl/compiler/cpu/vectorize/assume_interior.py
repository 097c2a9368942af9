"""Make the version of a region that serves the interior of a range, and the test for it.

Kernels guard their edges with tests on ids: `if (i < n)`, `if (x == 0)`, `min(x + 1, last)`. Away
from the edges such a test comes out the same for a whole tile. We guess how, and fold it away; what
is left has fewer masks and plainer addresses. A wrong guess costs only time, since a tile that
fails the test runs the general version.
Needs: blocks with definitions before uses.
"""

from itertools import takewhile

from weftcl.compiler.analysis.addresses import CLAMPS
from weftcl.compiler.analysis.affine import Affine
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.early import early_costs, recompute
from weftcl.compiler.analysis.lanes import EVERY_ITEM, Position
from weftcl.compiler.cpu.vectorize.thin_out_tests import thin_out_tests
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.types import I1, IntType
from weftcl.compiler.ir.values import (
    FALSE,
    TRUE,
    Block,
    Function,
    Instruction,
    Value,
    constant,
    number_of,
    signed,
)
from weftcl.compiler.lower.simplify import remove_dead_code, simplify

_COST_LIMIT = 64
_LIGHT_SIDE = 6
"""So few instructions only fold an index back, and do not show which side has the work."""
_NEAR_EDGE = 64
_KEEPS_FIRST = {"llvm.smin": "sle", "llvm.smax": "sge", "llvm.umin": "ule", "llvm.umax": "uge"}


def assume_interior(
    region: Function, position: Position, axes: int, narrow_axes: int = 0
) -> Function | None:
    """Fold the tests that vary along `axes`. The result tells if a tile breaks a guess.

    Along `narrow_axes` every tile touches an edge of its group, so tests of local ids stay.
    """
    guesser = _Guesser(region, position, axes, narrow_axes)
    guesser.run()
    if not guesser.tests:
        return None
    region.replace(guesser.replacements)
    simplify(region)
    build = guesser.build
    leaves: Value = FALSE
    for tests in guesser.tests.values():
        holds: Value = TRUE
        for test in thin_out_tests(build, tests):
            holds = build.binary("and", holds, test)
        broken = Instruction("any", I1, [build.invert(build.freeze(holds))], numbers=(EVERY_ITEM,))
        leaves = build.binary("or", leaves, build.append(broken))
    build.ret(leaves)
    remove_dead_code(build.function)
    return build.function


def _opening_loads(entry: Block, divergence: Divergence) -> set[Value]:
    """What all work-items read before they write anything, as in `if (i < sizes->n)`."""
    opening = list(takewhile(lambda inst: not ops.has_effect(inst), entry.instructions))
    early = early_costs(opening, _COST_LIMIT)
    return {
        inst
        for inst in opening
        if inst.op == "load" and not divergence[inst]
        if ops.address(inst) in early or not isinstance(ops.address(inst), Instruction)
    }


def _indices(region: Function) -> set[Value]:
    """The values that addresses are computed from."""
    found: set[Value] = set()
    for inst in reversed(list(region.instructions())):
        if inst.op == "gep" or (inst in found and inst.op not in ops.ACCESSES):
            found.update(inst.operands)
    return found


def _reaches_memory(block: Block) -> bool:
    return any(inst.op in ops.ACCESSES for inst in block.instructions)


class _Guesser:
    def __init__(self, region: Function, position: Position, axes: int, narrow_axes: int) -> None:
        self.graph = Graph(region)
        self.axes, self.narrow_axes = axes, narrow_axes
        self.divergence = Divergence(self.graph, position.sources, branch_axes=0)
        self.affine = Affine()
        self.ids = position.sources
        bounds = _opening_loads(region.blocks[0], self.divergence)
        self.early = early_costs(region.instructions(), _COST_LIMIT, bounds.__contains__)
        self.indices = _indices(region)
        self.build = Builder(Function(f"{region.name}.leaves_interior", I1))
        self.computed: dict[Value, Value] = {}
        self.tests: dict[int, list[Value]] = {}
        """By the axes that they vary along: a tile tests each row and each column only once."""
        self.replacements: dict[Value, Value] = {}
        self.weights: dict[Block, int] = {}
        for block in reversed(self.graph.order):
            own = len(block.instructions) << 3 * self.graph.depth(block)
            self.weights[block] = own + sum(self.weights[b] for b in self.graph.children[block])

    def run(self) -> None:
        reached = {self.graph.order[0]}
        for block in self.graph.order:
            if block not in reached:
                continue
            for inst in block.instructions:
                if inst in self.early and self.divergence[inst] & self.axes:
                    self._guess_clamp(inst)
            reached.update(self._guess_branch(block))

    def _guess_branch(self, block: Block) -> list[Block]:
        """Return the successors that the interior version can still reach."""
        branch = block.terminator
        if len(branch.blocks) < 2 or not self.divergence[branch] & self.axes:
            return branch.blocks
        condition = branch.operands[0]
        weights = [self.weights[to] if self._only_from(block, to) else 0 for to in branch.blocks]
        preferred = weights[0] >= weights[1]
        sides = (to for to, weight in zip(branch.blocks, weights, strict=True) if weight)
        only_folds = max(weights) <= _LIGHT_SIDE and not any(map(_reaches_memory, sides))
        if only_folds and (inside := self._outcome_inside(condition)) is not None:
            preferred = inside
        # A side that is marked as rare is never the interior, however much code it has.
        for outcome in map(bool, branch.numbers or (preferred, not preferred)):
            if condition in self.early and self._can_hold(condition, outcome):
                self._assume(condition, outcome)
                branch.operands[0] = constant(I1, outcome)
                return [branch.blocks[not outcome]]
        return branch.blocks

    def _outcome_inside(self, test: Value) -> bool | None:
        """Of a comparison with a bound: a small constant is the near edge, all else the far one."""
        if not isinstance(test, Instruction) or test.op != "icmp" or test.detail in ("eq", "ne"):
            return None
        (place, bound), predicate = test.operands, test.detail
        if self.divergence[bound]:
            place, bound, predicate = bound, place, ops.SWAPPED[predicate]
        if self.divergence[bound] or not isinstance(place.type, IntType) or self._slope(place) <= 0:
            return None
        number = number_of(bound)
        return (predicate[1] == "g") == (number is not None and number < _NEAR_EDGE)

    def _only_from(self, block: Block, successor: Block) -> bool:
        forward = (p for p in self.graph.predecessors[successor] if p is not block)
        return all(self.graph.dominates(successor, other) for other in forward)

    def _guess_clamp(self, inst: Instruction) -> None:
        """Of a position and a bound, the position wins. So does an index over its mirror image."""
        if inst.detail == "llvm.abs" and inst in self.indices:
            place = inst.operands[0]
            if self._rises_steadily(place):
                self._require(self.build.icmp("sge", self._compute(place), 0), inst)
                self.replacements[inst] = place
        if inst.detail == "llvm.usub.sat":
            self._guess_difference(inst)
        if inst.detail not in CLAMPS and inst.op != "select":
            return
        first, second = inst.operands[-2:]
        if not isinstance(inst.type, IntType) or inst.type is I1:
            return
        if not self.divergence[first] or self._slope(first) < 0 < self._slope(second):
            first, second = second, first
        is_mirrored = inst in self.indices and self._slope(second) < 0 < self._slope(first)
        has_bound = is_mirrored or not self.divergence[second]
        if not has_bound or not self._is_position(first) or self._is_local(first):
            return
        if inst.op != "select":
            operands = (self._compute(first), self._compute(second))
            self._require(self.build.icmp(_KEEPS_FIRST[inst.detail], *operands), inst)
        elif self._can_hold(inst.operands[0], first is inst.operands[1]):
            self._assume(inst.operands[0], first is inst.operands[1])
        else:
            return
        self.replacements[inst] = first
        self.computed[inst] = self._compute(first)  # Where that is wrong, the test fails already.

    def _guess_difference(self, inst: Instruction) -> None:
        """LLVM makes a saturating one of `max(x - 1, 0)`, since ids are not negative."""
        place, step = inst.operands
        if not isinstance(inst.type, IntType) or self.divergence[step]:
            return
        if self._rises_steadily(place):
            self._require(self.build.icmp("uge", self._compute(place), self._compute(step)), inst)
            inst.op, inst.detail, inst.flags = "sub", "", ""

    def _can_hold(self, condition: Value, outcome: bool) -> bool:
        """Whether a condition can plausibly have one outcome over long runs of work-items."""
        if not self.divergence[condition] or condition in self.replacements:
            return self.replacements.get(condition) is not constant(I1, not outcome)
        if not isinstance(condition, Instruction):
            return False
        op, operands = ops.as_logic(condition)
        if op in ("and", "or"):
            possible = [self._can_hold(operand, outcome) for operand in operands]
            return all(possible) if outcome == (op == "and") else any(possible)
        if op == "xor" and operands[1] is TRUE:
            return self._can_hold(operands[0], not outcome)
        if op != "icmp" or not isinstance(operands[0].type, IntType):
            return False
        if condition.detail == ("eq" if outcome else "ne"):
            return False
        return all(map(self._is_position, operands)) and not any(map(self._is_local, operands))

    def _rises_steadily(self, value: Value) -> bool:
        return self._slope(value) > 0 and self._is_position(value) and not self._is_local(value)

    def _slope(self, value: Value) -> int:
        """Its sign tells whether an integer rises or falls with the ids."""
        terms = self.affine.of(value, min(32, value.type.bits)).terms
        return sum(
            signed(factor, 32) * self._slope(self.replacements[term])
            if term in self.replacements
            else signed(factor, 32) * (term in self.ids)
            for term, factor in terms.items()
        )

    def _is_local(self, value: Value) -> bool:
        """Whether a value is a place inside the group, along an axis where that is narrow."""
        terms = self.affine.of(value, min(32, value.type.bits)).terms
        return bool(self.divergence[value] & self.narrow_axes) and terms.keys() <= self.ids.keys()

    def _is_position(self, value: Value) -> bool:
        """Whether a value moves steadily with the ids, if at all."""
        total = self.affine.of(value, min(32, value.type.bits))
        for term in total.terms:
            term = self.replacements.get(term) or term
            if not self.divergence[term] or term in self.ids:
                continue
            assert isinstance(term, Instruction)
            steady = term.op in ("mul", "or", "add", "sub", "zext", "sext") or term.detail in CLAMPS
            if not steady or not all(map(self._is_position, term.operands)):
                return False
        return True

    def _assume(self, condition: Value, outcome: bool) -> None:
        if condition in self.replacements:
            return
        op, operands = ops.as_logic(condition) if isinstance(condition, Instruction) else ("", [])
        are_open = all(each in self.early and each not in self.replacements for each in operands)
        if op == ("and" if outcome else "or") and are_open:
            for operand in operands:
                self._assume(operand, outcome)
        else:
            computed = self._compute(condition)
            self._require(computed if outcome else self.build.invert(computed), condition)
        self.replacements[condition] = constant(I1, outcome)

    def _compute(self, value: Value) -> Value:
        return recompute(self.build, value, self.computed, keep_flags=False)

    def _require(self, condition: Value, origin: Value) -> None:
        axes = self.divergence[origin] & self.axes
        self.tests.setdefault(axes, []).append(condition)

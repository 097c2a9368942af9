"""Cut a kernel at its barriers into regions, each of which runs for a whole work-group in turn.

A region is all that can be reached from the entry, or from a barrier, without passing another
barrier; blocks that several regions reach are copied. A value that lives across a barrier is, in
order of preference, computed again, kept once for the group in a *cell*, or kept for each
work-item in its private memory.
"""

from collections.abc import Mapping, Sequence

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.early import early_costs, recompute
from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.analysis.lanes import EVERY_ITEM, Position, PrivateLayout
from weftcl.compiler.analysis.liveness import live_on_entry
from weftcl.compiler.analysis.slot_sharing import share_slots
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import clone_blocks
from weftcl.compiler.ir.ssa import Variable, rebuild_ssa
from weftcl.compiler.ir.types import I1, I32, PTR, Type
from weftcl.compiler.ir.values import Block, Function, Instruction, Parameter, Value, constant
from weftcl.compiler.lower.simplify import simplify
from weftcl.protocol.tuples import NamedTuple

BARRIER = "__weft_barrier"
FINISHED = 0
"""In place of a region's number: the first region is never entered again."""
_RECOMPUTE_LIMIT = 24


class Cell(NamedTuple):
    """A value of the whole group. A region writes `address`, and reads `value` as at its start."""

    address: Parameter
    value: Parameter

    @classmethod
    def create(cls, type: Type) -> "Cell":
        return cls(Parameter(PTR), Parameter(type))


class Region(NamedTuple):
    function: Function
    successors: list[int]
    """If there are several, the region writes the one to take, unless it is `FINISHED`."""
    reads: Sequence[Cell] = ()


class Regions(NamedTuple):
    regions: list[Region]
    cells: list[Cell]
    next_region: Parameter
    """The address of an i32 that holds `FINISHED` at the start of each region."""
    counters: Mapping[Value, int] = {}
    """The values of cells that count the iterations of loops around barriers, with their steps."""

    @property
    def group_state(self) -> set[Value]:
        """The addresses to which all work-items write the same."""
        return {self.next_region, *(cell.address for cell in self.cells)}


def has_barrier(function: Function) -> bool:
    return any(inst.calls(BARRIER) for inst in function.instructions())


def split_regions(
    function: Function,
    position: Position,
    width: int,
    layout: PrivateLayout,
    has_locks: bool = False,
) -> Regions:
    """Needs normal loops. Under a lock, work-items read different values from one address."""
    if not has_barrier(function):
        return Regions([Region(function, [FINISHED])], [], Parameter(PTR))
    loads = (inst for inst in function.instructions() if has_locks and inst.op == "load")
    divergence = Divergence(Graph(function), position.sources | dict.fromkeys(loads, EVERY_ITEM))
    return _Splitter(function, divergence, position, width, layout).run()


class _Splitter:
    def __init__(
        self,
        function: Function,
        divergence: Divergence,
        position: Position,
        width: int,
        layout: PrivateLayout,
    ) -> None:
        self.function, self.divergence = function, divergence
        self.position, self.width, self.layout = position, width, layout
        self.next_region = Parameter(PTR)
        self.numbers: dict[Block, int] = {}
        """The region that starts at each block behind a barrier."""
        self.cells: dict[Value, Cell] = {}
        self.slots: dict[Value, int] = {}
        self.waiting_at: Value | None = None
        """Stands for the barrier that each item waits at, if some may have returned early."""
        for block in list(function.blocks):
            if self._cut_at_barriers(block) and block in divergence.partial:
                self.waiting_at = Value(I32)
        graph = Graph(function)
        costs = early_costs(
            graph.instructions(), _RECOMPUTE_LIMIT, lambda value: not divergence[value]
        )
        self.steps = {
            value: counter.step
            for loop in graph.loops
            if not self.numbers.keys().isdisjoint(loop.blocks)
            for phi, counter in find_counters(loop).items()
            for value in (phi, counter.advance)
            if counter.step
        }
        self.live = live_on_entry(graph, self.numbers.__contains__)
        self.kept = {start: _leaves(self.live[start], costs) for start in self.numbers}
        self.slot_owners = share_slots(
            [[value for value in kept if not self._in_cell(value)] for kept in self.kept.values()]
        )

    def _cut_at_barriers(self, block: Block) -> bool:
        instructions, block.instructions = block.instructions, []
        build = Builder(self.function, block)
        for inst in instructions:
            if inst.calls(BARRIER):
                after = self.function.new_block()
                self.numbers[after] = len(self.numbers) + 1
                build.jump(after)
                build.block = after
            else:
                build.append(inst)
        for successor in build.block.successors:
            for phi in successor.phis():
                phi.blocks = [build.block if source is block else source for source in phi.blocks]
        return build.block is not block

    def run(self) -> Regions:
        regions = [self._region(start) for start in [self.function.blocks[0], *self.numbers]]
        counters: dict[Value, int] = {
            self.cells[value].value: step
            for value, step in self.steps.items()
            if value in self.cells
        }
        return Regions(regions, list(self.cells.values()), self.next_region, counters)

    def _region(self, start: Block) -> Region:
        region = Function(f"region{self.numbers.get(start, 0)}")
        build = Builder(region)
        if self.waiting_at:
            self._admit(build, start)
        restored = {value: self._restore(build, value) for value in self.kept.get(start, [])}
        known = dict(restored)
        for inst in self.live[start]:
            recompute(build, inst, known)
        variables = {value: Variable(value.type) for value in [*restored, *self.live[start]]}
        for value, variable in variables.items():
            build.append(variable.set(known[value]))

        blocks = self._reachable(start)
        copies: dict[Value, Value] = {}
        twins = clone_blocks(blocks, copies)
        build.jump(twins[start])
        region.blocks += twins.values()
        exits = {block: block.successors[0] for block in blocks if self._ends_at_barrier(block)}
        successors = sorted({self.numbers[after] for after in exits.values()})
        if not all(block.successors for block in blocks):
            successors.insert(0, FINISHED)

        saves: list[tuple[Instruction, Value]] = []
        for block, after in exits.items():
            build.block = twins[block]
            build.block.instructions.pop()
            for value in self.kept[after]:
                saves.append((self._save(build, value, copies.get(value, value)), value))
            number = constant(I32, self.numbers[after])
            if self.waiting_at:
                self._save(build, self.waiting_at, number)
            if len(successors) > 1:
                build.store(number, self.next_region)
            build.ret()
        _read_through_variables(twins, variables, copies)
        rebuild_ssa(region)
        simplify(region)
        held = {self._slot_owner(value): loaded for value, loaded in restored.items()}
        unchanged = {
            store
            for store, value in saves
            if store.operands[0] is held.get(self._slot_owner(value))
        }
        for block in region.blocks:
            block.instructions = [inst for inst in block.instructions if inst not in unchanged]
        simplify(region)
        return Region(region, successors, [self.cells[v] for v in restored if v in self.cells])

    def _admit(self, build: Builder, start: Block) -> None:
        """Let in only the items that wait at this region's barrier, and mark them as gone."""
        assert self.waiting_at
        if start in self.numbers:
            waiting = build.icmp("eq", self._restore(build, self.waiting_at), self.numbers[start])
            inside, outside = build.function.new_block(), Builder(build.function)
            outside.ret()
            build.branch(waiting, inside, outside.block)
            build.block = inside
        self._save(build, self.waiting_at, constant(I32, FINISHED))

    def _ends_at_barrier(self, block: Block) -> bool:
        return any(successor in self.numbers for successor in block.successors)

    def _reachable(self, start: Block) -> list[Block]:
        blocks, seen = [start], {start}
        for block in blocks:
            fresh = [to for to in block.successors if to not in seen and to not in self.numbers]
            seen.update(fresh)
            blocks += fresh
        return blocks

    def _in_cell(self, value: Value) -> bool:
        return value is not self.waiting_at and not self.divergence[value]

    def _cell(self, value: Value) -> Cell:
        return self.cells.setdefault(value, Cell.create(value.type))

    def _slot_owner(self, value: Value) -> Value:
        return self.slot_owners.get(value, value)

    def _slot(self, build: Builder, value: Value) -> Value:
        value = self._slot_owner(value)
        type = I32 if value.type is I1 else value.type
        if value not in self.slots:
            self.slots[value] = self.layout.reserve(type.size, type.align) * self.width
        first = build.gep(self.position.memory, self.slots[value])
        return build.gep(first, self.position.lane, type.size)

    def _restore(self, build: Builder, value: Value) -> Value:
        if self._in_cell(value):
            return self._cell(value).value
        if value.type is I1:
            return build.icmp("ne", build.load(I32, self._slot(build, value)), 0)
        return build.load(value.type, self._slot(build, value))

    def _save(self, build: Builder, value: Value, current: Value) -> Instruction:
        if self._in_cell(value):
            return build.store(current, self._cell(value).address)
        widened = build.resize(current, I32) if value.type is I1 else current
        return build.store(widened, self._slot(build, value))


def _leaves(live: list[Instruction], costs: dict[Value, int]) -> list[Value]:
    """The values to keep, from which all of `live` can be computed again."""
    kept: list[Value] = []
    pending, seen = list(live), set(live)
    for value in pending:
        if value not in costs:
            kept.append(value)
            continue
        for operand in value.operands:
            if isinstance(operand, Instruction) and operand not in seen:
                seen.add(operand)
                pending.append(operand)
    return kept


def _read_through_variables(
    twins: dict[Block, Block], variables: dict[Value, Variable], copies: dict[Value, Value]
) -> None:
    """A value that lives across the barrier has two definitions: before it, and in the region."""
    variables = variables | {
        copies[v]: variable for v, variable in variables.items() if v in copies
    }
    inside = set(twins.values())
    phi_reads: list[tuple[Block, Instruction]] = []
    for block in twins.values():
        phis, rebuilt = block.phis(), []
        for phi in phis:
            pairs = [
                pair for pair in zip(phi.operands, phi.blocks, strict=True) if pair[1] in inside
            ]
            phi.operands, phi.blocks = (
                [value for value, _ in pairs],
                [source for _, source in pairs],
            )
        for inst in block.instructions:
            for index, operand in enumerate(inst.operands):
                if operand in variables:
                    read = inst.operands[index] = variables[operand].get()
                    if inst.op == "phi":
                        phi_reads.append((inst.blocks[index], read))
                    else:
                        rebuilt.append(read)
            rebuilt.append(inst)
            if inst in variables:
                rebuilt.append(variables[inst].set(inst))
        block.instructions = rebuilt
    for source, read in phi_reads:
        source.instructions.insert(-1, read)

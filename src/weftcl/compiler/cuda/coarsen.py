"""Give each thread several work-items, and interleave their instructions.

A thread then has several loads in flight, and LLVM merges the loads and the arithmetic that its
work-items have in common. A barrier is one instruction for them all.

Each work-item is a *copy* of the kernel. The copies run *jointly* while they agree at every branch.
Where they disagree, they run that branch's region *serially*, and go on jointly at its join.

Needs: a kernel that `can_interleave`, with calls of `COPY` in its ids.
Leaves: no such call. Loops may have several entries.
"""

from collections.abc import Callable, Sequence
from itertools import product

from weftcl.compiler.cuda.regions import BARRIER, Region, Regions, find_joins
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import incoming
from weftcl.compiler.ir.loop_hints import KEEP_ROLLED
from weftcl.compiler.ir.ssa import Variable, rebuild_ssa
from weftcl.compiler.ir.types import I32, LOCAL, VOID, space_of
from weftcl.compiler.ir.values import Block, Function, Instruction, Value, constant
from weftcl.protocol.kernel import Size

COPY = "weft.copy."
"""With a dimension after it: which of its thread's work-items this is, along that dimension."""
OPTIONAL = "!weft.optional !{}"
"""Marks a branch whose second target is right for every work-item, and only slower."""

_SHORT_REGION = 40
"""A longer region is not repeated for each copy, but run in a loop."""
_CROSS_LANE = (
    *("__weft_sub_group", "__weft_shuffle", "__weft_ballot", "__weft_active_lanes"),
    *("__weft_group_scratch", "asm "),
)


def can_interleave(function: Function) -> bool:
    """Whether work-items depend on each other through barriers alone, and keep no private array.

    Volatile and atomic accesses may mean that one waits for another, or for its warp.
    """
    for inst in function.instructions():
        if inst.op in ("load", "store") and not ops.is_plain_access(inst):
            return False
        if inst.op in ("alloca", "cmpxchg") or inst.detail.startswith(_CROSS_LANE):
            return False
    return True


def coarsen(function: Function, items: Size) -> bool:
    """Return False, with the function of no further use, if that cannot be done or cannot pay."""
    _unify_returns(function)
    graph = Graph(function)
    if not (joins := find_joins(graph)):
        return False
    sources = [inst for inst in function.instructions() if inst.detail.startswith(COPY)]
    regions = Regions(function, graph, joins, sources)
    from_data = regions.dependents(inst for inst in regions.varying if _is_data(inst))
    serial_only = set()
    for block, region in regions.of.items():
        inside = [inst for each in region.blocks for inst in each.instructions]
        if any(inst.calls(BARRIER) for inst in inside):
            return False
        if block in region.blocks:
            if block.terminator in from_data:  # It may be waiting, and its trips seldom agree.
                return False
        elif block.terminator in from_data or _gains_nothing_jointly(inside):
            serial_only.add(block)
    _Interleaver(function, graph, regions, serial_only, items).emit(graph.order[0])
    rebuild_ssa(function)
    return True


def _is_data(value: Value) -> bool:
    """Whether a branch on it may differ between neighbours anywhere, and not just at edges."""
    return isinstance(value, Instruction) and value.op in ("load", "fcmp", *ops.ATOMICS)


def _gains_nothing_jointly(inside: Sequence[Instruction]) -> bool:
    return len(inside) <= _SHORT_REGION and not any(
        inst.op == "load" and space_of(ops.address(inst).type) != LOCAL for inst in inside
    )


def _unify_returns(function: Function) -> None:
    ends = [block for block in function.blocks if not block.successors]
    build = Builder(function)
    for block in ends:
        block.instructions[-1] = Instruction("br", blocks=[build.block])
    build.ret()


class _Interleaver:
    """Values pass through variables, one for each copy. A phi has a second set for its operand."""

    def __init__(
        self,
        function: Function,
        graph: Graph,
        regions: Regions,
        serial_only: set[Block],
        items: Size,
    ) -> None:
        self._function = function
        self._headers = {loop.header for loop in graph.loops}
        self._regions = regions
        self._serial_only = serial_only
        self._places = list(product(*map(range, items[::-1])))
        self._copies = range(len(self._places))
        self._values: dict[Value, list[Variable]] = {}
        self._operands: dict[Value, list[Variable]] = {}
        for inst in function.instructions():
            if inst.type is not VOID:
                self._values[inst] = [Variable(inst.type) for _ in self._copies]
            if inst.op == "phi":
                self._operands[inst] = [Variable(inst.type) for _ in self._copies]
        self._joint: dict[Block, Block] = {}
        self._pending: list[Block] = []

    def emit(self, entry: Block) -> None:
        self._function.blocks = []
        self._joint_block(entry)
        while self._pending:
            block = self._pending.pop()
            build = Builder(self._function, self._joint[block])
            for inst in block.instructions[:-1]:
                if inst in self._regions.varying:
                    for copy in self._copies:
                        self._emit(build, inst, copy, [copy], self._jointly)
                else:
                    self._emit(build, inst, 0, self._copies, self._jointly)
            for copy in self._copies:
                self._pass_to_phis(build, block, copy, self._jointly)
            if block in self._regions.of:
                self._part(build, block, self._regions.of[block])
            else:
                self._end(build, block, 0, self._jointly, self._joint_block)

    def _jointly(self, value: Value) -> bool:
        return value in self._regions.varying

    def _joint_block(self, block: Block) -> Block:
        if block not in self._joint:
            self._joint[block] = self._function.new_block()
            self._pending.append(block)
        return self._joint[block]

    def _read(
        self, build: Builder, value: Value, copy: int, varies: Callable[[Value], bool]
    ) -> Value:
        if value not in self._values:
            return value
        return build.append(self._values[value][copy if varies(value) else 0].get())

    def _emit(
        self,
        build: Builder,
        inst: Instruction,
        copy: int,
        receivers: Sequence[int],
        varies: Callable[[Value], bool],
    ) -> None:
        result: Value
        if inst.op == "phi":
            result = build.append(self._operands[inst][copy].get())
        elif inst.detail.startswith(COPY):
            result = constant(inst.type, self._places[copy][2 - int(inst.detail[-1])])
        else:
            operands = [self._read(build, operand, copy, varies) for operand in inst.operands]
            result = build.append(inst.copy(operands))
        for receiver in receivers if inst in self._values else ():
            build.append(self._values[inst][receiver].set(result))

    def _pass_to_phis(
        self, build: Builder, block: Block, copy: int, varies: Callable[[Value], bool]
    ) -> None:
        for target in block.successors:
            for phi in target.phis():
                value = self._read(build, incoming(phi, block), copy, varies)
                build.append(self._operands[phi][copy].set(value))

    def _end(
        self,
        build: Builder,
        block: Block,
        copy: int,
        varies: Callable[[Value], bool],
        twin_of: Callable[[Block], Block],
    ) -> None:
        old = block.terminator
        new = old.copy([self._read(build, operand, copy, varies) for operand in old.operands])
        new.blocks = [twin_of(target) for target in old.blocks]
        build.append(new)

    def _part(self, build: Builder, block: Block, region: Region) -> None:
        branch = block.terminator
        if block not in self._serial_only:
            votes = [self._read(build, branch.operands[0], k, self._jointly) for k in self._copies]
            sides = 1 if branch.detail == OPTIONAL else 2
            for target in branch.blocks[:sides]:
                agree = votes[0]
                for vote in votes[1:]:
                    agree = build.binary("and", agree, vote)
                rest = self._function.new_block()
                build.branch(agree, self._joint_block(target), rest)
                build.block = rest
                votes = [build.invert(vote) for vote in votes]
        has_loop = not self._headers.isdisjoint(region.blocks)
        if not has_loop and sum(len(each.instructions) for each in region.blocks) <= _SHORT_REGION:
            for copy in self._copies:
                self._run_serially(build, block, region, copy)
        else:
            self._run_in_loop(build, block, region)
        build.jump(self._joint_block(region.join))

    def _run_serially(self, build: Builder, block: Block, region: Region, copy: int) -> None:
        made = {inst for each in region.blocks for inst in each.instructions}
        twins = {each: self._function.new_block() for each in (*region.blocks, region.join)}

        def varies(value: Value) -> bool:
            return value in made or value in self._regions.varying

        if block.terminator.detail == OPTIONAL:
            build.jump(twins[block.successors[1]])
        else:
            self._end(build, block, copy, varies, twins.__getitem__)
        for each in region.blocks:
            build.block = twins[each]
            for inst in each.instructions[:-1]:
                self._emit(build, inst, copy, [copy], varies)
            self._pass_to_phis(build, each, copy, varies)
            self._end(build, each, copy, varies, twins.__getitem__)
        build.block = twins[region.join]

    def _run_in_loop(self, build: Builder, block: Block, region: Region) -> None:
        """Each trip runs the first copy, and then moves every copy's variables one place down."""
        made = [inst for each in region.blocks for inst in each.instructions]
        used = (value for inst in (block.terminator, *made) for value in inst.operands)
        own = dict.fromkeys([*made, *filter(self._jointly, used)])
        rings = [self._values[value] for value in own if value in self._values]
        rings += [self._operands[phi] for b in (*region.blocks, region.join) for phi in b.phis()]
        with build.count(0, constant(I32, len(self._copies)), hint=KEEP_ROLLED):
            self._run_serially(build, block, region, 0)
            for ring in rings:
                values = [build.append(variable.get()) for variable in ring]
                for variable, value in zip(ring, [*values[1:], values[0]], strict=True):
                    build.append(variable.set(value))

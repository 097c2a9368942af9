"""The cycles of a piece of a kernel: a loop without its inner loops, or the code outside of all."""

from collections import defaultdict
from collections.abc import Container, Mapping

from weftcl.compiler.analysis.addresses import CLAMPS
from weftcl.compiler.analysis.induction import find_counters, trip_counts
from weftcl.compiler.analysis.lanes import COLUMN, ROW, Tile
from weftcl.compiler.analysis.row_walks import RowWalk, find_row_walk
from weftcl.compiler.cpu.cost.instructions import Pattern, Prices, is_locked
from weftcl.compiler.cpu.cost.pressure import lasting_registers, longest_path, peak_registers
from weftcl.compiler.cpu.cost.traffic import STALL_CYCLES, Traffic, reads_beside_stores
from weftcl.compiler.cpu.vectorize.group_accesses import group_accesses
from weftcl.compiler.cpu.vectorize.widen.transpose import PIECE_BYTES
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Loop
from weftcl.compiler.ir.types import IntType, VectorType
from weftcl.compiler.ir.values import Block, Instruction, Value

_ITERATIONS = 16
"""For a loop whose trip count is not known, unless its range says otherwise."""
_REFILL_ITERATIONS = 64
"""So long a loop under a test on data, inside another, mostly refills or empties a buffer. It is
then entered once for about as many turns as it has itself."""
_TAKEN = 0.7
"""How often one work-item takes a side of a branch on data, for each time that a vector does."""
_LEAST_SCALAR_COST = 0.375
_MISPREDICTION_COST = 4
_IDLE_LANES = 1.5
"""The price of a loop that lanes leave at different times."""
_ASSOCIATIVE = frozenset({"add", "sub", "mul", "and", "or", "xor"})


class Piece:
    def __init__(
        self,
        blocks: list[Block],
        loop: Loop | None,
        depths: Mapping[Block, int],
        prices: Prices,
        row: Value | None,
        unrolls: bool,
    ) -> None:
        """`depths` says how deep each block lies under branches on data."""
        self.loop, self.prices, self.addresses = loop, prices, prices.addresses
        self.width, self.machine, self.divergence = prices.width, prices.machine, prices.divergence
        self.runs, idle = self._runs_and_idling(depths)
        self.weight = self.runs * idle
        self.diverges = bool(loop and self._diverges(loop))
        self.patterns: dict[Instruction, Pattern] = {}
        self.traffic = Traffic(loop, self.addresses, self.width, row)
        self.costs: dict[Instruction, float] = {}
        self.scalar_operations = 0.0
        """The fewest that one work-item's code can have."""
        walk = find_row_walk(loop, self.addresses, PIECE_BYTES) if loop and self.width > 1 else None
        for block in blocks:
            self._price(block, depths[block], walk, unrolls)
        self.work: defaultdict[int, float] = defaultdict(float)
        """Operations, by the axes along which they differ."""
        for inst, cost in self.costs.items():
            self.work[self.divergence[inst] & (COLUMN | ROW)] += cost

        usual = (block for block in blocks if self.width > 1 or depths[block] < 2)
        code = [inst for block in usual for inst in block.instructions]
        latencies = {i: prices.latency(i, self.patterns.get(i) is Pattern.APART) for i in code}
        self.path = longest_path(latencies, None)
        # Counters run ahead, so what hangs on them alone holds no iteration up.
        phis = _recurrences(loop, latencies) if loop else []
        self.carried = longest_path(latencies, phis) if phis else int(bool(loop))
        operations = sum(self.work.values())
        self.is_long = operations >= self.machine.reorder_window
        """Whether the processor sees too little of it at once to fill the gaps in its chains."""
        may_stall = self.width > 1 and not (loop or self.is_long)
        self.stalls = may_stall and reads_beside_stores(self.patterns, self.addresses)
        self.spill_cost = (
            min(1, lasting_registers(code, prices) / operations) if self.is_long else 1
        )
        """The further operations for each one, if nothing stayed in a register."""
        self.live = peak_registers(code, loop, prices, self.patterns)
        if self.diverges:  # The mask, and a result that is kept for the lanes that have left.
            self.live[COLUMN | ROW] += 1 if self.machine.has_mask_registers else 2
        is_left_to_llvm = unrolls and self.width == 1 and self._is_straight(blocks)
        self.lanes_along_loop = self._lanes_along_loop(code, phis) if is_left_to_llvm else 1

    @property
    def is_open(self) -> bool:
        """Whether it is a loop with one count for all work-items, which may be of any size."""
        if not self.loop or self.diverges:
            return False
        counts = trip_counts(self.loop, self.addresses.affine, self.addresses.ranges)
        return bool(counts and counts.high > _ITERATIONS**3 > counts.low)

    @property
    def waits(self) -> bool:
        """Whether its pace is that of locked atomics, or of a chain such as a sparse row's sum.

        With known sizes, the sums of dense rows can go side by side.
        """
        operations = sum(self.work.values())
        locked = sum(self.costs[inst] for inst in self.patterns if is_locked(inst))
        is_chained = self.carried > max(1, operations / self.machine.operations_per_cycle)
        terms = (term for inst in self.patterns for term in self.addresses.of(inst).bytes.terms)
        is_sparse = self.width == 1 and any(term in self.patterns for term in terms)
        return 2 * locked > operations or (is_chained and is_sparse)

    def cycles(self, tile: Tile, fills_rows: bool) -> float:
        machine = self.machine
        operations = sum(cost * tile.copies(axes) for axes, cost in self.work.items())
        if tile.vectors == 1 and self.lanes_along_loop > 1:
            return self.weight * operations / machine.operations_per_cycle / self.lanes_along_loop
        operations += self.traffic.operations(tile)
        registers = sum(count * tile.copies(axes) for axes, count in self.live.items())
        spilled = max(0, registers - machine.registers) / max(1, registers)
        overlapped = self.path * operations / (operations + machine.reorder_window)
        # Further rows bring further streams through the cache, which spills then compete with.
        # Where little fits, even brief values go to the stack and come back.
        spill_cost = self.spill_cost if tile.rows == 1 else 1 + spilled
        issuing = operations * (1 + spilled * spill_cost) / machine.operations_per_cycle
        if self.is_long:  # Where the two limits are close, each of them holds the other up.
            issuing = (issuing**3 + overlapped**3) ** (1 / 3)
        cycles = max(issuing, self.carried, overlapped) + self.stalls * tile.rows * STALL_CYCLES
        cycles = self.traffic.delay(cycles, tile, fills_rows, spilled > 0.5, self.is_long)
        idle = 1.0
        if self.diverges and not self.traffic.far_steps:  # Squarer tiles agree more.
            idle += 0.15 * (tile.columns - 1) + 0.1 * (tile.rows - 1)
        return float(self.weight * idle * cycles)

    def _runs_and_idling(self, depths: Mapping[Block, int]) -> tuple[float, float]:
        """How often a work-item runs it, and how many times as often a vector does."""
        runs, idle, loop, addresses = 1.0, 1.0, self.loop, self.addresses
        while loop:
            fewest, most = trip_counts(loop, addresses.affine, addresses.ranges) or (1, _ITERATIONS)
            is_fixed = fewest == most
            trips = max(fewest, min(most, _ITERATIONS))
            is_conditional = loop.parent and depths[loop.header] > depths[loop.parent.header]
            if not (is_conditional and trips >= _REFILL_ITERATIONS):
                runs *= trips
            if self.width > 1 and not is_fixed and self._diverges(loop):
                idle = _IDLE_LANES
            loop = loop.parent
        return runs, idle

    def _diverges(self, loop: Loop) -> bool:
        return bool(self.divergence[loop.latches[0].terminator])

    def _price(self, block: Block, depth: int, walk: RowWalk | None, unrolls: bool) -> None:
        prices, is_scalar = self.prices, self.width == 1
        groups = {} if is_scalar else group_accesses(block, self.addresses)
        taken = _TAKEN**depth if is_scalar else 1
        for inst in block.instructions:
            share = taken * prices.packed.get(inst, 1)
            if inst.op not in ops.ACCESSES:
                self.costs[inst] = share * prices.cost(inst)
                continue
            pattern = self.patterns[inst] = prices.pattern(inst)
            step = abs(self.addresses.step(self.loop, inst)) if self.loop else 0
            fields = len(groups.get(inst, {0: inst}))
            copies = walk.copies if walk and inst in walk.accesses else 1
            cost = prices.access_cost(inst, pattern, fields * copies)
            in_pieces = unrolls and copies > 1 and not (walk and walk.is_ragged)
            self.costs[inst] = share * cost + self.traffic.add(inst, step, fields, in_pieces)
        costly = sum(self.costs[inst] > 0 for inst in block.instructions)
        self.scalar_operations += costly * _TAKEN**depth * _LEAST_SCALAR_COST
        if is_scalar and depth:
            self.costs[block.terminator] += taken * _MISPREDICTION_COST

    def _is_straight(self, usual: list[Block]) -> bool:
        """Whether it is a loop that branches only for rare cases, as `log` and `pow` do."""
        loop, graph = self.loop, self.divergence.graph
        if not loop or not loop.is_innermost:
            return False
        (latch,) = loop.latches
        exits_early = any(test in latch.phis() for test in latch.terminator.operands)
        return not exits_early and all(graph.dominates(block, latch) for block in usual)

    def _lanes_along_loop(self, code: list[Instruction], recurrences: list[Instruction]) -> float:
        """What LLVM gains by filling vectors from the iterations of one work-item's loop."""
        loop = self.loop
        if not loop or not self.patterns:
            return 1
        if not all(_can_reorder(phi, code) for phi in recurrences):
            return 1
        sizes = [16]  # Bytes are mostly widened for arithmetic.
        for access in self.patterns:
            type, step = ops.accessed_value(access).type, abs(self.addresses.step(loop, access))
            is_invariant = access.op == "load" and ops.address(access) not in self.costs
            if not ops.is_plain_access(access) or isinstance(type, VectorType):
                return 1
            if step != type.size and not is_invariant:
                return 1
            sizes.append(type.bits)
        if any(inst.op == "call" and inst.flags != "pure" for inst in loop.instructions()):
            return 1
        return max(1, self.machine.register_bits / max(sizes) / 2)


def _recurrences(loop: Loop, inside: Container[Value]) -> list[Instruction]:
    """The phis of a loop, but for those that gain the same amount in each iteration."""
    steady = {phi for phi, counter in find_counters(loop).items() if counter.amount not in inside}
    return [phi for phi in loop.header.phis() if phi not in steady]


def _can_reorder(phi: Instruction, code: list[Instruction]) -> bool:
    """Whether it is an integer that the loop only adds to, or the like, and never looks at."""
    users = [inst for inst in code if phi in inst.operands]
    return (
        isinstance(phi.type, IntType)
        and len(users) == 1
        and (users[0].op in _ASSOCIATIVE or users[0].detail in CLAMPS)
        and [inst for inst in code if users[0] in inst.operands] == [phi]
    )

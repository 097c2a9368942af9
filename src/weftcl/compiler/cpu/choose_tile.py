"""Choose how many vectors a region interleaves, by a rough model of its hottest code.

More vectors hide the latency of dependent chains, and share what does not differ between them.
They also need more registers, make longer code, and idle more in loops that lanes leave one by one.
"""

from collections import Counter

from weftcl.compiler.analysis.affine import Affine
from weftcl.compiler.analysis.data_branches import depth_under_data_branches
from weftcl.compiler.analysis.lanes import COLUMN, LANE, ROW, Tile
from weftcl.compiler.analysis.loop_steps import is_far, step_in
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.types import I1, LOCAL, PRIVATE, FloatType, VectorType, space_of
from weftcl.compiler.ir.values import Block, Instruction, Value

_SHAPES = [
    (2, 1),
    (1, 2),
    (4, 1),
    (2, 2),
    (1, 4),
    (8, 1),
    (4, 2),
    (2, 4),
    (1, 8),
    (4, 4),
    (2, 8),
    (1, 16),
]
_OPERATIONS_PER_CYCLE = 2
_REORDER_WINDOW = 80
_BRIEF_INSTRUCTIONS = 4
"""A value that is used up within so many is never spilled."""
_GAIN = 0.93
"""A larger tile must bring the time down to this."""
_ITERATIONS = 16
_LINE_BYTES = 64
_LINE_CYCLES = 12
_PREFETCHED_STREAMS = 16
_SHARED_REGISTERS = 3
_GATHER_CYCLES = 60
"""Until its slowest lane arrives, which is seldom from the first-level cache."""
_FAR_STEP_CYCLES = 30
"""For each jump to another page. Longer runs between the jumps make it count less."""
_FREE = frozenset({"phi", "gep", "bitcast", "freeze", "addrspacecast", "br", "ret", "extractvalue"})
_CHEAP_IF_SCALAR = _FREE | {"sext", "zext", "trunc", "add", "or", "shl", "mul", "icmp"}


def choose_tile(
    graph: Graph,
    affine: Affine,
    row: Value,
    width: int,
    machine: Machine,
    extent: tuple[int | None, int | None],
    budget: int,
) -> Tile:
    """`extent` has the columns and rows of items, where known; `budget` counts instructions."""
    rare = graph.rare_blocks()
    if width == 1:
        depths = depth_under_data_branches(graph, affine.divergence)
        rare.update(block for block in graph.order if depths[block] > 1)
    parts: dict[Loop | None, list[Block]] = {}
    for block in graph.order:
        if block not in rare:
            parts.setdefault(graph.loop_of.get(block), []).append(block)
    pieces = [_Piece(blocks, loop, affine, row, width, machine) for loop, blocks in parts.items()]
    sizes = Counter(affine.divergence[inst] for block in graph.order for inst in block.instructions)

    def time(tile: Tile) -> float:
        fills_rows = width * tile.columns == extent[0]
        return sum(piece.time(tile, fills_rows) for piece in pieces) / tile.vectors

    best = Tile(width)
    for columns, rows in _SHAPES:
        tile = Tile(width, columns, rows)
        fits = all(
            not n or n % step == 0 or n > 16 * step
            for n, step in zip(extent, (width * columns, rows), strict=True)
        )
        size = sum(count * tile.copies(varies) for varies, count in sizes.items())
        gain = _GAIN if tile.vectors > best.vectors else 0.99
        if fits and size <= budget and time(tile) < gain * time(best):
            best = tile
    return best


class _Piece:
    """A loop without its inner loops, or the code outside of all loops."""

    def __init__(
        self,
        blocks: list[Block],
        loop: Loop | None,
        affine: Affine,
        row: Value,
        width: int,
        machine: Machine,
    ) -> None:
        divergence = self.divergence = affine.divergence
        self.width, self.machine = width, machine
        self.weight = _ITERATIONS**loop.depth if loop else 1
        self.diverges = bool(loop and divergence[loop.latches[0].terminator])
        code = [inst for block in blocks for inst in block.instructions]
        self.gathers: set[Instruction] = set()
        self.fields: set[Instruction] = set()
        """Accesses to one part of each lane's vector or struct."""
        self.far_steps = 0
        """Accesses that jump to another page in each iteration."""
        self.lane_streams = 0
        """Accesses by which each lane walks through memory of its own."""
        self.transposing = 0
        """Accesses that are far apart between lanes, and neighbours between rows."""
        self.row_bytes: list[int] = []
        """What a vector writes of one row of a buffer, for each store that has such rows."""
        for inst in code:
            if inst.op in ops.ACCESSES and width > 1:
                self._classify(inst, loop, affine, row)
        self.work: Counter[int] = Counter()
        """Quarter operations, by the axes along which they differ."""
        for inst in code:
            self.work[divergence[inst] & (COLUMN | ROW)] += self._quarters(inst)
        latencies = {inst: self._latency(inst) for inst in code}
        self.path = _longest_path(latencies, None)
        self.carried = _longest_path(latencies, loop.header.phis()) if loop else 0
        operations = self.work.total() / 4
        self.is_long = operations >= _REORDER_WINDOW
        """Whether the processor sees too little of it at once to fill the gaps in its chains."""
        self.spill_cost = min(1, self._lasting(code) / operations) if self.is_long else 1
        """The further operations for each one, if nothing stayed in a register."""
        self.live = self._peak_registers(code, loop)
        if self.diverges:  # The mask, and a result that is kept for the lanes that have left.
            self.live[COLUMN | ROW] += 1 if machine.has_mask_registers else 2

    def _classify(self, access: Instruction, loop: Loop | None, affine: Affine, row: Value) -> None:
        address = affine.of_address(ops.address(access), 32)[1]
        stride, step = affine.likely_stride(address), step_in(loop, address) if loop else 0
        if stride and ops.accessed_value(access).type.size < abs(stride) <= _LINE_BYTES:
            self.fields.add(access)
        is_cached = space_of(ops.address(access).type) in (PRIVATE, LOCAL)
        if stride is None or abs(stride) > _LINE_BYTES or not ops.is_plain_access(access):
            self.gathers.add(access)
            self.lane_streams += 0 < abs(step) < _LINE_BYTES
            self.transposing += not is_cached and 0 < abs(address.terms.get(row, 0)) <= 16
        elif stride and is_far(step):
            self.far_steps += 1
        elif stride and access.op == "store" and not is_cached and self.divergence[access] & ROW:
            self.row_bytes.append(abs(stride) * self.width)

    def time(self, tile: Tile, fills_rows: bool) -> float:
        operations = sum(count * tile.copies(axes) for axes, count in self.work.items()) / 4
        registers = sum(count * tile.copies(axes) for axes, count in self.live.items())
        spilled = max(0, registers - self.machine.registers) / max(1, registers)
        overlapped = self.path * operations / (operations + _REORDER_WINDOW)
        # Further rows bring further streams through the cache, which spills then compete with.
        spill_cost = self.spill_cost if tile.rows == 1 else 1
        issuing = operations * (1 + spilled * spill_cost) / _OPERATIONS_PER_CYCLE
        if self.is_long:  # Where the two limits are close, each of them holds the other up.
            issuing = (issuing**3 + overlapped**3) ** (1 / 3)
        cycles = max(issuing, self.carried, overlapped)
        # Where most values live on the stack, longer runs gain less than their spills cost.
        jumps = tile.vectors if spilled > 0.5 else tile.rows
        cycles += self.far_steps * jumps * _FAR_STEP_CYCLES
        cycles += self.transposing * tile.columns * self.width * _LINE_CYCLES
        if tile.rows > 1 and not fills_rows:  # A later tile would wait for the same lines again.
            split_lines = sum(size * tile.columns < _LINE_BYTES for size in self.row_bytes)
            cycles += split_lines * tile.rows * _LINE_CYCLES
        if (
            self.lane_streams
            and self.lane_streams * self.width * tile.vectors > _PREFETCHED_STREAMS
        ):
            cycles *= tile.vectors
        idle = 1.0
        if self.diverges and not self.far_steps:  # Squarer tiles of work-items agree more.
            idle += 0.15 * (tile.columns - 1) + 0.1 * (tile.rows - 1)
        return float(self.weight * idle * cycles)

    def _registers(self, value: Value) -> int:
        if value.type is I1 and self.machine.has_mask_registers:
            return 0
        if self.width > 1 and self.divergence[value] & LANE:
            return self.machine.registers_for(self.width * value.type.bits)
        is_vector = isinstance(value.type, VectorType | FloatType)
        return self.machine.registers_for(value.type.bits) if is_vector else 0

    def _quarters(self, inst: Instruction) -> int:
        if inst.op in _FREE:
            return 0
        value = ops.accessed_value(inst) if inst.op in ops.ACCESSES else inst
        if inst in self.gathers:
            return 4 * self.width
        if inst.op == "load":
            return 3 * max(1, self._registers(value))
        if not self._registers(value):
            return 1 if inst.op in _CHEAP_IF_SCALAR and value.type is not I1 else 2
        if inst.op == "fdiv" or inst.detail == "llvm.sqrt":
            return 64 * self._registers(value)
        return (2 if inst.op in ("and", "or", "xor") else 4) * self._registers(value)

    def _latency(self, inst: Instruction) -> int:
        if inst in self.gathers:
            return _GATHER_CYCLES
        if inst.op in _FREE:
            return 0
        if inst.op == "fdiv" or inst.detail == "llvm.sqrt":
            return 20
        if inst.op == "load":
            return 6
        if inst.op == "mul":
            return 8
        if inst.detail == "llvm.fshl" and self._registers(inst):  # Only AVX-512 can rotate.
            return 1 if self.machine.has_mask_registers else 2
        return 4 if isinstance(inst.type.scalar, FloatType) or inst.op == "fcmp" else 1

    def _lasting(self, code: list[Instruction]) -> int:
        """The registers of all values that a lack of registers could send to the stack."""
        last_use = {operand: n for n, inst in enumerate(code) for operand in inst.operands}
        return sum(
            self._registers(inst)
            for n, inst in enumerate(code)
            if not 0 <= last_use.get(inst, n) - n <= _BRIEF_INSTRUCTIONS
        )

    def _peak_registers(self, code: list[Instruction], loop: Loop | None) -> Counter[int]:
        """By axes, at the point where most are live.

        Values from outside a loop do not count: instructions can read them from the stack.
        """
        inside = set(code)
        phis = loop.header.phis() if loop else []
        live = {operand for phi in phis for operand in phi.operands if operand in inside}
        now: Counter[int] = Counter({0: _SHARED_REGISTERS})
        for value in live:
            now[self.divergence[value] & (COLUMN | ROW)] += self._registers(value)
        peak = Counter(now)
        for inst in reversed(code):
            if inst.op == "phi":
                continue
            if inst in live:
                live.remove(inst)
                now[self.divergence[inst] & (COLUMN | ROW)] -= self._registers(inst)
            for operand in inst.operands:
                if operand in inside and operand not in live:
                    assert isinstance(operand, Instruction)
                    # Any other load can be an instruction's memory operand.
                    if operand.op != "load" or operand in self.fields:
                        live.add(operand)
                        now[self.divergence[operand] & (COLUMN | ROW)] += self._registers(operand)
            if now[COLUMN | ROW] + now[COLUMN] > peak[COLUMN | ROW] + peak[COLUMN]:
                peak = Counter(now)
        return peak


def _longest_path(latencies: dict[Instruction, int], phis: list[Instruction] | None) -> int:
    """Cycles along dependent instructions: any, or from a loop's phis round to them again."""
    finish: dict[Value, int] = dict.fromkeys(phis or (), 0)
    for inst, latency in latencies.items():
        ready = [finish[operand] for operand in inst.operands if operand in finish]
        if inst not in finish and (ready or phis is None):
            finish[inst] = max(ready, default=0) + latency
    ends = [operand for phi in phis for operand in phi.operands] if phis else latencies
    return max((finish.get(end, 0) for end in ends), default=0)

"""Emit scalar code for a whole tile of work-items.

A value that differs between lanes becomes a vector, and one that differs between the tile's columns
or rows is computed once for each; all else stays one scalar. So a matrix product loads each
operand once for all of the tile's vectors that share it, and independent chains hide each other's
latency.
Needs: linearized code with planned accesses, and one return.
"""

from collections.abc import Mapping, Sequence

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import COLUMN, LANE, ROW, Tile
from weftcl.compiler.cpu.lower_dot_products import DOT_PRODUCTS
from weftcl.compiler.cpu.lower_estimates import ESTIMATES
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.tune.narrow_products import UPPER_HALF
from weftcl.compiler.cpu.vectorize.widen.lane_by_lane import in_turn
from weftcl.compiler.cpu.vectorize.widen.memory import access
from weftcl.compiler.cpu.vectorize.widen.shared_accesses import SharedAccesses
from weftcl.compiler.cpu.vectorize.widen.sub_groups import SUB_GROUP_OPERATIONS
from weftcl.compiler.cpu.vectorize.widen.vectors import Vectors
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import reverse_postorder
from weftcl.compiler.ir.edges import add_incoming
from weftcl.compiler.ir.types import I1, I32, Type
from weftcl.compiler.ir.values import TRUE, Block, Function, Instruction, Value

WIDE = ".wide."
"""After the name of a callee, and before a digit for each argument that tells if it is a vector.
The sizes of interleaved words follow."""
_WIDE_AS_THEY_ARE = {*ESTIMATES, *DOT_PRODUCTS, UPPER_HALF}
_SCALAR_LAST_ARGUMENT = {"llvm.abs", "llvm.ctlz", "llvm.cttz", "llvm.is.fpclass", "llvm.powi"}


def widen(
    build: Builder,
    function: Function,
    tile: Tile,
    divergence: Divergence,
    bindings: Mapping[Value, Sequence[Value]],
    machine: Machine,
    shared: SharedAccesses | None = None,
) -> list[Value]:
    """Append the code at `build`, and return the elements of the function's result.

    `bindings` has each parameter's value: one for all, or one for each vector, row by row.
    """
    result = _Widener(build, tile, divergence, bindings, machine, shared).run(function)
    build.place = 0  # What the caller builds next belongs to no source line.
    return result


class _Widener:
    def __init__(
        self,
        build: Builder,
        tile: Tile,
        divergence: Divergence,
        bindings: Mapping[Value, Sequence[Value]],
        machine: Machine,
        shared: SharedAccesses | None,
    ) -> None:
        self.shared = shared
        self.build, self.tile, self.divergence = build, tile, divergence
        self.axes = tile.axes
        self.is_one_vector = tile.vectors == 1
        lanes = self.axes & LANE
        self.wide = {value for value, axes in divergence.varies.items() if axes & lanes}
        self.vectors = Vectors(build, tile.width, machine)
        self.values = dict(bindings)
        self.splats: dict[Value, Value] = {}
        self.phis: dict[Instruction, dict[int, Instruction]] = {}
        parts = range(tile.vectors)
        self.first_alike = {
            0: [0] * tile.vectors,
            COLUMN: [part % tile.columns for part in parts],
            ROW: [part - part % tile.columns for part in parts],
            COLUMN | ROW: list(parts),
        }
        """For each of the tile's vectors, the first one in which a value is the same."""

    def run(self, function: Function) -> list[Value]:
        build = self.build
        order = reverse_postorder(function.blocks[0])
        starts = {block: build.function.new_block() for block in order[1:]}
        starts[order[0]] = build.block
        ends: dict[Block, Block] = {}
        after, result = build.function.new_block(), []
        for block in order:
            build.block, self.splats = starts[block], {}
            phis = block.phis()
            for phi in phis:
                self._start_phi(phi)
            for phi in phis:
                self._read_phi(phi)
            for inst in block.instructions[len(phis) : -1]:
                self._instruction(inst)
            operands = [self._get(operand, 0) for operand in block.terminator.operands]
            if block.successors:
                branch = build.append(block.terminator.copy(operands))
                branch.blocks = [starts[successor] for successor in block.successors]
            else:
                result = operands
                build.jump(after)
            ends[block] = build.block
        for block in order:
            for phi in block.phis():
                self._complete(phi, ends)
        build.block = after
        return result

    def _start_phi(self, phi: Instruction) -> None:
        type = phi.type
        if self._is_wide(phi):
            # With no mask registers LLVM would pack a mask into half a register, and unpack it.
            keeps_bits = type is not I1 or self.vectors.machine.has_mask_registers
            type = self.vectors.widened(type if keeps_bits else I32)
        self.phis[phi] = {part: self.build.phi(type) for part in self._parts(phi)}

    def _read_phi(self, phi: Instruction) -> None:
        made: dict[int, Value] = dict(self.phis[phi])
        if phi.type is I1 and made[0].type.scalar is I32:
            made = {part: self.build.icmp("slt", twin, 0) for part, twin in made.items()}
        self.values[phi] = [made[part] for part in self._alike(phi)]

    def _complete(self, phi: Instruction, ends: dict[Block, Block]) -> None:
        for source, operand in zip(phi.blocks, phi.operands, strict=True):
            self.build.block, self.splats = ends[source], {}
            terminator = self.build.block.instructions.pop()
            for part, twin in self.phis[phi].items():
                value = self._get(operand, part, self._is_wide(phi))
                if phi.type is I1:
                    value = self.build.cast("sext", value, twin.type)
                add_incoming(twin, value, ends[source])
            self.build.append(terminator)

    def _is_wide(self, value: Value) -> bool:
        return value in self.wide

    def _alike(self, value: Value) -> list[int]:
        return self.first_alike[self.divergence[value] & self.axes & ~LANE]

    def _parts(self, value: Value) -> list[int]:
        return list(dict.fromkeys(self._alike(value)))

    def _get(self, value: Value, part: int, wide: bool = False) -> Value:
        found = self.values.get(value)
        scalar = value if found is None else found[part % len(found)]
        if not wide or self._is_wide(value):
            return scalar
        if scalar not in self.splats:
            self.splats[scalar] = self.vectors.splat(scalar)
        return self.splats[scalar]

    def _instruction(self, inst: Instruction) -> None:
        self.build.place = inst.place
        if self.is_one_vector:  # Most code is, and needs no search for what vectors share.
            self.values[inst] = [self._emit(inst, 0)]
            return
        alike = self._alike(inst)
        made = {part: self._emit(inst, part) for part in dict.fromkeys(alike)}
        self.values[inst] = [made[part] for part in alike]

    def _emit(self, inst: Instruction, part: int) -> Value:
        build, op, wide = self.build, inst.op, self._is_wide(inst)
        type = self.vectors.widened(inst.type) if wide else inst.type
        if op == "any":
            return self._any(inst, part)
        if op == "alloca":
            return build.alloca(inst.numbers[0], inst.align)
        operands = [self._get(operand, part) for operand in inst.operands]
        if op == "first_lane":
            return build.extract(operands[0], 0) if self._is_wide(inst.operands[0]) else operands[0]
        if ops.is_plain_access(inst):
            given = self.vectors, inst, operands, list(map(self._is_wide, inst.operands))
            return (self.shared and self.shared.call(*given)) or access(*given)
        is_own = (
            op == "call"
            and not inst.detail.startswith("llvm.")
            and inst.detail not in _WIDE_AS_THEY_ARE
        )
        if wide and is_own and inst.flags in (ops.PURE, ops.WIDENABLE):
            return self._call(inst, part, type)
        if op in ops.ACCESSES or (op == "call" and inst.flags != "pure"):
            if inst.detail in SUB_GROUP_OPERATIONS:
                operands = [self._get(operand, part, wide) for operand in inst.operands]
                return SUB_GROUP_OPERATIONS[inst.detail](self.vectors, inst, operands)
            if wide or inst.masked:
                return in_turn(
                    self.vectors, inst, operands, list(map(self._is_wide, inst.operands))
                )
        if wide and op != "gep":  # A shared pointer or condition makes cheaper code.
            first = op == "select" and not self._is_wide(inst.operands[0])
            end = len(operands) - (inst.detail in _SCALAR_LAST_ARGUMENT)
            operands[first:end] = [self._get(each, part, True) for each in inst.operands[first:end]]
        return build.emit(inst.copy(operands, type))

    def _call(self, inst: Instruction, part: int, type: Type) -> Value:
        """Of a version that `vectorize/calls.py` defines."""
        operands = [self._get(argument, part) for argument in inst.arguments]
        if inst.flags != ops.PURE:
            operands.append(self._get(inst.mask or TRUE, part, wide=True))
        digits = "".join(str(int(self._is_wide(argument))) for argument in inst.arguments)
        name = ".".join([inst.detail + WIDE + digits, *map(str, inst.numbers)])
        return self.build.append(
            Instruction("call", type, operands, name, inst.flags, inst.numbers)
        )

    def _any(self, inst: Instruction, part: int) -> Value:
        (mask,), across = inst.operands, inst.numbers[0] & self.axes
        alike = self.first_alike[(COLUMN | ROW) & ~across]
        parts = [other for other in range(self.tile.vectors) if alike[other] == alike[part]]
        first, *others = dict.fromkeys(self._get(mask, other) for other in parts)
        for other in others:
            first = self.build.binary("or", first, other)
        return self.vectors.any(first) if across & LANE and first.type is not I1 else first

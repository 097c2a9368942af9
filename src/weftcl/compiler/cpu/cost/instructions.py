"""What one instruction costs for a vector of work-items: operations, latency and registers."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.analysis.permutations import permutation_steps
from weftcl.compiler.analysis.reductions import Reductions
from weftcl.compiler.cpu.cost.calls import Work
from weftcl.compiler.cpu.machines import LINE_BYTES, Machine
from weftcl.compiler.cpu.tune.narrow_products import UPPER_HALF
from weftcl.compiler.cpu.tune.share_atomics import is_likely_shared
from weftcl.compiler.cpu.tune.tally_atomics import is_tallied
from weftcl.compiler.cpu.vectorize.choose_plan import choose_plan, runs_to_try
from weftcl.compiler.cpu.vectorize.widen.transpose import PIECE_BYTES
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.plans import Lookup, Piecewise
from weftcl.compiler.ir.types import I1, LOCAL, FloatType, VectorType, space_of
from weftcl.compiler.ir.values import Constant, Instruction, Value

_FREE = frozenset({"phi", "gep", "bitcast", "freeze", "addrspacecast", "br", "ret", "extractvalue"})
_SWIZZLES = frozenset({"extractelement", "insertelement", "shufflevector"})
_CHEAP_IF_SCALAR = frozenset({"sext", "zext", "trunc", "add", "or", "shl", "mul", "icmp"})
GATHER_CYCLES = 60
"""Until its slowest lane arrives, which is seldom from the first-level cache."""
_LOCKED_COST = 36
_HORIZONTAL_COST = 6
"""For combining the elements of one register."""
CACHE_BYTES = 32 * 1024
_MISS_COST = 8
"""For a register's worth of private memory, once the lanes' arrays outgrow the cache."""
_LARGE_TABLE_BYTES = 1024
_LARGE_TABLE_COST = 3
"""For each lane that looks into a large table of its own: together they crowd the cache."""


class Pattern(Enum):
    """How the lanes' addresses of an access lie."""

    TOGETHER = auto()
    """The same, or side by side."""
    FIELD = auto()
    """Close enough for shuffles, as the fields of small structs."""
    APART = auto()


class Prices:
    def __init__(
        self, addresses: Addresses, width: int, machine: Machine, callees: Mapping[str, Work]
    ) -> None:
        self.addresses, self.divergence = addresses, addresses.divergence
        self.width, self.machine, self.callees = width, machine, callees
        self._runs = runs_to_try(addresses, width)
        self._registers: dict[Value, int] = {}
        self.packed: dict[Instruction, float] = {}
        """The share of its cost that is left to an instruction that will be part of a vector."""

    def pack(self, reductions: Reductions) -> None:
        for pack in reductions.packs:
            share = self.machine.registers_for(len(pack) * pack[0].type.bits) / len(pack)
            self.packed |= dict.fromkeys(pack, share)
        for links, packs, single in reductions.found:
            steps = sum(self.packed[pack[0]] * len(pack) for pack in packs) + len(single)
            self.packed |= dict.fromkeys(links[1:], (steps + _HORIZONTAL_COST) / len(links))

    def pack_permutations(self, code: Iterable[Instruction]) -> None:
        for steps in permutation_steps(code):
            self.packed |= dict.fromkeys(steps, 1 / len(steps) / _elements(steps[0]))

    def is_wide(self, value: Value) -> bool:
        return self.width > 1 and bool(self.divergence[value] & LANE)

    def registers(self, value: Value) -> int:
        """Vector registers. A `float4` that differs between lanes takes them for each element."""
        if value not in self._registers:
            self._registers[value] = self._count_registers(value)
        return self._registers[value]

    def _count_registers(self, value: Value) -> int:
        type = value.type
        if type is I1 and self.machine.has_mask_registers:
            return 0
        if self.is_wide(value):
            return _elements(value) * self.machine.registers_for(self.width * type.scalar.bits)
        return (
            self.machine.registers_for(type.bits) if isinstance(type, VectorType | FloatType) else 0
        )

    def pattern(self, access: Instruction) -> Pattern:
        addresses = self.addresses
        if not self.is_wide(ops.address(access)):
            return Pattern.TOGETHER
        stride, type = addresses.likely_stride(access), ops.accessed_value(access).type
        if self._private_bytes(access):  # Its words will be interleaved by lane.
            return Pattern.TOGETHER if stride == 0 else Pattern.APART
        if addresses.stride(access) is None:
            plan = choose_plan(access, (0,), addresses, self.width, self.machine, self._runs)
            if isinstance(plan, Lookup) or (isinstance(plan, Piecewise) and stride is None):
                return Pattern.FIELD
        if stride is None:
            return Pattern.APART
        if abs(stride) <= type.scalar.size:
            return Pattern.TOGETHER
        return Pattern.FIELD if abs(stride) <= min(LINE_BYTES, 4 * type.size) else Pattern.APART

    def access_cost(self, access: Instruction, pattern: Pattern, neighbours: int) -> float:
        """`neighbours` counts the accesses, with this one, that move as one piece in each lane."""
        value, is_load = ops.accessed_value(access), access.op == "load"
        if access.op in ops.ATOMICS:
            return self._atomic_cost(access)
        if not ops.is_plain_access(access) and self.width > 1:
            return 2 * self.width
        if pattern is not Pattern.APART:
            registers = max(1, self.registers(value))
            if self._private_bytes(access) * self.width > CACHE_BYTES and self.width > 1:
                return registers * _MISS_COST
            return registers * (0.75 if is_load else 1) * (2 if pattern is Pattern.FIELD else 1)
        count = _elements(value)
        per_lane = self.machine.gather_cost if is_load else self.machine.scatter_cost
        if private_bytes := self._private_bytes(access):
            per_lane = _LARGE_TABLE_COST if private_bytes >= _LARGE_TABLE_BYTES else per_lane
        elif (piece := min(count * neighbours, 4, PIECE_BYTES // value.type.scalar.size)) > 1:
            per_lane = (2 if is_load else 3) / piece
        return per_lane * count * self.width

    def cost(self, inst: Instruction) -> float:
        """Of anything but an access."""
        if inst.op in _SWIZZLES and self.is_wide(inst):
            # With an index that is not constant, each element takes a test and a blend.
            is_fixed = inst.op == "shufflevector" or isinstance(inst.operands[-1], Constant)
            return 0 if is_fixed else 2 * _elements(inst.operands[0])
        if inst.op in _FREE:
            return 0
        if work := self.callees.get(inst.detail):
            if not self.is_wide(inst):
                return work.arithmetic * 0.75 + work.accesses
            arithmetic = max(work.arithmetic, work.bits * self.width / self.machine.register_bits)
            return arithmetic + work.accesses * self.machine.scatter_cost * self.width
        registers = self.registers(inst)
        if inst.op in ops.DIVISIONS:
            return max(1, registers) * (4 if isinstance(inst.operands[1], Constant) else 14)
        if not registers:
            beside_vectors = 0.25 if inst.op in _CHEAP_IF_SCALAR and inst.type is not I1 else 0.5
            return beside_vectors if self.width > 1 else 1.5 * beside_vectors
        if _is_slow(inst):
            is_single = not self.is_wide(inst) and inst.type.bits <= 128
            return self.machine.division_cost * registers / (2 if is_single else 1)
        return (0.5 if inst.op in ("and", "or", "xor") else 1) * registers

    def latency(self, inst: Instruction, is_apart: bool) -> int:
        if is_apart:
            return GATHER_CYCLES
        if inst.op in _FREE or inst in self.packed or (inst.op in _SWIZZLES and self.is_wide(inst)):
            return 0
        if _is_slow(inst):
            return 20
        if inst.op == "load":
            return 6
        if inst.op == "mul" or inst.detail == UPPER_HALF:
            return 8
        if isinstance(inst.type.scalar, FloatType) or inst.op == "fcmp":
            return 4
        if not self.registers(inst):
            return 1
        # Only AVX-512 can rotate.
        steps = 2 if inst.detail == "llvm.fshl" and not self.machine.has_mask_registers else 1
        return steps * self.machine.integer_latency

    def is_in_small_table(self, access: Instruction) -> bool:
        """Whether it is to a private array that stays in the cache for all lanes."""
        return 0 < self._private_bytes(access) < _LARGE_TABLE_BYTES

    def _atomic_cost(self, atomic: Instruction) -> float:
        one = _LOCKED_COST if is_locked(atomic) else 2
        if self.width == 1:
            return one
        is_combined = is_likely_shared(atomic, self.addresses)
        return one + self.width if is_combined else (one + 1) * self.width

    def _private_bytes(self, access: Instruction) -> int:
        root = self.addresses.of(access).root
        return root.numbers[0] if isinstance(root, Instruction) and root.op == "alloca" else 0


def is_locked(access: Instruction) -> bool:
    """Atomics on local memory or on a thread's own tally need no lock."""
    if access.op not in ops.ATOMICS:
        return False
    return space_of(ops.address(access).type) != LOCAL and not is_tallied(access)


def _elements(value: Value) -> int:
    return value.type.count if isinstance(value.type, VectorType) else 1


def _is_slow(inst: Instruction) -> bool:
    return inst.op == "fdiv" or inst.detail == "llvm.sqrt"

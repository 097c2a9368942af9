"""Small operations on vectors of lanes, and on their masks."""

from collections.abc import Sequence

from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.errors import NotVectorizableError
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import (
    I1,
    VOID,
    ArrayType,
    StructType,
    Type,
    VectorType,
    integer,
    vector,
)
from weftcl.compiler.ir.values import (
    Instruction,
    Value,
    constant,
    constant_vector,
    is_undefined,
    undefined,
)

_FORWARDED_BYTES = 32
"""Recent Xeons are slow to load one element from a larger store that is still under way."""
_UNPACKING_SLOT = -1


class Vectors:
    def __init__(self, build: Builder, width: int, machine: Machine) -> None:
        self.build, self.width, self.machine = build, width, machine
        self._scratch: dict[tuple[int, int], Value] = {}

    def widened(self, type: Type) -> Type:
        if isinstance(type, StructType):
            return StructType([self.widened(field) for field in type.fields])
        if isinstance(type, ArrayType | VectorType):
            raise NotVectorizableError(f"a value of type {type} differs between work-items")
        return type if type is VOID else vector(type, self.width)

    def splat(self, value: Value) -> Value:
        type = self.widened(value.type)
        if is_undefined(value):
            return undefined(type)
        if isinstance(type, StructType):
            return self.struct([self.splat(field) for field in self.fields(value)])
        return self.build.splat(value, self.width)

    def fields(self, value: Value) -> list[Value]:
        """The fields of a struct; any other value alone."""
        if not isinstance(value.type, StructType):
            return [value]
        return [
            self.build.emit(Instruction("extractvalue", type, [value], numbers=(index,)))
            for index, type in enumerate(value.type.fields)
        ]

    def struct(self, fields: list[Value]) -> Value:
        type = StructType([field.type for field in fields])
        whole: Value = undefined(type)
        for index, field in enumerate(fields):
            whole = Instruction("insertvalue", type, [whole, field], numbers=(index,))
            self.build.append(whole)
        return whole

    def steps(self, type: Type, step: int = 1) -> Value:
        """0, step, 2 * step and so on."""
        return constant_vector([constant(type, lane * step) for lane in range(self.width)])

    def bits(self, mask: Value) -> Value:
        return self.build.cast("bitcast", mask, integer(self.width))

    def any(self, mask: Value) -> Value:
        return mask if mask.type is I1 else self.build.icmp("ne", self.bits(mask), 0)

    def all(self, mask: Value) -> Value:
        return mask if mask.type is I1 else self.build.icmp("eq", self.bits(mask), -1)

    def scratch(self, size: int, slot: int = 0) -> Value:
        """Stack memory for the length of one instruction. Each `slot` is another piece."""
        if (size, slot) not in self._scratch:
            self._scratch[size, slot] = self.build.alloca(size, 128 if size > 64 else 64)
        return self._scratch[size, slot]

    def spill(self, lanes: Value, slot: int) -> Value:
        """Scratch memory with a vector in it. The stores are volatile, so that LLVM keeps them."""
        build, size = self.build, lanes.type.scalar.size
        memory, count = (
            self.scratch(size * self.width, slot),
            min(self.width, _FORWARDED_BYTES // size),
        )
        for first in range(0, self.width, count):
            piece = build.shuffle(lanes, range(first, first + count))
            build.store(piece, build.gep(memory, first, size), 16).flags = "volatile"
        return memory

    def unpack(self, lanes: Value) -> list[Value]:
        """Each lane as a scalar. A load from the stack is cheaper than an extraction."""
        build, type = self.build, lanes.type.scalar
        memory = self.spill(lanes, _UNPACKING_SLOT)
        loads = [build.load(type, build.gep(memory, n, type.size)) for n in range(self.width)]
        for load in loads:
            load.flags = "volatile"
        return list(loads)

    def concatenate(self, pieces: Sequence[Value]) -> Value:
        """One vector that starts with all the pieces, which are vectors of one type."""
        while len(pieces) > 1:
            type = pieces[0].type
            assert isinstance(type, VectorType)
            pairs = zip(pieces[::2], [*pieces[1::2], None], strict=False)
            pieces = [self.build.shuffle(low, range(2 * type.count), high) for low, high in pairs]
        return pieces[0]

    def or_harmless(self, mask: Value, address: Value, size: int) -> Value:
        """`address` where `mask` holds; elsewhere scratch memory, which spares a branch."""
        harmless = self.build.cast("addrspacecast", self.scratch(size), address.type.scalar)
        if isinstance(address.type, VectorType):
            harmless = self.splat(harmless)
        return self.build.select(mask, address, harmless)

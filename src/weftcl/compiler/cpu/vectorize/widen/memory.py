"""Loads and stores for all lanes at once, as `plan_accesses` planned them.

A lane that is switched off touches no memory: it is masked, or pointed at scratch memory.
"""

from collections.abc import Callable, Sequence

from weftcl.compiler.cpu.vectorize.widen.vectors import Vectors
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.types import I1, I32, VOID, StructType, VectorType, vector
from weftcl.compiler.ir.values import (
    TRUE,
    Instruction,
    Value,
    constant,
    constant_vector,
    splat,
    zero,
)

_ALWAYS_SHUFFLED = 4
"""Up to this stride in elements, even one field is cheaper to shuffle out than to gather."""


def access(
    vectors: Vectors, inst: Instruction, operands: list[Value], wide: Sequence[bool]
) -> Value:
    """`wide` says which operands are vectors of lanes."""
    if not inst.detail:
        return _shared_address(vectors, inst, operands, wide)
    values = [
        operand if is_wide or index == ops.address_index(inst) else vectors.splat(operand)
        for index, (operand, is_wide) in enumerate(zip(operands, wide, strict=True))
    ]
    mover = _Mover(vectors, inst, vectors.fields(values[0]) if inst.op == "store" else [])
    address, mask = values[ops.address_index(inst)], values[-1] if inst.masked else None
    results = (mover.strided if inst.detail == "strided" else mover.scattered)(address, mask)
    return vectors.struct(results) if len(results) > 1 else next(iter(results), address)


def _shared_address(
    vectors: Vectors, inst: Instruction, operands: list[Value], wide: Sequence[bool]
) -> Value:
    build, twin = vectors.build, inst.copy(operands)
    mask = twin.operands.pop() if inst.masked else None
    twin.masked = False
    if inst.op == "store" and wide[0]:  # If the lanes disagree, any of them may win.
        lane: Value | int = 0
        if mask and wide[-1]:
            bits = build.binary("or", vectors.bits(mask), 1 << vectors.width - 1)
            lane = build.resize(build.pure_call("llvm.cttz", bits.type, bits, TRUE), I32)
        twin.operands[0] = build.extract(operands[0], lane)
    if mask:
        index, size = ops.address_index(inst), ops.accessed_value(twin).type.size
        twin.operands[index] = vectors.or_harmless(vectors.any(mask), operands[index], size)
    return build.append(twin)


def is_shuffled(stride: int, size: int, fields: int) -> bool:
    """Whether a strided access moves whole vectors, and sorts them out by shuffles."""
    elements = stride // size
    return stride % size == 0 and 1 < elements <= max(_ALWAYS_SHUFFLED, 2 * fields)


class _Mover:
    """Each method returns the loaded fields, or nothing for a store."""

    def __init__(self, vectors: Vectors, inst: Instruction, stored: list[Value]) -> None:
        self.vectors, self.build, self.inst, self.stored = vectors, vectors.build, inst, stored
        moved = ops.accessed_value(inst).type
        self.element = moved.fields[0] if isinstance(moved, StructType) else moved
        self.type = vectors.widened(self.element)
        self.offsets = inst.numbers[1:] or (0,)

    def strided(self, address: Value, mask: Value | None) -> list[Value]:
        stride, size = self.inst.numbers[0], self.element.size
        machine = self.vectors.machine

        def lane_by_lane() -> list[Value]:
            results = []
            for index, offset in enumerate(self.offsets):
                first = self.build.gep(address, offset)
                stored = self.stored[index : index + 1]
                if mask is None:
                    results += self._one_by_one(first, stride, stored)
                else:
                    pointers = self.build.gep(first, self.vectors.steps(I32, stride))
                    results += self._gather(pointers, mask, stored)
            return results

        if self.element.bits != 8 * size:
            return lane_by_lane()
        if abs(stride) == size:
            if mask is None or self._can_mask():
                return self._masked_run(address, mask, stride < 0)
            return self._if_full(mask, lambda: self._run(address, None, stride < 0), lane_by_lane)
        has_gaps = len(self.offsets) * size < stride
        if not is_shuffled(stride, size, len(self.offsets)) or (
            self.stored and has_gaps and not machine.has_mask_registers
        ):
            return lane_by_lane()
        if mask is None:
            return self._shuffled(address)
        return self._if_full(mask, lambda: self._shuffled(address), lane_by_lane)

    def scattered(self, pointers: Value, mask: Value | None) -> list[Value]:
        """Where the lanes are likely to be neighbours, look, and move them as one if they are."""
        build = self.build
        if not self.inst.numbers or self.element.bits != 8 * self.element.size:
            return self._gather(pointers, mask, self.stored)
        shared, index = _shared_pointer(pointers)
        if shared and index and isinstance(pointers, Instruction):
            index, unit = build.freeze(index), pointers.numbers[0]
            first = build.extract(index, 0)
            start = build.gep(shared, first, unit)
            steps = self.vectors.steps(I32, self.element.size // unit)
            in_place = build.icmp("eq", index, build.add(self.vectors.splat(first), steps))
            if self.element.size % unit:
                return self._gather(pointers, mask, self.stored)
        else:
            frozen = build.freeze(pointers)
            start = build.extract(frozen, 0)
            expected = build.gep(start, self.vectors.steps(I32, self.element.size))
            in_place = build.icmp("eq", frozen, expected)
        maskable = mask if self._can_mask() else None
        if maskable:
            in_place = build.binary("or", in_place, build.invert(maskable))
        elif mask:
            in_place = build.binary("and", in_place, mask)
        return self._if_full(
            in_place,
            lambda: self._masked_run(start, maskable, False),
            lambda: self._gather(pointers, mask, self.stored),
        )

    def _if_full(
        self, mask: Value, fast: Callable[[], list[Value]], slow: Callable[[], list[Value]]
    ) -> list[Value]:
        return self.build.either(self.vectors.all(mask), fast, slow, likely=True)

    def _can_mask(self) -> bool:
        machine = self.vectors.machine
        return machine.has_mask_registers or machine.can_mask(self.element)

    def _masked_run(self, address: Value, mask: Value | None, backwards: bool) -> list[Value]:
        if mask is None or not self.stored or self.vectors.machine.has_mask_registers:
            return self._run(address, mask, backwards)
        return self._if_full(  # AMD's masked stores are many times slower than plain ones.
            mask,
            lambda: self._run(address, None, backwards),
            lambda: self._run(address, mask, backwards),
        )

    def _run(self, address: Value, mask: Value | None, backwards: bool) -> list[Value]:
        """Neighbouring elements."""
        width = self.vectors.width
        order = range(width)[::-1] if backwards else range(width)
        if backwards:
            address = self.build.gep(address, 1 - width, self.element.size)
        mask = mask and self.build.shuffle(mask, order)
        stored = [self.build.shuffle(value, order) for value in self.stored]
        return [
            self.build.shuffle(value, order) for value in self._move(address, mask, stored, width)
        ]

    def _shuffled(self, address: Value) -> list[Value]:
        """Fields of an array of structs, with all lanes on."""
        build, width = self.build, self.vectors.width
        step = self.inst.numbers[0] // self.element.size
        fields = [offset // self.element.size for offset in self.offsets]
        count = width * step
        if not self.stored:
            # Gaps between lanes lie inside the buffer. What follows the last field may not.
            span = count - step + fields[-1] + 1
            inside = None
            if span < count and self.vectors.machine.can_mask(self.element):
                inside = constant_vector([constant(I1, n < span) for n in range(count)])
            (whole,) = self._move(address, inside, [], count if inside else span)
            return [build.shuffle(whole, range(field, count, step)) for field in fields]
        joined = _concatenate(self.vectors, self.stored)
        lanes = [
            fields.index(n % step) * width + n // step if n % step in fields else -1
            for n in range(count)
        ]
        written = constant_vector([constant(I1, lane >= 0) for lane in lanes])
        gaps = written if len(fields) < step else None
        return self._move(address, gaps, [build.shuffle(joined, lanes)], count)

    def _move(
        self, address: Value, mask: Value | None, stored: list[Value], count: int
    ) -> list[Value]:
        build, align, type = self.build, self._align(), vector(self.element, count)
        if stored and mask:
            build.call("llvm.masked.store", VOID, stored[0], address, mask, align=align)
        elif stored:
            build.store(stored[0], address, align)
        elif mask:
            loaded = build.call("llvm.masked.load", type, address, mask, zero(type), align=align)
            # LLVM 22 moves the load down to a select on the same mask, past any store in between
            # (llvm-project issue 215453). It does not see through a freeze.
            return [build.freeze(loaded)]
        else:
            return [build.load(type, address, align)]
        return []

    def _one_by_one(self, first: Value, stride: int, stored: list[Value]) -> list[Value]:
        """With addresses this cheap, that beats a gather, which many processors only emulate."""
        build, align = self.build, self._align()
        places = [build.gep(first, lane * stride) for lane in range(self.vectors.width)]
        if not stored:
            return [build.pack([build.load(self.element, place, align) for place in places])]
        for lane, place in enumerate(places):
            build.store(build.extract(stored[0], lane), place, align)
        return []

    def _gather(self, pointers: Value, mask: Value | None, stored: list[Value]) -> list[Value]:
        build, machine, align = self.build, self.vectors.machine, self._align()
        native = (machine.can_scatter if stored else machine.can_gather)(self.element)
        if mask and not native:
            pointers, mask = self.vectors.or_harmless(mask, pointers, self.element.size), None
        mask = mask or splat(TRUE, self.vectors.width)
        if stored:
            build.call("llvm.masked.scatter", VOID, stored[0], pointers, mask, align=align)
            return []
        type = self.type
        return [build.call("llvm.masked.gather", type, pointers, mask, zero(type), align=align)]

    def _align(self) -> int:
        return min(self.inst.align, self.element.align)


def _shared_pointer(pointers: Value) -> tuple[Value | None, Value | None]:
    """The pointer and the 32-bit indices that a vector of pointers is made of, if it is."""
    if isinstance(pointers, Instruction) and pointers.op == "gep":
        base, index = pointers.operands
        if not isinstance(base.type, VectorType) and index.type.scalar is I32:
            return base, index
    return None, None


def _concatenate(vectors: Vectors, pieces: list[Value]) -> Value:
    """One vector that starts with all the pieces."""
    count = vectors.width
    while len(pieces) > 1:
        count *= 2
        pairs = zip(pieces[::2], [*pieces[1::2], None], strict=False)
        pieces = [vectors.build.shuffle(low, range(count), high) for low, high in pairs]
    return pieces[0]

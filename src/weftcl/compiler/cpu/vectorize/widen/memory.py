"""Loads and stores for all lanes at once, as `plan_accesses` planned them.

A lane that is switched off writes no memory and causes no fault. It is masked, pointed at scratch
memory, or reads in the page of a lane that is on.
"""

from collections.abc import Callable, Sequence
from functools import partial

from weftcl.compiler.analysis.addresses import PAGE_BYTES, address_steps, variable_bytes
from weftcl.compiler.cpu.vectorize.widen.fields import Fields
from weftcl.compiler.cpu.vectorize.widen.lookup import look_up_in_table, look_up_nearby
from weftcl.compiler.cpu.vectorize.widen.mover import Mover, shared_pointer
from weftcl.compiler.cpu.vectorize.widen.transpose import PIECE_BYTES
from weftcl.compiler.cpu.vectorize.widen.vectors import Vectors
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.plans import Gather, Lookup, Piecewise, Strided
from weftcl.compiler.ir.types import GLOBAL, I1, I32, StructType, integer, space_of
from weftcl.compiler.ir.values import (
    TRUE,
    Global,
    Instruction,
    Value,
    constant,
    constant_vector,
    zero,
)

_ALWAYS_SHUFFLED = 4
"""Up to this stride in elements, even one field is cheaper to shuffle out than to gather."""
_TRANSPOSED = 8
"""From this stride in elements, sorting whole vectors out takes more shuffles than transposing."""


def is_shuffled(plan: Strided, size: int) -> bool:
    """Whether a strided access moves whole vectors, and sorts them out by shuffles."""
    elements, rest = divmod(plan.stride, size)
    most = max(_ALWAYS_SHUFFLED, min(2 * len(plan.offsets), _TRANSPOSED - 1 if size >= 4 else 16))
    return not rest and 1 < elements <= most


def access(
    vectors: Vectors, inst: Instruction, operands: list[Value], wide: Sequence[bool]
) -> Value:
    """`wide` says which operands are vectors of lanes."""
    plan = inst.plan
    if plan is None:
        return _shared_address(vectors, inst, operands, wide)
    values = [
        operand if is_wide or index == ops.address_index(inst) else vectors.splat(operand)
        for index, (operand, is_wide) in enumerate(zip(operands, wide, strict=True))
    ]
    moved = ops.accessed_value(inst).type
    element = moved.fields[0] if isinstance(moved, StructType) else moved
    stored = vectors.fields(values[0]) if inst.op == "store" else []
    planned = _Access(
        Mover(vectors, element, inst.align), stored, values[-1] if inst.masked else None
    )
    address = values[ops.address_index(inst)]
    match plan:
        case Strided():
            results = planned.strided(address, plan)
        case Piecewise():
            results = planned.piecewise(address, plan)
        case Gather():
            results = planned.gather(address, plan)
        case Lookup():
            results = planned.look_up(address, plan)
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


class _Access:
    """Each method returns the loaded fields, or nothing for a store."""

    def __init__(self, mover: Mover, stored: list[Value], mask: Value | None) -> None:
        self.mover, self.stored, self.mask = mover, stored, mask
        self.vectors, self.build, self.element = mover.vectors, mover.build, mover.element
        self.machine = mover.vectors.machine

    def strided(self, address: Value, plan: Strided) -> list[Value]:
        size, mask = self.element.size, self.mask

        def lane_by_lane(mask: Value | None = mask) -> list[Value]:
            return Fields.at_stride(self.mover, address, plan.stride, mask).move(
                plan.offsets, self.stored
            )

        if self.element.bits != 8 * size:
            return lane_by_lane()
        if abs(plan.stride) == size:
            backwards = plan.stride < 0
            if mask is None or self._can_mask():
                return self._masked_run(address, mask, backwards)
            whole = partial(self._run, mask=None, backwards=backwards)
            return self._whole_if_possible(address, plan.stride, mask, whole, lane_by_lane)
        has_gaps = len(plan.offsets) * size < plan.stride
        if not is_shuffled(plan, size) or (
            self.stored and has_gaps and not self.machine.has_mask_registers
        ):
            return lane_by_lane()
        if mask is None or self.machine.has_mask_registers:
            return self._shuffled(address, plan, mask)
        whole = partial(self._shuffled, plan=plan, mask=None)
        return self._whole_if_possible(address, plan.stride, mask, whole, lane_by_lane)

    def piecewise(self, pointers: Value, plan: Piecewise) -> list[Value]:
        build, indexed, pieces = self.build, shared_pointer(pointers), []
        mover = Mover(Vectors(build, plan.lanes, self.machine), self.element, self.mover.align)
        for first in range(0, self.vectors.width, plan.lanes):
            if indexed:
                start = build.gep(indexed[0], build.extract(indexed[1], first), indexed[2])
            else:
                start = build.extract(pointers, first)
            lanes = range(first, first + plan.lanes)
            stored = [build.shuffle(value, lanes) for value in self.stored]
            mask = self.mask and build.shuffle(self.mask, lanes)
            pieces.append(_Access(mover, stored, mask).piece(start, plan))
        return [self.vectors.concatenate(field) for field in zip(*pieces, strict=True)]

    def piece(self, start: Value, plan: Piecewise) -> list[Value]:
        if plan.stride > plan.offsets[-1]:
            return self.strided(start, Strided(plan.stride, plan.offsets))
        build, loaded = self.build, []
        for number, offset in enumerate(plan.offsets):  # The fields lie beyond the next lane.
            address, stored = build.gep(start, offset), self.stored[number : number + 1]
            if plan.stride:
                loaded += self.mover.run(address, self.mask, stored, plan.lanes)
            else:
                element = build.load(self.element, address, self.mover.align)
                loaded.append(self.vectors.splat(element))
        return loaded

    def gather(self, pointers: Value, plan: Gather) -> list[Value]:
        """Where the lanes are likely to be neighbours, look, and move them as one if they are."""
        build, mask, size, stride = self.build, self.mask, self.element.size, plan.likely_stride

        def anywhere() -> list[Value]:
            return Fields.at_pointers(self.mover, pointers, mask).move(plan.offsets, self.stored)

        if not stride or self.element.bits != 8 * size:
            return anywhere()
        if indexed := shared_pointer(pointers):
            shared, index, unit = indexed
            if stride % unit:
                return anywhere()
            index = build.freeze(index)
            first = build.extract(index, 0)
            start = build.gep(shared, first, unit)
            expected = build.add(self.vectors.splat(first), self.vectors.steps(I32, stride // unit))
            in_place = build.icmp("eq", index, expected)
        else:
            frozen = build.freeze(pointers)
            start = build.extract(frozen, 0)
            in_place = build.icmp("eq", frozen, build.gep(start, self.vectors.steps(I32, stride)))
        can_mask = self._can_mask() if stride == size else self.machine.has_mask_registers
        maskable = mask if can_mask else None
        if maskable:
            in_place = build.binary("or", in_place, build.invert(maskable))
        elif mask:
            in_place = build.binary("and", in_place, mask)
        together = _Access(self.mover, self.stored, maskable)
        regular = Strided(stride, plan.offsets)
        return self._if_full(in_place, lambda: together.strided(start, regular), anywhere)

    def look_up(self, pointers: Value, plan: Lookup) -> list[Value]:
        build, vectors, indexed = self.build, self.vectors, shared_pointer(pointers)
        bits = vectors.widened(integer(self.element.bits))
        assert indexed
        array, index, unit = indexed

        def gather() -> list[Value]:
            loaded = Fields.at_pointers(self.mover, pointers, self.mask).move(plan.offsets, [])
            return [build.resize(build.cast("bitcast", each, bits), index.type) for each in loaded]

        def in_table() -> list[Value]:
            return [look_up_in_table(vectors, array, plan.table_bytes, index, unit)]

        if not plan.table_bytes:
            words = look_up_nearby(vectors, array, index, unit, plan.offsets, self.mask, gather)
        elif variable_bytes(address_steps(array)[0]):
            words = in_table()
        else:  # A buffer may be shorter than the indices' range, but its page is not.
            is_safe = self._is_in_page(array, plan.table_bytes)
            is_safe = build.binary("and", is_safe, vectors.any(self.mask or TRUE))
            words = self._if_full(is_safe, in_table, gather)
        type = vectors.widened(self.element)
        return [build.cast("bitcast", build.resize(word, bits), type) for word in words]

    def _if_full(
        self, mask: Value, fast: Callable[[], list[Value]], slow: Callable[[], list[Value]]
    ) -> list[Value]:
        return self.build.either(self.vectors.all(mask), fast, slow, likely=True)

    def _whole_if_possible(
        self,
        address: Value,
        stride: int,
        mask: Value,
        whole: Callable[[Value], list[Value]],
        slow: Callable[[], list[Value]],
    ) -> list[Value]:
        """Lanes that are off can read a buffer too, as long as all stay in one page."""
        build, span = self.build, stride * self.vectors.width
        is_variable = isinstance(address_steps(address)[0], Global)  # LLVM knows where it ends.
        if self.stored or span < 0 or is_variable or space_of(address.type) != GLOBAL:
            return self._if_full(mask, lambda: whole(address), slow)
        start = self.vectors.or_harmless(self.vectors.any(mask), address, span)
        can_read = build.binary("or", self._is_in_page(start, span), self.vectors.all(mask))
        return self._if_full(can_read, lambda: list(map(build.freeze, whole(start))), slow)

    def _is_in_page(self, start: Value, size: int) -> Value:
        place = self.build.binary("and", self.build.cast("ptrtoint", start, I32), PAGE_BYTES - 1)
        return self.build.icmp("ule", place, PAGE_BYTES - size)

    def _can_mask(self) -> bool:
        return self.machine.has_mask_registers or self.machine.can_mask(self.element)

    def _masked_run(self, address: Value, mask: Value | None, backwards: bool) -> list[Value]:
        if mask is None or not self.stored or self.machine.has_mask_registers:
            return self._run(address, mask, backwards)
        return self._if_full(  # AMD's masked stores are many times slower than plain ones.
            mask,
            lambda: self._run(address, None, backwards),
            lambda: self._run(address, mask, backwards),
        )

    def _run(self, address: Value, mask: Value | None, backwards: bool) -> list[Value]:
        """Neighbouring elements."""
        build, width = self.build, self.vectors.width
        order = range(width)[::-1] if backwards else range(width)
        if backwards:
            address = build.gep(address, 1 - width, self.element.size)
        mask = mask and build.shuffle(mask, order)
        stored = [build.shuffle(value, order) for value in self.stored]
        return [build.shuffle(v, order) for v in self.mover.run(address, mask, stored, width)]

    def _transposes_better(self, plan: Strided) -> bool:
        """AVX2 is slow to shuffle across the halves of its registers, where loads put pieces."""
        size = self.element.size
        fills_pieces = plan.stride >= PIECE_BYTES and size * len(plan.offsets) > PIECE_BYTES // 2
        return self.machine.register_bits == 256 and size >= 4 and fills_pieces

    def _shuffled(self, address: Value, plan: Strided, mask: Value | None) -> list[Value]:
        """Fields of an array of structs."""
        build, width = self.build, self.vectors.width
        if self._transposes_better(plan):
            pieces = Fields.at_stride(self.mover, address, plan.stride, mask)
            return pieces.move(plan.offsets, self.stored)
        step = plan.stride // self.element.size
        fields = [offset // self.element.size for offset in plan.offsets]
        count = width * step
        # Gaps between lanes lie inside the buffer. What follows the last field may not.
        span = count - step + fields[-1] + 1
        is_touched = [n % step in fields if self.stored or mask else n < span for n in range(count)]
        touched: Value | None = None
        if mask:
            lanes = [n // step if is_touched[n] else width for n in range(count)]
            touched = build.shuffle(mask, lanes, zero(mask.type))
        elif not all(is_touched) and (self.stored or self.machine.can_mask(self.element)):
            touched = constant_vector([constant(I1, each) for each in is_touched])
        if not self.stored:
            (whole,) = self.mover.run(address, touched, [], count if touched else span)
            return [build.shuffle(whole, range(field, count, step)) for field in fields]
        joined = self.vectors.concatenate(self.stored)
        lanes = [
            fields.index(n % step) * width + n // step if n % step in fields else -1
            for n in range(count)
        ]
        return self.mover.run(address, touched, [build.shuffle(joined, lanes)], count)

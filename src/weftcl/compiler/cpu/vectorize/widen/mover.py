"""The vector loads and stores that LLVM has: a run of neighbours, and a gather or scatter."""

from weftcl.compiler.cpu.vectorize.widen.vectors import Vectors
from weftcl.compiler.ir.types import I32, VOID, Type, VectorType, integer, vector
from weftcl.compiler.ir.values import TRUE, Instruction, Value, splat, zero


def shared_pointer(pointers: Value) -> tuple[Value, Value, int] | None:
    """The pointer, 32-bit indices and scale that a vector of pointers is made of, if it is."""
    if isinstance(pointers, Instruction) and pointers.op == "gep":
        base, index = pointers.operands
        if not isinstance(base.type, VectorType) and index.type.scalar is I32:
            return base, index, pointers.numbers[0]
    return None


class Mover:
    """Each method stores the one value in `stored`, or with none returns the one that it loads."""

    def __init__(self, vectors: Vectors, element: Type, align: int) -> None:
        self.vectors, self.build, self.element = vectors, vectors.build, element
        self.align = min(align, element.align)

    def run(
        self, address: Value, mask: Value | None, stored: list[Value], count: int
    ) -> list[Value]:
        build, align, type = self.build, self.align, vector(self.element, count)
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

    def gather(self, pointers: Value, mask: Value | None, stored: list[Value]) -> list[Value]:
        build, machine, element = self.build, self.vectors.machine, self.element
        is_small = element.bits in (8, 16) and self.align == element.size
        if (
            is_small
            and not stored
            and machine.can_gather(I32)
            and (indexed := shared_pointer(pointers))
        ):
            return [self._gather_from_words(*indexed, mask)]
        native = (machine.can_scatter if stored else machine.can_gather)(element)
        if mask and not native:
            pointers, mask = self.vectors.or_harmless(mask, pointers, element.size), None
        mask = mask or splat(TRUE, self.vectors.width)
        if stored:
            build.call("llvm.masked.scatter", VOID, stored[0], pointers, mask, align=self.align)
            return []
        type = self.vectors.widened(element)
        return [
            build.call("llvm.masked.gather", type, pointers, mask, zero(type), align=self.align)
        ]

    def _gather_from_words(self, base: Value, index: Value, unit: int, mask: Value | None) -> Value:
        """x86 gathers nothing smaller. The aligned word around an element lies in its page."""
        build, vectors = self.build, self.vectors
        excess = build.binary("and", build.cast("ptrtoint", base, I32), 3)
        aligned = build.gep(base, build.mul(excess, -1))
        offset = build.add(build.mul(index, unit), vectors.splat(excess))
        pointers = build.gep(aligned, build.binary("and", offset, -4))
        (words,) = Mover(vectors, I32, 4).gather(pointers, mask, [])
        shifted = build.binary(
            "lshr", words, build.binary("shl", build.binary("and", offset, 3), 3)
        )
        bits = build.cast("trunc", shifted, vectors.widened(integer(self.element.bits)))
        return build.cast("bitcast", bits, vectors.widened(self.element))

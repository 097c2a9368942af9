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
        if not stored and (words := self.gather_in_words(pointers, mask, element.size)):
            return [self.element_in(words, 0)]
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

    def gather_in_words(self, pointers: Value, mask: Value | None, size: int) -> Value | None:
        """`size` bytes at each pointer, in the low bits of a word. x86 gathers nothing smaller.

        The other bytes that are read share an aligned word with these, and so lie in their pages.
        """
        build, vectors, indexed = self.build, self.vectors, shared_pointer(pointers)
        is_small = self.element.bits in (8, 16) and self.align == self.element.size and size < 4
        if not (is_small and indexed and vectors.machine.can_gather(I32)):
            return None
        base, index, unit = indexed
        offset = build.mul(index, unit)
        address = build.add(offset, vectors.splat(build.cast("ptrtoint", base, I32)))
        back = build.binary("and", address, 3)
        if size > 1:  # Even one element may be misaligned.
            back = build.extreme("umin", back, 4 - size)
        starts = build.gep(base, build.binary("sub", offset, back))
        (words,) = Mover(vectors, I32, 1).gather(starts, mask, [])
        return build.binary("lshr", words, build.binary("shl", back, 3))

    def element_in(self, words: Value, offset: int) -> Value:
        """The one that begins so many bytes into each lane's word."""
        build, widened = self.build, self.vectors.widened
        shifted = build.binary("lshr", words, 8 * offset)
        bits = build.cast("trunc", shifted, widened(integer(self.element.bits)))
        return build.cast("bitcast", bits, widened(self.element))

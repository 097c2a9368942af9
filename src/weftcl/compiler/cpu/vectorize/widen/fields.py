"""Fields of elements that lie far apart: in short pieces where they are close, else one by one."""

import functools
from collections.abc import Callable, Sequence

from weftcl.compiler.cpu.vectorize.widen.mover import Mover, shared_pointer
from weftcl.compiler.cpu.vectorize.widen.transpose import (
    PIECE_BYTES,
    load_transposed,
    store_transposed,
)
from weftcl.compiler.ir.types import I32
from weftcl.compiler.ir.values import Value


class Fields:
    def __init__(
        self,
        mover: Mover,
        pointers_at: Callable[[int], Value],
        mask: Value | None,
        places: list[Value] | None = None,
    ) -> None:
        """`pointers_at` gives a field's addresses as a vector, and `places` as cheap scalars."""
        self.mover, self.vectors, self.build = mover, mover.vectors, mover.build
        self.pointers_at, self.mask, self.places = pointers_at, mask, places
        self._span = 0

    @classmethod
    def at_stride(cls, mover: Mover, first: Value, stride: int, mask: Value | None) -> "Fields":
        build, vectors = mover.build, mover.vectors
        steps = vectors.steps(I32, stride)
        places = (
            None if mask else [build.gep(first, lane * stride) for lane in range(vectors.width)]
        )
        return cls(mover, lambda offset: build.gep(build.gep(first, offset), steps), mask, places)

    @classmethod
    def at_pointers(cls, mover: Mover, pointers: Value, mask: Value | None) -> "Fields":
        build, indexed = mover.build, shared_pointer(pointers)

        def pointers_at(offset: int) -> Value:
            if indexed and offset:
                return build.gep(build.gep(indexed[0], offset), *indexed[1:])
            return build.gep(pointers, offset)

        return cls(mover, pointers_at, mask)

    def move(self, offsets: Sequence[int], stored: list[Value]) -> list[Value]:
        """Store a value at each offset, or with none return what is there."""
        self._span = offsets[-1] + self.mover.element.size
        if stored:
            self._store(dict(zip(offsets, stored, strict=True)))
            return []
        mover, first = self.mover, offsets[0]
        if len(offsets) > 1 and not self.places:
            words = mover.gather_in_words(self.pointers_at(first), self.mask, self._span - first)
            if words:
                return [mover.element_in(words, offset - first) for offset in offsets]
        loaded: dict[int, Value] = {}
        for offset in offsets:
            if offset not in loaded:
                loaded |= self._load_piece([other for other in offsets if other >= offset])
        return [loaded[offset] for offset in offsets]

    def _load_piece(self, offsets: list[int]) -> dict[int, Value]:
        """The first of the fields, and those that one load brings with it."""
        vectors, element = self.vectors, self.mover.element
        word = element if element.size >= 4 else I32
        most = min(PIECE_BYTES // word.size, vectors.width, self._span // word.size) * word.size
        inside = [offset for offset in offsets if offset + element.size <= offsets[0] + most]
        if len(inside) < 2:
            return {offsets[0]: self._single(self.mover, offsets[0], [])[0]}
        # Gaps between the fields can be read, but what follows the last one may not exist.
        count = -(-(inside[-1] + element.size - inside[0]) // word.size)
        count += count == 3 and 4 * word.size <= most
        start = min(inside[0], self._span - count * word.size)
        if count == 1:
            words = self._single(Mover(vectors, word, self.mover.align), start, [])
        else:
            words = load_transposed(vectors, self._places_at(start), word, count, self.mover.align)
        loaded = {}
        for offset in inside:
            index, shift = divmod(offset - start, word.size)
            value = words[index]
            loaded[offset] = value if word is element else self.mover.element_in(value, shift)
        return loaded

    def _store(self, fields: dict[int, Value]) -> None:
        size = self.mover.element.size
        most = min(PIECE_BYTES // size, self.vectors.width, 4)
        while fields:
            start = min(fields)
            run = [fields.pop(start)]
            while len(run) < most and start + len(run) * size in fields:
                run.append(fields.pop(start + len(run) * size))
            if len(run) == 1:
                self._single(self.mover, start, run)
            else:
                store_transposed(self.vectors, self._places_at(start), run, self.mover.align)

    def _single(self, mover: Mover, offset: int, stored: list[Value]) -> list[Value]:
        if self.places is None:
            return mover.gather(self.pointers_at(offset), self.mask, stored)
        # With addresses this cheap, plain accesses beat a gather, which many processors emulate.
        build, places = self.build, self._places_at(offset)
        if not stored:
            return [build.pack([build.load(mover.element, at, mover.align) for at in places])]
        for lane, place in enumerate(places):
            build.store(build.extract(stored[0], lane), place, mover.align)
        return []

    def _places_at(self, offset: int) -> list[Value]:
        return [self.build.gep(place, offset) for place in self.places or self._unpacked]

    @functools.cached_property
    def _unpacked(self) -> list[Value]:
        """Each lane's address as a scalar."""
        build, vectors, pointers = self.build, self.vectors, self.pointers_at(0)
        if self.mask:
            return vectors.unpack(vectors.or_harmless(self.mask, pointers, self._span))
        if indexed := shared_pointer(pointers):
            base, indices, unit = indexed
            return [build.gep(base, index, unit) for index in vectors.unpack(indices)]
        return vectors.unpack(pointers)

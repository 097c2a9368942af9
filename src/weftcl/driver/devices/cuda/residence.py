"""Which copies of an allocation's bytes are current: the host's, or some GPU's.

A command claims the bytes that it uses just before it is issued, and those that are elsewhere are
then fetched. Claims go by ranges, so devices can write different sub-buffers at the same time.
"""

from _thread import RLock
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from weftcl.driver.devices.cuda.card import Allocation, Card
from weftcl.driver.devices.interface import Launch, Place
from weftcl.driver.devices.storage import Storage
from weftcl.opencl import CommandType, MapFlag, MemFlag, MigrationFlag
from weftcl.protocol.kernel import Size

Holder = Card | None
"""None is the host."""

MAPS = (CommandType.MAP_BUFFER, CommandType.MAP_IMAGE)

_START = itemgetter(0)
_SMALLEST_PINNED = 128 * 1024
"""Smaller allocations share their pages with other memory."""
_PINNED_FOR_ALL_GPUS = 1


class Residence:
    def __init__(self, whole: Storage) -> None:
        self._pinned_by: Card | None = None
        self._host_address = whole.address
        self._host_owner = whole.owner  # It has to outlive the pinning.
        self._size = whole.size
        self._flags = whole.flags
        self._copies: dict[Card, Allocation] = {}
        self.sole_holder: object = self
        """The holder, while one alone has all the bytes: the common case, which needs no claim."""
        # Each run ends where the next starts. There is none while the bytes are undefined.
        self._runs: list[tuple[int, frozenset[Holder]]] = []
        self._runs_lock = RLock()
        """Held only to read or change `_runs`, never during a call that can wait."""
        if not whole.flags or whole.flags & (MemFlag.USE_HOST_PTR | MemFlag.COPY_HOST_PTR):
            self._assign(0, whole.size, frozenset([None]))

    def __del__(self) -> None:
        if self._pinned_by:
            self._pinned_by.cuda.attempt("cuMemHostUnregister", self._host_address)

    def address_on(self, holder: Holder) -> int:
        if holder is None:
            return self._host_address
        copy = self._copies.get(holder)
        return (copy or self._copies.setdefault(holder, holder.allocate(self._size))).address

    def has_copy_on(self, card: Card) -> bool:
        return card in self._copies

    def pin_for_map(self, card: Card, mapped_bytes: int) -> None:
        """Pinned memory moves at the bus's full speed, but all of it has to be in RAM."""
        pays = self._flags & MemFlag.ALLOC_HOST_PTR or 2 * mapped_bytes >= self._size
        is_ours = self._size >= _SMALLEST_PINNED and not self._flags & MemFlag.USE_HOST_PTR
        if pays and is_ours and not self._pinned_by:
            region = self._host_address, self._size, _PINNED_FOR_ALL_GPUS
            if card.cuda.attempt("cuMemHostRegister_v2", *region) == 0:
                self._pinned_by = card

    def claim(self, holder: Holder, start: int, end: int, reads: bool, writes: bool) -> None:
        if self.sole_holder is holder or start == end:
            return
        with self._runs_lock:
            if not self._runs:
                self._assign(0, self._size, frozenset([holder]))
            pieces = self._pieces(start, end) if reads else []
        for low, high, holders in pieces:
            if holder not in holders:
                if None not in holders:
                    self._copy(None, next(iter(holders)), low, high)
                if holder is not None:
                    self._copy(holder, None, low, high)
                self._assign(low, high, holders | {None, holder})
        if writes:
            self._assign(start, end, frozenset([holder]))

    def _copy(self, to: Holder, source: Holder, start: int, end: int) -> None:
        card = to or source
        assert card is not None
        card.copy_now(self.address_on(to) + start, self.address_on(source) + start, end - start)

    def _pieces(self, start: int, end: int) -> list[tuple[int, int, frozenset[Holder]]]:
        first = bisect_right(self._runs, start, key=_START) - 1
        runs = self._runs[first : bisect_left(self._runs, end, key=_START)]
        ends = [*map(_START, runs[1:]), end]
        return [(max(low, start), high, by) for (low, by), high in zip(runs, ends, strict=True)]

    def _assign(self, start: int, end: int, holders: frozenset[Holder]) -> None:
        with self._runs_lock:
            runs = self._runs
            first, last = bisect_left(runs, start, key=_START), bisect_right(runs, end, key=_START)
            new = [] if first and runs[first - 1][1] == holders else [(start, holders)]
            if end < self._size and runs[last - 1][1] != holders:
                new.append((end, runs[last - 1][1]))
            runs[first:last] = new
            self.sole_holder = next(iter(holders)) if len(runs) == len(holders) == 1 else self


class Claim(NamedTuple):
    residence: Residence
    start: int
    end: int
    reads: bool
    writes: bool


def residence_of(storage: Storage) -> Residence:
    whole = storage.parent or storage
    if whole.residence is None:
        made = Residence(whole)
        whole.residence = whole.residence or made  # Another thread may have been quicker.
    return whole.residence


def settle(claims: Iterable[Claim], holder: Holder) -> None:
    for residence, start, end, reads, writes in claims:
        if residence.sole_holder is not holder:
            residence.claim(holder, start, end, reads, writes)


def claim_all_of(storage: Storage, reads: bool, writes: bool) -> Claim:
    return Claim(
        residence_of(storage), storage.offset, storage.offset + storage.size, reads, writes
    )


def claims_of_launch(launch: Launch) -> list[Claim]:
    return [
        claim_all_of(storage, True, not storage.flags & MemFlag.READ_ONLY)
        for storage in launch.storages.values()
    ]


def claims_of_place(place: Place, extent: Size, writes: bool) -> list[Claim]:
    """The gaps of a rectangle are claimed with it, so they are read even if it is written."""
    storage, offset, row_pitch, slice_pitch = place
    if storage is None:
        return []
    width, rows, slices = extent
    span = (slices - 1) * slice_pitch + (rows - 1) * row_pitch + width
    start, reads = storage.offset + offset, not writes or span != width * rows * slices
    return [Claim(residence_of(storage), start, start + span, reads, writes)]


def claims_of_sharing(parts: Iterable[Storage], reason: int, flags: int) -> list[Claim]:
    """What a map, an unmap or a migration asks for."""
    if reason == CommandType.UNMAP_MEM_OBJECT:
        reads, writes = False, flags != MapFlag.READ
    elif reason in MAPS:
        discards = reason == CommandType.MAP_BUFFER and flags == MapFlag.WRITE_INVALIDATE_REGION
        reads, writes = not discards, False
    else:
        writes = bool(flags & MigrationFlag.CONTENT_UNDEFINED)
        reads = not writes
    return [claim_all_of(part, reads, writes) for part in parts]

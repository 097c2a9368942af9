"""What a process has of one GPU: its lanes, its memory and its clock."""

import time
from functools import cached_property

from weftcl.driver.devices.cuda.lanes import Fence, Lane
from weftcl.driver.devices.cuda.library import OUT_OF_MEMORY, Cuda
from weftcl.driver.errors import CLError
from weftcl.opencl import Status

_GRANULE = 512
# Freeing makes CUDA wait for the whole GPU, and programs allocate the same sizes in a loop.
_SPARE_BYTES = 2**30
# CUDA gives the time between events as a float, so the distance has to stay short.
_ANCHOR_NS = 10**9


class Allocation:
    """Device memory. Commands hold it, so no work is using it when it goes."""

    __slots__ = ("_card", "address", "size")

    def __init__(self, card: "Card", address: int, size: int) -> None:
        self._card = card
        self.address = address
        self.size = size

    def __del__(self) -> None:
        self._card.take_back(self.address, self.size)


class Card:
    def __init__(self, cuda: Cuda) -> None:
        self.cuda = cuda
        self._lanes: list[Lane] = []
        self._spare_lanes: list[Lane] = []
        self._spares: dict[int, list[int]] = {}
        self._spare_bytes = 0
        self._anchor: tuple[Fence, int] | None = None

    @cached_property
    def side_lane(self) -> Lane:
        """For work outside any queue, which is waited for at once."""
        return Lane(self.cuda)

    def settle(self) -> None:
        self.cuda.call("cuStreamSynchronize", self.side_lane.handle)

    def copy_now(self, to: int, source: int, size: int) -> None:
        self.cuda.call("cuMemcpyAsync", to, source, size, self.side_lane.handle)
        self.settle()

    def borrow_lane(self) -> Lane:
        try:
            lane = self._spare_lanes.pop(0)
        except IndexError:
            pass
        else:
            if lane.is_idle():
                return lane
            self._spare_lanes.append(lane)
        self._lanes.append(lane := Lane(self.cuda))
        return lane

    def return_lane(self, lane: Lane) -> None:
        """It may still have work, and holds what that uses."""
        self._spare_lanes.append(lane)
        if lane.is_idle():
            lane.drain(patience_ns=1)

    def anchor(self) -> tuple[Fence, int]:
        """A recent event, and its time by the host's clock."""
        anchor = self._anchor
        if anchor is None or time.monotonic_ns() - anchor[1] > _ANCHOR_NS:
            fence = self.side_lane.fence(timed=True)
            self.settle()
            anchor = self._anchor = fence, time.monotonic_ns()
        return anchor

    def allocate(self, size: int) -> Allocation:
        size += -size % _GRANULE
        address = self._take_spare(size)
        if not address:
            for lane in tuple(self._lanes):
                lane.release_finished()
            address = self._take_spare(size) or self._allocate_anew(size)
        return Allocation(self, address, size)

    def take_back(self, address: int, size: int) -> None:
        if size > _SPARE_BYTES:
            self.cuda.attempt("cuMemFree_v2", address)
            return
        if self._spare_bytes + size > _SPARE_BYTES:
            self._free_spares()
        self._spare_bytes += size
        self._spares.setdefault(size, []).append(address)

    def _take_spare(self, size: int) -> int:
        try:
            address = self._spares[size].pop()
        except LookupError:
            return 0
        self._spare_bytes -= size
        return address

    def _free_spares(self) -> None:
        for size in tuple(self._spares):
            while address := self._take_spare(size):
                self.cuda.attempt("cuMemFree_v2", address)

    def _allocate_anew(self, size: int) -> int:
        address = self.cuda.attempt("cuMemAlloc_v2", None, size)
        if address == -OUT_OF_MEMORY:  # Work in flight may hold buffers that have been released.
            self.cuda.call("cuCtxSynchronize")
            for lane in tuple(self._lanes):
                lane.drain(patience_ns=1)
            self._free_spares()
            address = self.cuda.attempt("cuMemAlloc_v2", None, size)
        if address == -OUT_OF_MEMORY:
            sentence = f"{self.cuda.name} has no room for {size} more bytes"
            raise CLError(Status.MEM_OBJECT_ALLOCATION_FAILURE, sentence)
        if address < 0:
            raise self.cuda.error("cuMemAlloc", -address)
        return address

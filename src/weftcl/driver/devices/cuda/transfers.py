"""Copies and fills of rectangles, as calls of CUDA. Host and device addresses can be mixed."""

from struct import Struct

from weftcl.driver import _native
from weftcl.driver.devices.cuda.card import Card
from weftcl.driver.devices.cuda.lanes import Lane
from weftcl.driver.devices.cuda.residence import residence_of
from weftcl.driver.devices.interface import Place
from weftcl.protocol.kernel import Size

Rectangle = tuple[int, int, int]
"""An address, a row pitch and a slice pitch."""

_COPY_2D = Struct("=16xI12xQ8xQ16xI12xQ8x3Q")
"""CUDA_MEMCPY2D: kind of memory, address and pitch of the source and the target; width, height."""
_UNIFIED = 4
_MAX_PITCH = 2**31 - 1
_MEMSETS = {1: "cuMemsetD8Async", 2: "cuMemsetD16Async", 4: "cuMemsetD32Async"}
_SEED_BYTES = 32 * 1024
"""A multiple of every pattern, and so little that CUDA takes a copy of it without waiting."""


def rectangle(place: Place, card: Card) -> Rectangle:
    storage, start, row_pitch, slice_pitch = place
    if storage is not None:
        start += residence_of(storage).address_on(card) + storage.offset
    return start, row_pitch, slice_pitch


def copy(lane: Lane, to: Rectangle, source: Rectangle, extent: Size) -> None:
    width, rows, slices = extent
    (to_start, to_row, to_slice), (start, row, slice) = to, source
    if rows == 1 or to_row == row == width:
        _copy_rows(lane, to_start, to_slice, start, slice, width * rows, slices)
    elif to_slice == to_row * rows and slice == row * rows:
        _copy_rows(lane, to_start, to_row, start, row, width, rows * slices)
    else:
        for z in range(slices):
            _copy_rows(lane, to_start + z * to_slice, to_row, start + z * slice, row, width, rows)


def _copy_rows(
    lane: Lane, to: int, to_pitch: int, source: int, pitch: int, width: int, rows: int
) -> None:
    call = lane.cuda.call
    if rows == 1 or to_pitch == pitch == width:
        call("cuMemcpyAsync", to, source, width * rows, lane.handle)
    elif max(to_pitch, pitch) > _MAX_PITCH:
        for y in range(rows):
            call("cuMemcpyAsync", to + y * to_pitch, source + y * pitch, width, lane.handle)
    else:
        described = _COPY_2D.pack(_UNIFIED, source, pitch, _UNIFIED, to, to_pitch, width, rows)
        call("cuMemcpy2DAsync_v2", _native.locate(described), lane.handle)


def fill(lane: Lane, to: Rectangle, pattern: bytes, extent: Size) -> None:
    """Fill the first row, and double what is filled until it covers the rows, then the slices."""
    (start, row_pitch, slice_pitch), (width, rows, slices) = to, extent
    _fill_row(lane, start, pattern, width)
    for done, more in _doublings(1, rows):
        copy(lane, (start + done * row_pitch, row_pitch, slice_pitch), to, (width, more, 1))
    for done, more in _doublings(1, slices):
        copy(lane, (start + done * slice_pitch, row_pitch, slice_pitch), to, (width, rows, more))


def _fill_row(lane: Lane, start: int, pattern: bytes, width: int) -> None:
    call = lane.cuda.call
    for size, memset in _MEMSETS.items():
        if pattern == pattern[:size] * (len(pattern) // size) and start % size == 0:
            value = int.from_bytes(pattern[:size], "little")
            call(memset, start, value, width // size, lane.handle)
            return
    seed = pattern * (min(width, _SEED_BYTES) // len(pattern))
    call("cuMemcpyAsync", start, _native.locate(seed), len(seed), lane.handle)
    lane.hold(seed)
    for done, more in _doublings(len(seed), width):
        call("cuMemcpyAsync", start + done, start, more, lane.handle)


def _doublings(done: int, total: int) -> list[tuple[int, int]]:
    steps = []
    while done < total:
        steps.append((done, min(done, total - done)))
        done *= 2
    return steps

"""Describe work to the thread pool, in the layout of `Work` in native/work.h."""

from struct import Struct

from weftcl.driver.devices.interface import Place
from weftcl.protocol.kernel import Size

_KERNEL, _COPY, _FILL, _CALL = 1, 2, 3, 4
_KERNEL_WORK = Struct("=6Q56x")
_TRANSFER_WORK = Struct("=13Q")
_CALL_WORK = Struct("=4Q72x")
_PATTERN_BYTES = 128
_UNIT_BYTES = 256 * 1024
"""Enough of a transfer to be worth waking a thread for, and a multiple of every pattern."""

NOTHING = bytes(_TRANSFER_WORK.size)


def kernel(
    entry: int, groups: int, threads: int, arena_bytes: int, meter: int, block: bytearray
) -> bytes:
    return _KERNEL_WORK.pack(_KERNEL, groups, threads, entry, arena_bytes, meter) + block


def copy(to: Place, source: Place, extent: Size, threads: int) -> bytes:
    return _transfer(_COPY, to, source, extent, threads)


def fill(to: Place, pattern: bytes, extent: Size, threads: int) -> bytes:
    return _transfer(_FILL, to, to, extent, threads) + pattern * (_PATTERN_BYTES // len(pattern))


def call(function: int, arguments: bytes) -> bytes:
    return _CALL_WORK.pack(_CALL, 1, 1, function) + arguments


def _transfer(kind: int, to: Place, source: Place, extent: Size, threads: int) -> bytes:
    to_storage, to_start, to_row, to_slice = to
    source_storage, source_start, source_row, source_slice = source
    width, rows, slices = extent
    return _TRANSFER_WORK.pack(
        kind,
        -(-width * rows * slices // _UNIT_BYTES),
        threads,
        to_start + to_storage.address if to_storage else to_start,
        to_row,
        to_slice,
        source_start + source_storage.address if source_storage else source_start,
        source_row,
        source_slice,
        width,
        rows,
        slices,
        _UNIT_BYTES,
    )

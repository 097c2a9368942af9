"""Describe work to the thread pool, in the layout of `Work` in native/work.h."""

from struct import Struct

from weftcl.driver.devices.interface import Launch, Place
from weftcl.protocol.kernel import Size

_KERNEL, _COPY, _FILL, _CALL = 1, 2, 3, 4
_UNBOUNDED, _BOUNDED, _IMMEDIATE = 0, 1, 2
_KERNEL_WORK = Struct("=2I5Q?55x")
_TRANSFER_WORK = Struct("=2I12Q")
_CALL_WORK = Struct("=2I3Q72x")
_PATTERN_BYTES = 128
_UNIT_BYTES = 256 * 1024
"""Enough of a transfer to be worth waking a thread for, and a multiple of every pattern."""
_IMMEDIATE_BYTES = 32 * 1024
_IMMEDIATE_ITEMS = 1024
_BOUNDED_ITEMS = 2**26

NOTHING = bytes(_TRANSFER_WORK.size)


def kernel(launch: Launch, groups: int, threads: int, arena_bytes: int, block: bytearray) -> bytes:
    code, duration = launch.loaded.code, _UNBOUNDED
    if code.is_loop_free:
        x, y, z = launch.range.global_size
        if x * y * z <= _BOUNDED_ITEMS:
            duration = _IMMEDIATE if x * y * z <= _IMMEDIATE_ITEMS else _BOUNDED
    fields = launch.loaded.entry, arena_bytes, launch.meter.address, code.flushes_denormals
    return _KERNEL_WORK.pack(_KERNEL, duration, groups, threads, *fields) + block


def copy(to: Place, source: Place, extent: Size, threads: int) -> bytes:
    return _transfer(_COPY, to, source, extent, threads)


def fill(to: Place, pattern: bytes, extent: Size, threads: int) -> bytes:
    return _transfer(_FILL, to, to, extent, threads) + pattern * (_PATTERN_BYTES // len(pattern))


def call(function: int, arguments: bytes) -> bytes:
    return _CALL_WORK.pack(_CALL, _UNBOUNDED, 1, 1, function) + arguments


def _transfer(kind: int, to: Place, source: Place, extent: Size, threads: int) -> bytes:
    to_storage, to_start, to_row, to_slice = to
    source_storage, source_start, source_row, source_slice = source
    width, rows, slices = extent
    size = width * rows * slices
    return _TRANSFER_WORK.pack(
        kind,
        _IMMEDIATE if 0 < size <= _IMMEDIATE_BYTES else _BOUNDED,
        -(-size // _UNIT_BYTES),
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

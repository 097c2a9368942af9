"""The memory in which one run of checked code leaves what it finds."""

import atexit
import ctypes
import mmap
import os
import time
from _thread import allocate_lock, start_new_thread
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from struct import Struct
from typing import NamedTuple

from weftcl.driver import _native
from weftcl.driver.checking import log
from weftcl.driver.checking.wording import Scene, describe
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import Status
from weftcl.protocol.checks import HEADER, RECORD, SPAN, Record

_WORD = Struct("=Q")
_POLL_SECONDS = 1
_MAP_NORESERVE = 0x4000

_running: set["_Ledger"] = set()
os.register_at_fork(after_in_child=_running.clear)


class Shadow(NamedTuple):
    size: int
    slots: list[int]


class Needs(NamedTuple):
    slot: int
    """Of the ledger, in the launch block."""
    svm: list[tuple[int, int]]
    shadows: list[Shadow]


def equip(scene: Scene, needs: Needs, block: bytearray) -> Callable[[], None]:
    """Put fresh memory into `block`. Gives what to call when the run has ended."""
    ledger = _Ledger(scene, needs, block)
    _running.add(ledger)
    _start_polling(os.getpid())
    return ledger.close


class _Ledger:
    def __init__(self, scene: Scene, needs: Needs, block: bytearray) -> None:
        self._scene = scene
        self._records_end = HEADER.size + RECORD.size * len(scene.sites.sites)
        spans = needs.svm or [(0, 0)]
        content = bytearray(self._records_end) + b"".join(SPAN.pack(*span) for span in spans)
        self._memory = Storage.allocate(len(content))
        HEADER.pack_into(content, 0, 0, self._memory.address + self._records_end, len(spans))
        _native.write(self._memory.address, bytes(content))
        _WORD.pack_into(block, needs.slot, self._memory.address)
        self._shadows = [_map_shadow(shadow, block) for shadow in needs.shadows]
        self._counted: dict[int, int] = {}
        self._lock = allocate_lock()

    def close(self) -> None:
        self.read()
        _running.discard(self)
        self._shadows.clear()

    def read(self) -> None:
        """Log what is new. The kernel may still be running."""
        if not _native.read_word(self._memory.address):
            return
        with self._lock:
            records = _native.read(self._memory.address, self._records_end)[HEADER.size :]
            for site, record in enumerate(map(Record._make, RECORD.iter_unpack(records)), 1):
                if new := record.count_so_far - self._counted.get(site, 0):
                    self._counted[site] = record.count_so_far
                    log.add(describe(self._scene, site, record, new))


def _map_shadow(shadow: Shadow, block: bytearray) -> mmap.mmap:
    """Pages come empty, and cost nothing while the launch waits in its queue."""
    try:
        memory = mmap.mmap(-1, shadow.size, mmap.MAP_PRIVATE | _MAP_NORESERVE)
    except OSError:
        sentence = f"the system refused the {shadow.size} bytes that checking for races needs"
        raise CLError(Status.OUT_OF_HOST_MEMORY, sentence) from None
    with suppress(OSError):  # Page faults would take most of the time.
        memory.madvise(mmap.MADV_HUGEPAGE)
    for slot in shadow.slots:
        _WORD.pack_into(block, slot, ctypes.addressof(ctypes.c_char.from_buffer(memory)))
    return memory


@cache
def _start_polling(process: int) -> None:
    """A faulty kernel may never end: one that looks for a sentinel past its buffer reads zeros."""

    def poll() -> None:
        while True:
            time.sleep(_POLL_SECONDS)
            _read_running()

    start_new_thread(poll, ())


def _read_running() -> None:
    for ledger in tuple(_running):
        ledger.read()


@atexit.register
def _finish() -> None:
    _native.drain()
    _read_running()
    log.sum_up()

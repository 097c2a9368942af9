"""A run of bytes on a device, and the ways to move them without a kernel."""

from __future__ import annotations

from itertools import count
from time import perf_counter
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from weftcl.tensor._runtime.pool import Block
from weftcl.tensor._runtime.recording import RECORDINGS, Kind, record
from weftcl.tensor._runtime.runtime import LOCK, MOST_QUEUED, Runtime

_serials = count()


class Memory:
    """What a storage and all its views refer to.

    `exposures` counts the NumPy arrays that share it. Their owner may read or write at any
    moment, so all work on exposed memory is finished before control returns to the user.
    """

    __slots__ = (
        "bit",
        "block",
        "exposures",
        "has_shrunk",
        "is_borrowed",
        "nbytes",
        "runtime",
        "storage",
    )

    def __init__(self, runtime: Runtime, nbytes: int, borrowed: Block | None = None) -> None:
        self.is_borrowed = True  # until there is a block to give back
        self.block = borrowed or runtime.pool.reuse(nbytes) or runtime.allocate(nbytes)
        self.is_borrowed = borrowed is not None
        self.runtime = runtime
        self.nbytes = nbytes
        self.exposures = 0 if borrowed is None else 1
        self.has_shrunk = False
        self.bit = 1 << next(_serials) % 30  # for a quick "does that expression read me?"
        self.storage: Any = None  # a weak reference to the public object
        if RECORDINGS and borrowed is None:
            record("allocate", nbytes=nbytes)

    def __del__(self) -> None:
        if not self.is_borrowed:
            self.runtime.pool.give_back(self.block)

    @classmethod
    def holding(cls, runtime: Runtime, array: NDArray[Any]) -> Memory:
        """A copy of `array`, in C order."""
        memory = cls(runtime, array.nbytes)
        if array.size == 0:
            return memory
        start = perf_counter()
        with LOCK:
            if memory.block.host is None:
                values: Any = np.ascontiguousarray(array)
                cl.enqueue_copy(runtime.queue, memory.block.buffer, values)
            else:
                runtime.wait()  # for the block's last user
                np.ndarray(array.shape, array.dtype, memory.block.host)[...] = array
        record("upload", "", array.nbytes, perf_counter() - start)
        return memory

    @property
    def is_writable(self) -> bool:
        return self.block.host is None or self.block.host.flags.writeable

    def read(self, start: int, nbytes: int) -> NDArray[np.uint8]:
        began = perf_counter()
        with LOCK:
            self.runtime.wait()
            if self.block.host is None:
                data = np.empty(nbytes, np.uint8)
                cl.enqueue_copy(self.runtime.queue, data, self.block.buffer, src_offset=start)
            else:
                data = self.block.host[start : start + nbytes].copy()
        record("download", "", nbytes, perf_counter() - began)
        return data

    def fill(self, start: int, nbytes: int, pattern: bytes) -> None:
        began = perf_counter()
        with LOCK:
            queue = self.runtime.queue
            event = cl.enqueue_fill_buffer(queue, self.block.buffer, pattern, start, nbytes)
            self._note("fill", nbytes, began, event, self.exposures)

    def copy_from(self, start: int, source: Memory, source_start: int, nbytes: int) -> None:
        began = perf_counter()
        with LOCK:
            event = cl.enqueue_copy(
                self.runtime.queue,
                self.block.buffer,
                source.block.buffer,
                byte_count=nbytes,
                src_offset=source_start,
                dst_offset=start,
            )
            self._note("copy", nbytes, began, event, self.exposures + source.exposures)

    def resize(self, nbytes: int) -> None:
        """Keep the common prefix, and fill what is new with zeros."""
        if self.exposures:
            raise BufferError("cannot resize a storage while its memory is shared with an array")
        resized = Memory(self.runtime, nbytes)
        kept = min(nbytes, self.nbytes)
        if kept:
            resized.copy_from(0, self, 0, kept)
        if nbytes > kept:
            resized.fill(kept, nbytes - kept, b"\0")
        self.block, resized.block = resized.block, self.block
        self.has_shrunk |= nbytes < self.nbytes
        self.nbytes = nbytes

    def _note(self, kind: Kind, nbytes: int, began: float, event: cl.Event, exposed: int) -> None:
        self.runtime.queued += 1
        record(kind, "", nbytes, perf_counter() - began, event)
        if exposed or self.runtime.queued >= MOST_QUEUED:
            self.runtime.wait()

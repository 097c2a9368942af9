"""A run of bytes on a device."""

from __future__ import annotations

from typing import Any

from weftcl.tensor._runtime.activity import LOGS, report
from weftcl.tensor._runtime.pool import Block
from weftcl.tensor._runtime.runtime import Runtime


class Memory:
    """What a storage and all its views refer to.

    `exposures` counts the other libraries' arrays that share it. Their owner may read or write at
    any moment, so all work on exposed memory is finished before control returns to the user. On a
    GPU, it takes its place in CUDA's default stream instead.
    """

    __slots__ = (
        "__weakref__",
        "block",
        "exposures",
        "has_shrunk",
        "is_borrowed",
        "is_constant",
        "is_writable",
        "may_have_readers",
        "nbytes",
        "runtime",
        "snapshot",
        "storage",
    )

    def __init__(self, runtime: Runtime, nbytes: int, block: Block | None = None) -> None:
        self.block: Any = None  # for the finalizer, should the allocation fail
        self.block = block or runtime.pool.reuse(nbytes) or runtime.allocate(nbytes)
        self.runtime = runtime
        self.nbytes = nbytes
        self.exposures = 0
        self.has_shrunk = False
        self.is_borrowed = False  # from an array of the user's
        self.is_constant = False  # a table that no tensor shows
        self.is_writable = True
        self.may_have_readers = False  # among the pending expressions
        self.snapshot: Any = None  # a weak reference to the base of read-only arrays over it
        self.storage: Any = None  # weak references to the public objects, by dtype
        runtime.allocated += nbytes
        if runtime.recorder is not None:
            runtime.recorder.allocated(self)
        if LOGS and block is None:
            report("allocate", nbytes=nbytes)

    def __del__(self) -> None:
        if self.block is not None:
            self.runtime.pool.give_back(self.block)
            if self.is_borrowed:
                self.expose(-1)

    @classmethod
    def borrowed(cls, runtime: Runtime, block: Block, *, is_writable: bool) -> Memory:
        runtime.refuse_replay("it shares memory with an array")
        memory = cls(runtime, block.capacity, block)
        memory.is_borrowed, memory.is_writable = True, is_writable
        memory.expose(1)
        return memory

    def expose(self, change: int) -> None:
        self.exposures += change
        self.runtime.exposures += change

    def leave_snapshot(self) -> None:
        """Before a write: move to a copy, if read-only arrays still show the present values."""
        holder = self.snapshot and self.snapshot()
        if holder is not None:
            self.runtime.wait()
            other = Memory(self.runtime, self.nbytes)
            other.block.host[: self.nbytes] = self.block.host[: self.nbytes]
            self.block, other.block, holder.memory = other.block, self.block, other
            self.runtime.end_epoch()
        self.snapshot = None

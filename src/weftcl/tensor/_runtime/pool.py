"""Device buffers, kept for reuse.

The queue is in order, so a block that is given back may be handed out again while kernels
that use it are still queued. It may be *freed* only when the queue is idle, because on a CPU
its memory is a NumPy array of ours.
"""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

_ALIGNMENT = 128  # of the widest vector type
_SMALLEST_BLOCK = 512
_LARGE_BLOCK = 1 << 20
_MOST_IDLE_BYTES = 1 << 30


class Block:
    """A buffer. `host` is its memory, where the device works in the host's.

    Such a block gets its OpenCL object only when a command first needs one.
    """

    __slots__ = ("_address", "buffer", "capacity", "host", "is_pooled", "token")

    def __init__(self, capacity: int, buffer: Any, host: Any, *, is_pooled: bool) -> None:
        self.capacity = capacity
        self.buffer = buffer
        self.host = host
        self.is_pooled = is_pooled
        self.token = object()  # lets a kernel remember this argument without keeping it alive
        self._address = 0

    @property
    def address(self) -> int:
        self._address = self._address or self.host.ctypes.data
        return self._address

    @classmethod
    def over(cls, host: NDArray[np.uint8]) -> "Block":
        return cls(host.size, None, host, is_pooled=False)

    def buffer_in(self, context: cl.Context) -> Any:
        if self.buffer is None:
            flags = cl.mem_flags
            access = flags.READ_WRITE if self.host.flags.writeable else flags.READ_ONLY
            self.buffer = cl.Buffer(context, access | flags.USE_HOST_PTR, hostbuf=self.host)
        return self.buffer


class Pool:
    def __init__(self, context: cl.Context, in_host_memory: bool) -> None:
        self._context = context
        self._in_host_memory = in_host_memory
        self._largest = context.devices[0].max_mem_alloc_size
        self._idle_limit = min(_MOST_IDLE_BYTES, context.devices[0].global_mem_size // 8)
        self._idle: defaultdict[int, list[Block]] = defaultdict(list)
        self.has_grown = False
        self.retired: list[
            Block
        ] = []  # other libraries' memory, which a queued kernel may still use

    def reuse(self, nbytes: int) -> Block | None:
        try:
            return self._idle[_capacity_for(nbytes)].pop()  # atomic, so it needs no lock
        except IndexError:
            return None

    def create(self, nbytes: int) -> Block:
        if nbytes > self._largest:
            raise MemoryError(
                f"cannot allocate {nbytes:,} bytes: the largest buffer of "
                f"{self._context.devices[0].name.strip()} has {self._largest:,}"
            )
        capacity = min(_capacity_for(nbytes), self._largest)
        if not self._in_host_memory:
            buffer = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, capacity)
            return Block(capacity, buffer, None, is_pooled=True)
        memory = np.empty(capacity + _ALIGNMENT, np.uint8)
        start = -memory.ctypes.data % _ALIGNMENT
        return Block(capacity, None, memory[start : start + capacity], is_pooled=True)

    def give_back(self, block: Block) -> None:
        """Called by finalizers, so it takes no lock and makes no OpenCL call."""
        if block.is_pooled:
            self._idle[block.capacity].append(block)
            if block.capacity >= _LARGE_BLOCK:
                self.has_grown = True
        elif block.buffer is not None:
            self.retired.append(block)

    def is_overfull(self) -> bool:
        idle = sum(capacity * len(blocks) for capacity, blocks in self._idle.copy().items())
        return idle > self._idle_limit

    def take_idle(self) -> object:
        """Empty the pool. The blocks are freed when the caller drops the result."""
        idle, self._idle = self._idle, defaultdict(list)
        return idle


@lru_cache(maxsize=1024)
def _capacity_for(nbytes: int) -> int:
    """Round up by at most an eighth, so that similar sizes share blocks."""
    if nbytes <= _SMALLEST_BLOCK:
        return _SMALLEST_BLOCK
    step = 1 << (nbytes.bit_length() - 4)
    return -(-nbytes // step) * step

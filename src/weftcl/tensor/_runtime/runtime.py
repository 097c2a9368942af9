"""The state of a device that is in use."""

from __future__ import annotations

import atexit
import threading
from typing import TYPE_CHECKING, Any

import numpy as np
import pyopencl as cl

from weftcl.tensor._dtypes import SINGLE_PRECISION, DType, as_dtype
from weftcl.tensor._runtime.pool import Block, Pool
from weftcl.tensor._runtime.recording import RECORDINGS

if TYPE_CHECKING:
    from weftcl.tensor._runtime.device import Device

# Guards pending expressions, kernel arguments and pools. The device supplies the parallelism.
LOCK = threading.RLock()

RUNTIMES: list[Runtime] = []

MOST_QUEUED = 1024


class Runtime:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.is_cpu = device.kind == "cpu"
        self.has_double = bool(device.cl_device.double_fp_config)
        self.largest_group = min(256, device.cl_device.max_work_group_size)
        self.argument_words = min(2048, device.cl_device.max_parameter_size) // 8
        self.context = cl.Context([device.cl_device])
        self.queue = self._new_queue()
        self.queued = 0
        self.shares_host_memory = self.is_cpu and _works_in_place(self.queue)
        self.pool = Pool(self.context, self.shares_host_memory)
        self.programs: dict[str, Any] = {}  # by source
        self.plans: dict[Any, Any] = {}  # launches, by expression and layout
        self.pending: list[Any] = []  # weak references to tensors that await their values
        RUNTIMES.append(self)
        atexit.register(self.wait)  # before the interpreter frees memory that kernels use

    def wait(self) -> None:
        """Return when the device has done all that was queued."""
        with LOCK:
            if self.queued:
                self.queue.finish()
                self.queued = 0
            if self.pool.has_grown:
                self.pool.has_grown = False
                if self.pool.is_overfull():
                    self._free_idle_blocks()

    def allocate(self, nbytes: int) -> Block:
        """A new block, for when the pool has none to reuse."""
        with LOCK:
            if self.pool.is_overfull():
                self._free_idle_blocks()
            try:
                return self.pool.create(nbytes)
            except cl.MemoryError:
                self._free_idle_blocks()
            try:
                return self.pool.create(nbytes)
            except cl.MemoryError as error:
                raise MemoryError(f"{self.device} has no room for {nbytes:,} bytes") from error

    def renew_queue(self) -> None:
        """Called when profiling starts or stops: only then do commands pay for timestamps."""
        with LOCK:
            self.wait()
            self.queue = self._new_queue()

    def checked_dtype(self, specifier: Any) -> DType:
        dtype = as_dtype(specifier)
        if not self.has_double and dtype in SINGLE_PRECISION:
            raise TypeError(
                f"{self.device} has no double precision, so no {dtype}: "
                f"use {SINGLE_PRECISION[dtype]}"
            )
        return dtype

    def nearest_dtype(self, dtype: DType) -> DType:
        """For a type that the user did not ask for: itself, or what the device has instead."""
        return dtype if self.has_double else SINGLE_PRECISION.get(dtype, dtype)

    def _new_queue(self) -> cl.CommandQueue:
        properties: Any = cl.command_queue_properties.PROFILING_ENABLE if RECORDINGS else 0
        return cl.CommandQueue(self.context, properties=properties)

    def _free_idle_blocks(self) -> None:
        idle = self.pool.take_idle()
        self.queue.finish()
        del idle


def _works_in_place(queue: cl.CommandQueue) -> bool:
    """Whether the device uses the host's memory itself: OpenCL also allows it to keep a copy."""
    memory = np.zeros(65, np.uint8)[1:]
    block = Block.over(queue.context, memory)
    cl.enqueue_fill_buffer(queue, block.buffer, b"\1", 0, memory.size).wait()
    return bool(memory.all())

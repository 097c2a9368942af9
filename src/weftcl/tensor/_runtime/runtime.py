"""A device, and its state once it is in use: the queue, and the commands that wait to enter it."""

from __future__ import annotations

import atexit
import os
import threading
from collections import deque
from collections.abc import Sequence
from contextvars import ContextVar
from time import perf_counter
from typing import Any, Protocol

import numpy as np
import pyopencl as cl

from weftcl.tensor._dtypes import SINGLE_PRECISION, DType, as_dtype
from weftcl.tensor._runtime import cuda
from weftcl.tensor._runtime.activity import LOGS, Kind, report
from weftcl.tensor._runtime.opencl import OWN_PLATFORM
from weftcl.tensor._runtime.pool import Block, Pool

# Guards pending expressions, kernel arguments and pools. The device supplies the parallelism.
LOCK = threading.RLock()

RUNTIMES: list[Runtime] = []
ENTERED: ContextVar[tuple[Device, ...]] = ContextVar("weftcl.tensor.device", default=())

_MOST_QUEUED = 1024
_MOST_BACKLOG = 256
_MOST_BACKLOG_BYTES = 32 << 20
_MOST_PLANS = 4096


class Device:
    """An OpenCL device, from `get_device`. Inside `with device:`, new tensors are made on it."""

    __module__ = "weftcl.tensor"

    def __init__(self, cl_device: cl.Device) -> None:
        self.cl_device = cl_device
        self.name: str = cl_device.name.strip()
        self.platform: str = cl_device.platform.name.strip()
        self.kind = _kind(cl_device)
        self.compute_units: int = cl_device.max_compute_units
        self.memory_bytes: int = cl_device.global_mem_size
        self._started: Runtime | None = None

    @property
    def _runtime(self) -> Runtime:
        if self._started is not None:
            return self._started
        with LOCK:
            if self._started is None:
                self._started = Runtime(self)
            return self._started

    def __enter__(self) -> Device:
        ENTERED.set((*ENTERED.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        ENTERED.set(ENTERED.get()[:-1])

    def __str__(self) -> str:
        return f"{self.platform}: {self.name}"

    def __repr__(self) -> str:
        return f"<Device {self}>"


class Command:
    """Work that can be run again and again, on any views with the layouts that it was made for."""

    kind: Kind = "kernel"
    label = ""
    may_fail = False  # on some values, with an error that is the user's to handle

    def is_ready(self) -> bool:
        """Whether it could run now. If not, this starts the builds that it needs."""
        return True

    def wait_until_ready(self) -> None:
        """Return when the builds that it needs are over."""

    def run(self, views: Sequence[Any], scalars: Sequence[Any]) -> cl.Event | None:
        raise NotImplementedError

    def rehearse(self, views: Sequence[Any], scalars: Sequence[Any]) -> cl.Event:
        """Launch its kernels beside the queue and without effect, so that they get compiled."""
        raise NotImplementedError

    def dedicated(self, changing: Sequence[int]) -> Command:
        """An equal command for one place in a replay, where only these of its views change."""
        return self


class Recorder(Protocol):
    """What `jit` is told while it records a step."""

    def allocated(self, memory: Any) -> None: ...

    def will_write(self, view: Any) -> None: ...

    def submitted(self, command: Command, views: Sequence[Any], scalars: Sequence[Any]) -> None: ...

    def refuse(self, reason: str) -> None: ...


class Runtime:
    def __init__(self, device: Device) -> None:
        facts = device.cl_device
        self.device = device
        self.is_cpu = device.kind == "cpu"
        self.is_own_cpu = self.is_cpu and device.platform == OWN_PLATFORM
        self.has_double = bool(facts.double_fp_config)
        self.largest_group = min(256, facts.max_work_group_size)
        self.tree_group = 1 << self.largest_group.bit_length() - 1  # the largest power of two
        self.argument_words = min(2048, facts.max_parameter_size) // 8
        self.context = cl.Context([facts])
        self.queue = self._new_queue()
        self.rehearsals = cl.CommandQueue(self.context)
        self.queued = 0
        self.shares_host_memory = self.is_cpu and _works_in_place(self.queue)
        exact = cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT | cl.device_fp_config.DENORM
        # Whether NumPy can stand in for a kernel of exact operations, and give the same bits.
        self.interprets = (
            self.shares_host_memory and self.has_double and facts.single_fp_config & exact == exact
        )
        self.pool = Pool(self.context, self.shares_host_memory)
        self.allocated = 0  # bytes, ever
        self.exposures = 0  # of all its memory together
        self.programs: dict[str, Any] = {}  # by source
        self.plans: dict[Any, Any] = {}  # commands and tables, by what they were made for
        self.pending: list[Any] = []  # weak references to tensors that await their values
        self.next_sweep = 0  # of the pending tensors, in terms of `allocated`
        self.recorder: Recorder | None = None
        # While a command waits for a build, the program runs ahead and so starts further builds.
        self.backlog: deque[tuple[Command, Sequence[Any], Sequence[Any]]] = deque()
        self._backlog_limit = 0
        self._is_stranded = False
        self.epoch = object()  # until it changes, arrays over idle memory may be used directly
        RUNTIMES.append(self)
        atexit.register(self.finish)  # before the interpreter frees memory that kernels use

    @property
    def is_eager(self) -> bool:
        """Whether small operations skip the commands, which `jit` and profiles must see."""
        return bool(self.interprets and not (self.recorder or LOGS or self._is_stranded))

    def end_epoch(self) -> None:
        self.epoch = object()

    def submit(self, command: Command, views: Sequence[Any], scalars: Sequence[Any] = ()) -> None:
        """Run a command after all earlier ones. Call with LOCK held."""
        self.epoch = object()
        if self.recorder is not None:
            self.recorder.submitted(command, views, scalars)
        if self._is_stranded:
            raise RuntimeError(
                f"{self.device} was in use before this process was forked, and does not survive "
                "that: start worker processes with multiprocessing.get_context('spawn')"
            )
        is_shared = self.exposures and any(view.memory.exposures for view in views)
        if is_shared and not self.shares_host_memory:
            cuda.wait_for(self.queue)
        if not command.is_ready() or self.backlog:
            self._postpone(command, views, scalars)
        elif LOGS:
            self._run_and_report(command, views, scalars)
        else:
            command.run(views, scalars)
        if is_shared and not self.shares_host_memory:
            self.flush()
            cuda.signal(self.queue)
        if self.queued >= _MOST_QUEUED or (is_shared and self.shares_host_memory):
            self.wait()

    def flush(self) -> None:
        """Return when all that was submitted has entered the queue. Call with LOCK held."""
        while self.backlog:
            if not self.backlog[0][0].is_ready():
                for command, _, _ in self.backlog:  # Some may have found no room to start.
                    command.is_ready()
                self.backlog[0][0].wait_until_ready()
            self._run_and_report(*self.backlog.popleft())

    def wait(self) -> None:
        """Return when the device has done all that was submitted."""
        with LOCK:
            if self.backlog:
                self.flush()
            self.finish()
            if self.pool.has_grown:
                self.pool.has_grown = False
                if self.pool.is_overfull():
                    self._free_idle_blocks()

    def finish(self) -> None:
        """Return when the device has done all that entered its queue."""
        if self.queued:
            self.queue.finish()
            self.queued = 0
        self.pool.retired.clear()

    def refuse_replay(self, reason: str) -> None:
        if self.recorder is not None:
            self.recorder.refuse(reason)

    def remember(self, key: Any, plan: Any) -> Any:
        if len(self.plans) >= _MOST_PLANS:
            self.plans.clear()
        self.plans[key] = plan
        return plan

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
            self.end_epoch()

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

    def _postpone(self, command: Command, views: Sequence[Any], scalars: Sequence[Any]) -> None:
        backlog = self.backlog
        if not backlog:
            self._backlog_limit = self.allocated + _MOST_BACKLOG_BYTES
        backlog.append((command, tuple(views), tuple(scalars)))
        if len(backlog) >= _MOST_BACKLOG or self.allocated > self._backlog_limit:
            self.wait()
        while backlog and backlog[0][0].is_ready():
            self._run_and_report(*backlog.popleft())

    def _run_and_report(
        self, command: Command, views: Sequence[Any], scalars: Sequence[Any]
    ) -> None:
        start = perf_counter()
        event = command.run(views, scalars)
        if LOGS:
            nbytes = 0 if command.kind == "kernel" else views[-1].nbytes
            report(command.kind, command.label, nbytes, perf_counter() - start, event)

    def _new_queue(self) -> cl.CommandQueue:
        properties: Any = cl.command_queue_properties.PROFILING_ENABLE if LOGS else 0
        return cl.CommandQueue(self.context, properties=properties)

    def _free_idle_blocks(self) -> None:
        idle = self.pool.take_idle()
        self.finish()
        del idle


def _kind(cl_device: cl.Device) -> str:
    if cl_device.type & cl.device_type.GPU:
        return "gpu"
    return "cpu" if cl_device.type & cl.device_type.CPU else "accelerator"


def _works_in_place(queue: cl.CommandQueue) -> bool:
    """Whether the device uses the host's memory itself: OpenCL also allows it to keep a copy."""
    memory = np.zeros(65, np.uint8)[1:]
    buffer = Block.over(memory).buffer_in(queue.context)
    cl.enqueue_fill_buffer(queue, buffer, b"\1", 0, memory.size).wait()
    return bool(memory.all())


def _before_fork() -> None:
    """A child inherits memory but no threads, so it must not inherit unfinished work."""
    LOCK.acquire()
    for runtime in RUNTIMES:
        runtime.wait()
        if runtime.interprets and not runtime._is_stranded:
            runtime.rehearsals.finish()


def _in_forked_child() -> None:
    for runtime in RUNTIMES:
        runtime._is_stranded = not runtime.is_own_cpu
    LOCK.release()


os.register_at_fork(
    before=_before_fork, after_in_parent=LOCK.release, after_in_child=_in_forked_child
)

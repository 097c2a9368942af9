"""The commands that need no kernel: fills, copies, and NumPy's work in the device's memory."""

from collections.abc import Callable, Sequence
from contextvars import Context
from functools import partial
from typing import Any

import numpy as np
import pyopencl as cl

from weftcl.tensor._runtime.runtime import Command
from weftcl.tensor._runtime.view import View

_BRIEF_BYTES = 1 << 18  # that the calling thread moves sooner than it could wake the device

QUIET = Context()
QUIET.run(np.seterr, all="ignore")


def quietly(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call it with NumPy's floating-point warnings off, at a tenth of the cost of `errstate`."""
    return QUIET.copy().run(function, *arguments)


class HostCall(Command):
    """A function of arrays over the views. It writes its results."""

    def __init__(self, label: str, function: Callable[..., Any]) -> None:
        self.label = label
        self._function = function

    def run(self, views: Sequence[View], scalars: Sequence[Any]) -> None:
        views[0].memory.runtime.finish()
        quietly(self._function, *[view.array() for view in views])

    def bind(self, views: Sequence[View], scalars: Sequence[Any]) -> Callable[[], Any]:
        """The bare call, for views whose memory stays where it is."""
        return partial(self._function, *[view.array() for view in views])


class _Fill(Command):
    """Sets a dense view to a scalar."""

    kind = "fill"

    def run(self, views: Sequence[View], scalars: Sequence[Any]) -> cl.Event | None:
        (target,) = views
        runtime = target.memory.runtime
        if _is_brief(target):
            target.array().fill(scalars[0])
            return None
        buffer = target.memory.block.buffer_in(runtime.context)
        start = target.offset * target.dtype.itemsize
        runtime.queued += 1
        return cl.enqueue_fill_buffer(runtime.queue, buffer, scalars[0], start, target.nbytes)


class _Copy(Command):
    """Copies one dense view to another."""

    kind = "copy"

    def run(self, views: Sequence[View], scalars: Sequence[Any]) -> cl.Event | None:
        source, target = views
        runtime, itemsize = target.memory.runtime, target.dtype.itemsize
        if _is_brief(target):
            target.array()[...] = source.array()
            return None
        runtime.queued += 1
        event: cl.Event = cl.enqueue_copy(
            runtime.queue,
            target.memory.block.buffer_in(runtime.context),
            source.memory.block.buffer_in(runtime.context),
            byte_count=target.nbytes,
            src_offset=source.offset * itemsize,
            dst_offset=target.offset * itemsize,
        )
        return event


def _is_brief(target: View) -> bool:
    runtime = target.memory.runtime
    return runtime.shares_host_memory and not runtime.queued and target.nbytes <= _BRIEF_BYTES


FILL, COPY = _Fill(), _Copy()

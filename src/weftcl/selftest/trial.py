"""What a check works with: the device, and ways to run kernels and to compare results."""

from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import ArrayLike

from weftcl.selftest.differences import number_difference, text_difference


class Skip(Exception):
    """The device lacks an optional feature. The message names it."""


class Trial:
    """One run of one check. A comparison that fails is recorded, and the check goes on."""

    def __init__(self, context: cl.Context) -> None:
        self.context = context
        self.device = context.devices[0]
        self.queue = cl.CommandQueue(context)
        self.failures: list[str] = []
        self.ran_kernel = False
        """Set by `run`. A check that launches kernels in another way sets it itself."""

    def upload(self, array: np.ndarray[Any, Any]) -> cl.Buffer:
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self.context, flags, hostbuf=array)

    def run(
        self,
        source: str,
        global_size: tuple[int, ...],
        local_size: tuple[int, ...] | None,
        *args: Any,
        offset: tuple[int, ...] | None = None,
    ) -> None:
        """Build a program of one kernel and run it. NumPy arrays are updated in place."""
        (kernel,) = cl.Program(self.context, source).build().all_kernels()
        passed = [self.upload(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
        kernel.set_args(*passed)
        cl.enqueue_nd_range_kernel(self.queue, kernel, global_size, local_size, offset).wait()
        self.ran_kernel = True
        for arg, buffer in zip(args, passed, strict=True):
            if isinstance(arg, np.ndarray):
                cl.enqueue_copy(self.queue, arg, buffer)

    def expect_numbers(
        self, what: str, *, expected: ArrayLike, actual: ArrayLike, ulps: float = 0
    ) -> None:
        self._record("values", what, number_difference(expected, actual, ulps))

    def expect_text(self, what: str, *, expected: str, actual: str) -> None:
        self._record("text", what, text_difference(expected, actual))

    def _record(self, kind: str, what: str, difference: str | None) -> None:
        if difference:
            kernels = "a kernel ran" if self.ran_kernel else "no kernel ran"
            self.failures.append(f"wrong {kind} in {what} ({kernels}): {difference}")

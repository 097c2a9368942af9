"""Runs one workload on the platform that OCL_ICD_VENDORS selects. Started by remote.py."""

import ctypes
import os
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel
from spec import Arg, Array, Generated, Launch, Local, Memory, Step

ROUND_SECONDS = 0.3
MAX_RUNS_PER_ROUND = 100
MAX_PLATFORMS = 16
LIST_PLATFORMS = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint, ctypes.c_void_p, ctypes.c_void_p)


def named_platforms() -> list[cl.Platform]:
    """The platforms of the libraries that the vendors folder names, asked of those libraries.

    The loader's list will not do: pyopencl's loader adds WeftCL whatever the folder holds.
    """
    handles = set()
    for icd in Path(os.environ["OCL_ICD_VENDORS"]).glob("*.icd"):
        lookup = ctypes.CDLL(icd.read_text().strip()).clGetExtensionFunctionAddress
        lookup.restype = ctypes.c_void_p
        found = (ctypes.c_void_p * MAX_PLATFORMS)()
        LIST_PLATFORMS(lookup(b"clIcdGetPlatformIDsKHR"))(len(found), found, None)
        handles.update(found)
    return [platform for platform in cl.get_platforms() if platform.int_ptr in handles]


def find_device(kind: str) -> cl.Device:
    # Without this variable, the loader does not load WeftCL into another platform's process.
    os.environ.pop("PYOPENCL_HOME", None)
    wanted = cl.device_type.GPU if kind == "gpu" else cl.device_type.CPU
    for platform in named_platforms():
        for device in platform.get_devices():
            if device.type & wanted:
                return device
    raise LookupError(f"no {kind} device")


class Bench:
    """A built program with its memory, and a function that enqueues each step."""

    def __init__(self, kind: str, source: str, steps: list[Step], results: list[Memory]) -> None:
        self.device = find_device(kind)
        self.context = cl.Context([self.device])
        self.queue = cl.CommandQueue(self.context)
        self.results = results
        self.objects: dict[Memory, Any] = {}
        self.program = cl.Program(self.context, source).build() if source else None
        self.kernels: dict[str, cl.Kernel] = {}
        self.steps = [
            self._launch(step) if isinstance(step, Launch) else self._generated(step)
            for step in steps
        ]
        self._fill("in")

    def _launch(self, launch: Launch) -> Callable[[], object]:
        """As in most programs, each launch sets the arguments of its name's one kernel object."""
        if launch.kernel not in self.kernels:
            self.kernels[launch.kernel] = cl.Kernel(self.program, launch.kernel)
        kernel, values = self.kernels[launch.kernel], map(self._argument, launch.args)
        # `Kernel.set_arg` finds a scalar's kind by trial, which takes longer than a small launch.
        settings = [
            (kernel._set_arg_buf, index, value.tobytes())
            if isinstance(value, np.generic)
            else (kernel.set_arg, index, value)
            for index, value in enumerate(values)
        ]

        def enqueue() -> None:
            for set_argument, index, value in settings:
                set_argument(index, value)
            cl.enqueue_nd_range_kernel(self.queue, kernel, launch.global_size, launch.local_size)

        return enqueue

    def _generated(self, step: Generated) -> Callable[[], object]:
        args = map(self._array_or_scalar, step.args)
        if step.kind == "elementwise":
            return partial(ElementwiseKernel(self.context, **step.definition), *args)
        out = self._array_or_scalar(step.out)
        return partial(ReductionKernel(self.context, **step.definition), *args, out=out)

    def _array_or_scalar(self, arg: Arg) -> Any:
        value = self._argument(arg)
        if isinstance(arg, Memory):
            return pyopencl.array.Array(self.queue, arg.shape, arg.dtype, data=value)
        return value

    def _argument(self, arg: Arg) -> Any:
        if isinstance(arg, Memory):
            if arg not in self.objects:
                self.objects[arg] = self._allocate(arg)
            return self.objects[arg]
        if isinstance(arg, Local):
            return cl.LocalMemory(arg.nbytes)
        if isinstance(arg, np.generic):
            return arg
        return np.int32(arg) if isinstance(arg, int) else np.float32(arg)

    def _allocate(self, memory: Memory) -> Any:
        flags = cl.mem_flags.READ_ONLY if memory.role == "in" else cl.mem_flags.READ_WRITE
        if memory.image:
            rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
            return cl.create_image(self.context, flags, rgba, shape=memory.shape[1::-1])
        return cl.Buffer(self.context, flags, int(np.prod(memory.shape)) * memory.dtype.itemsize)

    def _copy(self, memory: Memory, dest: Any, src: Any) -> None:
        where = {"origin": (0, 0), "region": memory.shape[1::-1]} if memory.image else {}
        cl.enqueue_copy(self.queue, dest, src, is_blocking=True, **where)

    def _fill(self, role: str) -> None:
        for memory, target in self.objects.items():
            if memory.role == role:
                if memory.data is None:
                    memory.data = np.empty(memory.shape, memory.dtype)
                    memory.data.reshape(-1).view(np.uint8).fill(0xFF)
                self._copy(memory, target, memory.data)

    def run(self) -> float:
        self._fill("inout")
        self.queue.finish()
        start = time.perf_counter()
        for enqueue in self.steps:
            enqueue()
        self.queue.finish()
        return time.perf_counter() - start

    def first_run(self) -> str:
        self._fill("out")
        self.run()
        return f"{self.device.platform.name}, {self.device.name}, {self.device.driver_version}"

    def time_round(self) -> list[float]:
        self._fill("out")
        times: list[float] = []
        while sum(times) < ROUND_SECONDS and len(times) < MAX_RUNS_PER_ROUND:
            times.append(self.run())
        return times

    def read_results(self) -> list[Array]:
        arrays = [np.empty(memory.shape, memory.dtype) for memory in self.results]
        for memory, array in zip(self.results, arrays, strict=True):
            self._copy(memory, array, self.objects[memory])
        return arrays


def serve(link: Connection) -> None:
    """Takes the arguments of a Bench, then names of its methods; answers (ok, value)."""
    try:
        bench = Bench(*link.recv())
        link.send((True, None))
        while True:
            link.send((True, getattr(bench, link.recv())()))
    except (cl.Error, LookupError, OSError) as error:
        link.send((False, " ".join(str(error).split())))


if __name__ == "__main__":
    warnings.simplefilter("ignore", cl.CompilerWarning)
    serve(Connection(int(sys.argv[1])))

"""Building and launching kernels."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from struct import Struct
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias, cast

import pyopencl as cl

from weftcl.tensor._runtime.device import OWN_PLATFORM
from weftcl.tensor._runtime.memory import Memory
from weftcl.tensor._runtime.recording import RECORDINGS, record
from weftcl.tensor._runtime.runtime import LOCK, MOST_QUEUED, Runtime

# An int is passed as a `long`, and bytes as they are.
Argument: TypeAlias = Memory | int | bytes

_MOST_PROGRAMS = 2048
_pack_long = Struct("q").pack
_DOUBLE = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"


class CompileError(ValueError):
    """OpenCL C that does not compile. The message holds the compiler's log."""

    __module__ = "weftcl.tensor"


class Grid(NamedTuple):
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None


def covering(runtime: Runtime, *sizes: int) -> Grid:
    """Whole groups that cover `sizes`. The kernel ignores the excess in dimensions 0 and 1.

    There are few group shapes, because PoCL compiles a kernel again for each.
    """
    group = runtime.largest_group
    if len(sizes) == 1:
        return Grid((round_up(sizes[0], group),), (group,))
    widths = (1, 16) if runtime.is_cpu else (1, 4, 16, 32, 64, 128)
    reach = 4 if runtime.is_cpu and sizes[0] > 1 else 1
    width = min(group, next((width for width in widths if sizes[0] <= width * reach), group))
    local = (width, group // width, 1)[: len(sizes)]
    return Grid(tuple(map(round_up, sizes, local)), local)


def round_up(size: int, step: int) -> int:
    return ceil_divide(size, step) * step


def ceil_divide(size: int, step: int) -> int:
    return -(-size // step)


class Launcher:
    """One kernel. It sets only the arguments that differ from its last launch's."""

    def __init__(self, runtime: Runtime, kernel: cl.Kernel, label: str) -> None:
        self._runtime = runtime
        self._kernel = kernel
        self._label = label
        # What pyopencl's own generated callers use. set_arg finds out that a value is not a
        # buffer by catching C++ exceptions, which takes longer than a whole launch.
        self._set_bytes = cast(Any, kernel)._set_arg_buf
        self._last: list[object] = [None] * kernel.num_args

    def __call__(self, grid: Grid, arguments: Sequence[Argument]) -> None:
        runtime, kernel, last = self._runtime, self._kernel, self._last
        exposures = 0
        with LOCK:
            start = perf_counter() if RECORDINGS else 0.0
            for index, argument in enumerate(arguments):
                if type(argument) is Memory:
                    exposures += argument.exposures
                    block = argument.block
                    if last[index] is not block.token:
                        last[index] = None  # in case of an interrupt
                        kernel.set_arg(index, block.buffer)
                        last[index] = block.token
                elif last[index] != argument:
                    last[index] = None
                    data = argument if type(argument) is bytes else _pack_long(argument)
                    self._set_bytes(index, data)
                    last[index] = argument
            runtime.queued += 1
            event = cl.enqueue_nd_range_kernel(runtime.queue, kernel, grid[0], grid[1])
            if RECORDINGS:
                record("kernel", self._label, 0, perf_counter() - start, event)
            if exposures or runtime.queued >= MOST_QUEUED:
                runtime.wait()


class Program:
    def __init__(self, runtime: Runtime, source: str, label: str) -> None:
        start = perf_counter()
        self._runtime = runtime
        self._label = label
        self._program = _compile(runtime, source, label)
        self._launchers: dict[str, Launcher] = {}
        record("build", label, 0, perf_counter() - start)

    def __getitem__(self, name: str) -> Launcher:
        with LOCK:
            if name not in self._launchers:
                several = self._program.num_kernels > 1
                label = f"{self._label}: {name}" if several else self._label
                kernel = cl.Kernel(self._program, name)
                self._launchers[name] = Launcher(self._runtime, kernel, label)
            return self._launchers[name]

    @property
    def log(self) -> str:
        ask: Any = self._program.get_build_info
        return str(ask(self._runtime.device.cl_device, cl.program_build_info.LOG))


def build(runtime: Runtime, source: str, label: str) -> Program:
    """The program with this source, built once. `label` names it in profiles and errors."""
    with LOCK:
        program: Program | None = runtime.programs.get(source)
        if program is None:
            if len(runtime.programs) >= _MOST_PROGRAMS:
                del runtime.programs[next(iter(runtime.programs))]
            program = runtime.programs[source] = Program(runtime, source, label)
        return program


def _compile(runtime: Runtime, source: str, label: str) -> cl.Program:
    device = runtime.device
    exact = device.cl_device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
    options = ["-cl-fp32-correctly-rounded-divide-sqrt"] if exact else []
    # False turns off pyopencl's cache of binaries, which would only hide WeftCL's own.
    cache_dir: Any = False if device.platform == OWN_PLATFORM else None
    program = cl.Program(runtime.context, _DOUBLE + source if runtime.has_double else source)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            program.build(options, cache_dir=cache_dir)
    except cl.Error as error:
        if error.code != cl.status_code.BUILD_PROGRAM_FAILURE:
            raise
        # pyopencl puts the log between a heading and a list of options.
        log = str(error).split(":\n\n", 1)[-1].split("\n(options:")[0].strip()
        raise CompileError(f"{label} does not compile on {device}:\n{log}") from None
    return program

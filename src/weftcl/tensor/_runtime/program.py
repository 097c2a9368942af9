"""Building programs, side by side and while the caller goes on."""

from __future__ import annotations

import contextlib
import os
import threading
from time import perf_counter
from typing import Any

import pyopencl as cl

from weftcl.tensor._runtime.activity import Kind, report
from weftcl.tensor._runtime.runtime import LOCK, Runtime

_MOST_PROGRAMS = 2048
_CORES = os.cpu_count() or 1
_DOUBLE = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"

_builders: list[threading.Thread] = []


class CompileError(ValueError):
    """OpenCL C that does not compile. The message holds the compiler's log."""

    __module__ = "weftcl.tensor"


class Program:
    """The source of some kernels. `label` names it in profiles and errors."""

    def __init__(self, runtime: Runtime, source: str, label: str) -> None:
        self.runtime = runtime
        self.label = label
        self.kernels: dict[str, Any] = {}  # by name, once it is built
        self.arguments: dict[str, Any] = {}  # what the launches that share each kernel have set
        self.rehearsal: cl.Event | None = None
        self._source = source
        self._builder: threading.Thread | None = None

    def start(self, *, is_needed: bool = True, is_urgent: bool = False) -> None:
        """Begin to build, if there is room. A build that nothing waits for takes the last place."""
        if self._builder is not None or self.kernels:
            return
        _builders[:] = [each for each in _builders if each.is_alive()]
        if len(_builders) >= (2 * _CORES if is_needed or is_urgent else max(1, _CORES // 2)):
            return
        kind = "build" if is_needed else "background build"
        self._builder = threading.Thread(target=self._try_to_build, args=(kind,))
        try:
            self._builder.start()
        except RuntimeError:  # Python is shutting down, so `wait` will have to build it.
            self._builder = None
        else:
            _builders.append(self._builder)

    def wait(self) -> None:
        """Return when it is built. A build that failed is repeated here, to raise its error."""
        if self._builder is not None:
            self._builder.join()
        if not self.kernels:
            self._build("build")

    def new_kernel(self, name: str) -> Any:
        return cl.Kernel(self._program, name)

    @property
    def log(self) -> str:
        self.wait()
        return self._log()

    def _log(self) -> str:
        device = self.runtime.device.cl_device
        return str(self._program.get_build_info(device, cl.program_build_info.LOG))

    def _try_to_build(self, kind: Kind) -> None:
        with contextlib.suppress(CompileError, cl.Error):
            self._build(kind)

    def _build(self, kind: Kind) -> None:
        start, runtime = perf_counter(), self.runtime
        device = runtime.device.cl_device
        exact = device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
        source = _DOUBLE + self._source if runtime.has_double else self._source
        # pyopencl's wrapper warns about any log, and no filter can silence that for one thread.
        self._program: Any = cl._cl._Program(runtime.context, source)
        try:
            self._program._build(b"-cl-fp32-correctly-rounded-divide-sqrt" if exact else b"")
        except cl.Error as error:
            if error.code != cl.status_code.BUILD_PROGRAM_FAILURE:
                raise
            raise CompileError(
                f"{self.label} does not compile on {runtime.device}:\n{self._log().strip()}"
            ) from None
        kernels = {kernel.function_name: kernel for kernel in self._program.all_kernels()}
        report(kind, self.label, 0, perf_counter() - start)
        self.kernels = kernels


def program_for(runtime: Runtime, source: str, label: str) -> Program:
    """The one program with this source. It is built when something needs it."""
    with LOCK:
        program: Program | None = runtime.programs.get(source)
        if program is None:
            if len(runtime.programs) >= _MOST_PROGRAMS:
                del runtime.programs[next(iter(runtime.programs))]
            program = runtime.programs[source] = Program(runtime, source, label)
        return program


def finish_builds() -> None:
    for builder in tuple(_builders):
        builder.join()


os.register_at_fork(before=finish_builds)

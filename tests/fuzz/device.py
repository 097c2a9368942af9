"""Runs jobs on the device under test, in a worker process that may crash."""

import os
import resource
import struct
import warnings
from dataclasses import dataclass

from tests.fuzz.language.kernel import Buffer
from tests.support import between_guard_pages, build, open_queue

_CANARY = b"\xa5"
_MARGIN = 4096
"""Bytes. A sub-buffer's origin must be a multiple of the device's alignment."""


@dataclass(frozen=True)
class Verdict:
    kind: str
    """ok, wrong, build, error, crash or hang."""
    detail: str = ""
    vectorized: bool = False
    """As the build log says. A compiler that gave up on every kernel would still be right."""


def serve(link, environment):
    """Answer each Job with a Verdict. The platform reads the environment when it starts."""
    os.environ.update(environment)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    queue = open_queue()
    link.send(queue.device.name)
    while True:
        link.send(run(queue, link.recv()))


def run(queue, job):
    import pyopencl as cl

    try:
        program = build(queue.context, job.source, "-w")
    except cl.Error as error:
        return Verdict("build", str(error).split(">:\n", 1)[-1])  # without pyopencl's preface
    log = program.get_build_info(queue.device, cl.program_build_info.LOG)
    try:
        problem = _launch(queue, cl.Kernel(program, "fuzz"), job)
    except cl.Error as error:
        return Verdict("error", str(error))
    return Verdict("wrong" if problem else "ok", problem, "successfully vectorized" in log)


def _launch(queue, kernel, job):
    import pyopencl as cl

    fence = _GuardPages if queue.device.type & cl.device_type.CPU else _SubBuffer
    fenced = []
    for index, argument in enumerate(job.arguments):
        if isinstance(argument, Buffer):
            fenced.append((argument, fence(queue, argument.initial)))
            kernel.set_arg(index, fenced[-1][1].buffer)
        else:
            kernel.set_arg(index, cl.LocalMemory(argument) if type(argument) is int else argument)
    geometry = job.geometry
    cl.enqueue_nd_range_kernel(
        queue, kernel, geometry.global_size, geometry.local_size, geometry.offset
    ).wait()
    problems = (_difference(buffer, *memory.read()) for buffer, memory in fenced)
    return "; ".join(filter(None, problems))


class _GuardPages:
    """Host memory that ends at an unreadable page, and starts after canaries and another."""

    def __init__(self, queue, contents):
        import pyopencl as cl

        self._queue, self._size = queue, len(contents)
        self._usable = between_guard_pages(self._size)
        self._usable[:] = contents.rjust(len(self._usable), _CANARY)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        self.buffer = cl.Buffer(queue.context, flags, hostbuf=self._usable[-self._size :])

    def read(self):
        """The contents and the canaries."""
        return _download(self._queue, self.buffer), bytes(self._usable[: -self._size])


class _SubBuffer:
    """The middle of a larger buffer, with canaries on each side."""

    def __init__(self, queue, contents):
        import pyopencl as cl

        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        margin = _CANARY * _MARGIN
        self._queue = queue
        self._whole = cl.Buffer(queue.context, flags, hostbuf=margin + contents + margin)
        self.buffer = self._whole.get_sub_region(_MARGIN, len(contents))

    def read(self):
        whole = _download(self._queue, self._whole)
        return whole[_MARGIN:-_MARGIN], whole[:_MARGIN] + whole[-_MARGIN:]


def _download(queue, buffer):
    import pyopencl as cl

    contents = bytearray(buffer.size)
    cl.enqueue_copy(queue, contents, buffer)
    return bytes(contents)


def _difference(buffer, contents, canaries):
    if canaries.strip(_CANARY):
        return f"a write outside {buffer.name}"
    if contents == buffer.expected:
        return ""
    layout = struct.Struct("<" + buffer.element_codes)
    expected, actual = (list(layout.iter_unpack(data)) for data in (buffer.expected, contents))
    # Compared as numbers: the two zeros are equal.
    wrong = [at for at in range(len(actual)) if actual[at] != expected[at]]
    if not wrong:
        return ""
    return (
        f"{len(wrong)} of {len(actual)} elements of {buffer.name} differ, at {wrong[:8]}:"
        f" expected {expected[wrong[0]]}, actual {actual[wrong[0]]}"
    )

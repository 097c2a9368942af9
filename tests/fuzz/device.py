"""Runs jobs on the device under test, in a worker process that may crash."""

import contextlib
import os
import resource
import struct
import warnings
from dataclasses import dataclass

from tests.fuzz.language.kernel import Buffer
from tests.support import between_guard_pages, build, open_queue

_CANARY = b"\xa5"
_CHANNEL_TYPES = {"f": "FLOAT", "B": "UNSIGNED_INT8", "H": "UNSIGNED_INT16", "I": "UNSIGNED_INT32"}
_MARGIN = 4096
"""Bytes. A sub-buffer's origin must be a multiple of the device's alignment."""


@dataclass(frozen=True)
class Verdict:
    kind: str
    """ok, skipped, wrong, differs, fallback, build, error, crash or hang."""
    detail: str = ""
    vectorized: bool | None = None
    """As the build log says, if it does. A compiler that always gave up would still be right."""
    unspecified: tuple[tuple[str, list], ...] = ()
    """The names and elements of the buffers that hold values of the device's choice."""

    @property
    def failed(self):
        return self.kind not in ("ok", "skipped")


def serve(link, environment):
    """Answer each Job with a Verdict. The platform reads the environment when it starts."""
    os.environ.update(environment)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    queue = open_queue()
    link.send(queue.device.name)
    with contextlib.suppress(EOFError):
        while True:
            link.send(run(queue, link.recv()))


def run(queue, job):
    import pyopencl as cl

    is_ours = queue.device.platform.name == "WeftCL"
    if not is_ours and not _is_portable(job):
        return Verdict("skipped")
    try:
        program = build(queue.context, job.source, job.options)
    except cl.Error as error:
        return Verdict("build", str(error).split(">:\n", 1)[-1])  # without pyopencl's preface
    try:
        results = _launch(queue, cl.Kernel(program, "fuzz"), job)
    except cl.Error as error:
        return Verdict("error", str(error))
    log = program.get_build_info(queue.device, cl.program_build_info.LOG)
    problems = "; ".join(filter(None, (_difference(*result) for result in results)))
    unspecified = tuple(
        (buffer.name, _elements(buffer, contents))
        for buffer, contents, _ in results
        if buffer.is_unspecified and is_ours
    )
    vectorized = "successfully vectorized" in log if "vectorized" in log else None
    return Verdict("wrong" if problems else "ok", problems, vectorized, unspecified)


def _is_portable(job):
    """Other platforms start a new sub-group with each row of a work-group."""
    row, size = job.geometry.group_size[0], job.geometry.sub_group_size
    return job.is_portable and ("sub_group" not in job.source or row % size == 0)


def _launch(queue, kernel, job):
    """Each buffer, with its contents and its canaries afterwards."""
    import pyopencl as cl

    fence = _GuardPages if queue.device.type & cl.device_type.CPU else _SubBuffer
    buffers = dict.fromkeys(argument for argument in job.arguments if isinstance(argument, Buffer))
    fenced = {
        each: _Image(queue, each) if each.image_size else fence(queue, each.initial)
        for each in buffers
    }
    for index, argument in enumerate(job.arguments):
        if isinstance(argument, Buffer):
            kernel.set_arg(index, fenced[argument].buffer)
        else:
            kernel.set_arg(index, cl.LocalMemory(argument) if type(argument) is int else argument)
    geometry = job.geometry
    cl.enqueue_nd_range_kernel(
        queue, kernel, geometry.global_size, geometry.local_size, geometry.offset
    ).wait()
    return [(buffer, *memory.read()) for buffer, memory in fenced.items()]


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


class _Image:
    """A CPU device works on the host's memory, which ends at an unreadable page."""

    def __init__(self, queue, description):
        import pyopencl as cl

        self._queue, self._description = queue, description
        codes, size = description.element_codes, len(description.initial)
        self._pixels = between_guard_pages(size)[-size:]
        self._pixels[:] = description.initial
        order = getattr(cl.channel_order, "RGBA"[: len(codes)])
        format_ = cl.ImageFormat(order, getattr(cl.channel_type, _CHANNEL_TYPES[codes[0]]))
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        self.buffer = cl.create_image(
            queue.context, flags, format_, description.image_size, hostbuf=self._pixels
        )

    def read(self):
        import pyopencl as cl

        contents, region = bytearray(len(self._pixels)), self._description.image_size
        cl.enqueue_copy(self._queue, contents, self.buffer, origin=(0, 0), region=region)
        return bytes(contents), b""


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


def _elements(buffer, contents):
    """Floats become text, in which all NaNs are alike and the two zeros are not."""
    return [
        tuple(repr(part) if isinstance(part, float) else part for part in element)
        for element in struct.iter_unpack("<" + buffer.element_codes, contents)
    ]


def _difference(buffer, contents, canaries):
    if canaries.strip(_CANARY):
        return f"a write outside {buffer.name}"
    if contents == buffer.expected:
        return ""
    expected, actual = _elements(buffer, buffer.expected), _elements(buffer, contents)
    if buffer.is_unspecified:
        (untouched,) = set(_elements(buffer, buffer.initial))
        expected, actual = (
            ["untouched" if element == untouched else "written" for element in elements]
            for elements in (expected, actual)
        )
    return compare_elements(buffer.name, expected, actual)


def compare_elements(name, expected, actual):
    wrong = [at for at in range(len(actual)) if actual[at] != expected[at]]
    if not wrong:
        return ""
    return (
        f"{len(wrong)} of {len(actual)} elements of {name} differ, at {wrong[:8]}:"
        f" expected {expected[wrong[0]]}, actual {actual[wrong[0]]}"
    )

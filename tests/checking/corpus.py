"""The faulty kernels in kernels/, and a program that launches those of the files it is given.

A comment names the finding that belongs on its line. An argument's name says what it is given.
"""

import re
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support import build, launch, open_queue

FILES = sorted(Path(__file__).with_name("kernels").glob("*.cl"))
ITEMS, GROUP_ITEMS = 64, 16

_maps = []


class Fault(NamedTuple):
    file: Path
    kernel: str
    kind: str
    lines: set[int]


def faults_in(file):
    """A kernel's helpers stand in front of it."""
    marked = {}
    kernel = None
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if header := re.match(r"kernel void (\w+)", line):
            kernel = header[1]
        if "// " in line:
            marked[number] = line.rpartition("// ")[2]
        if line == "}" and kernel:
            (kind,) = set(marked.values())
            yield Fault(file, kernel, kind, set(marked))
            marked, kernel = {}, None


def argument(queue, name):
    import numpy as np
    import pyopencl as cl

    context = queue.context

    def buffer(flags, contents):
        return cl.Buffer(context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=contents)

    match name:
        case "in":
            return buffer(cl.mem_flags.READ_ONLY, np.arange(ITEMS, dtype=np.int32))
        case "out" | "other" | "small":
            return buffer(0, np.zeros(8 if name == "small" else ITEMS, np.int32))
        case "sink":
            return buffer(cl.mem_flags.WRITE_ONLY, np.zeros(ITEMS, np.int32))
        case "fresh":
            return cl.Buffer(context, 0, 4 * ITEMS)
        case "mapped" | "shown":
            mapped = buffer(0, np.zeros(ITEMS, np.int32))
            flags = cl.map_flags.WRITE if name == "mapped" else cl.map_flags.READ
            _maps.append(cl.enqueue_map_buffer(queue, mapped, flags, 0, ITEMS, np.int32))
            return mapped
        case "picture":
            rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
            return cl.create_image(context, cl.mem_flags.READ_WRITE, rgba, shape=(8, 7))
        case "scratch":
            return cl.LocalMemory(4 * GROUP_ITEMS)
    return {"n": np.int32(ITEMS), "zero": np.int32(0), "null": None}[name]


def run(queue, kernel):
    """Gives the arguments by name."""
    import pyopencl as cl

    names = [kernel.get_arg_info(n, cl.kernel_arg_info.NAME) for n in range(kernel.num_args)]
    arguments = {name: argument(queue, name) for name in names}
    launch(queue, kernel, ITEMS, GROUP_ITEMS, *arguments.values())
    return arguments


def main(files):
    queue = open_queue()
    for file in map(Path, files):
        for kernel in build(
            queue.context, file.read_text(), "-w -cl-kernel-arg-info"
        ).all_kernels():
            run(queue, kernel)


if __name__ == "__main__":
    main(sys.argv[1:])

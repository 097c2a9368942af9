"""Building and running a program without the OpenCL API in between."""

import ctypes
import struct
from pathlib import Path

from weftcl.driver import building
from weftcl.driver.identity import host_target
from weftcl.protocol import launch
from weftcl.protocol.kernel import Variant


def build(source, options=""):
    """`source` is text or a Binary."""
    given = source.encode() if isinstance(source, str) else source
    return building.build(given, options, host_target())


def storing(expression, before=""):
    """A program whose kernel `k` stores an int."""
    return f"{before}\nkernel void k(global int *out) {{ *out = {expression}; }}"


def result_of(binary):
    """Run one work-item of a kernel like that of `storing`, and return what it stored."""
    loaded = binary.load("k", Variant())
    out = ctypes.c_int()
    block = _aligned(launch.HEADER_BYTES + 8)
    struct.pack_into("=13Q", block, 0, *[1] * 6, *[0] * 3, *[1] * 4)
    struct.pack_into("=Q", block, launch.HEADER_BYTES, ctypes.addressof(out))
    variables = _aligned(binary.variable_bytes)
    variables.raw = binary.initial_variables(ctypes.addressof(variables))
    struct.pack_into("=Q", block, launch.PROGRAM_VARIABLES, ctypes.addressof(variables))
    arena = _aligned(launch.arena_bytes(loaded.code, (1, 1, 1), 0))
    entry = ctypes.CFUNCTYPE(None, *[ctypes.c_uint64] * 4)(loaded.entry)
    entry(ctypes.addressof(block), 0, 1, ctypes.addressof(arena))
    return out.value


def _aligned(size):
    space = ctypes.create_string_buffer(size + 128)
    return (ctypes.c_char * size).from_buffer(space, -ctypes.addressof(space) % 128)


def children_of(pid="self"):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(word) for path in lists for word in path.read_text().split()]

"""Building and running a program in this process, with neither the driver nor a cache."""

import ctypes
import os
import struct
from typing import NamedTuple

from weftcl.compiler.errors import BuildError
from weftcl.protocol import launch
from weftcl.protocol.kernel import Variant
from weftcl.protocol.memory_files import open_memory_file
from weftcl.protocol.messages import Build, Header, Step
from weftcl.protocol.processor import host_target
from weftcl.protocol.program import Program
from weftcl.service import steps, stored
from weftcl.service.cache import Cache
from weftcl.service.errors import InvalidBinary, InvalidOptions

NO_CACHE = Cache("tests", "", 0)
_REFUSALS = {"options": InvalidOptions, "binary": InvalidBinary, "failure": BuildError}
_loaded = []
"""The loader takes two libraries with one path to be the same, so their files stay open."""


class Binary(NamedTuple):
    stored: bytes
    log: str
    program: Program

    @property
    def kernels(self):
        return self.program.kernels


def build(source, options=""):
    """`source` is text or a Binary."""
    return _perform("build", options, **_input(source))


def compile(source, options="", headers=()):
    embedded = tuple(Header(os.fsencode(name), text) for name, text in headers)
    return _perform("compile", options, headers=embedded, **_input(source))


def link(*inputs, options=""):
    return _perform("link", options, inputs=tuple(binary.stored for binary in inputs))


def read_binary(data):
    return _perform("read_binary", "", inputs=(data,))


def _input(source):
    return {"text": source.encode()} if isinstance(source, str) else {"inputs": (source.stored,)}


def _perform(operation, options, **given):
    step, folder = Step(operation, host_target(), os.fsencode(options), **given), os.getcwdb()
    try:
        built, _ = steps.build(NO_CACHE, Build(step, b"", folder), False, False)
    finally:
        os.chdir(folder)
    if built.refusal != "none":
        raise _REFUSALS[built.refusal](built.log)
    return Binary(built.stored, built.log, stored.unpack(built.stored, NO_CACHE.version)[0])


def storing(expression, before=""):
    """A program whose kernel `k` stores an int."""
    return f"{before}\nkernel void k(global int *out) {{ *out = {expression}; }}"


def generate(binary, name="k"):
    kernel = next(kernel for kernel in binary.kernels if kernel.name == name)
    return steps.generate(NO_CACHE, b"", binary.program, kernel, host_target(), Variant())[0]


def result_of(binary):
    """Run one work-item of a kernel like that of `storing`, and return what it stored."""
    code = generate(binary)
    out = ctypes.c_int()
    block = _aligned(launch.HEADER_BYTES + 8)
    struct.pack_into("=13Q", block, 0, *[1] * 6, *[0] * 3, *[1] * 4)
    struct.pack_into("=Q", block, launch.HEADER_BYTES, ctypes.addressof(out))
    variables = _variables(binary.program.variables)
    struct.pack_into("=Q", block, launch.PROGRAM_VARIABLES, ctypes.addressof(variables))
    arena = _aligned(launch.arena_bytes(code, (1, 1, 1), 0))
    _loaded.append(file := open_memory_file("kernel"))
    file.write(code.image)
    file.flush()
    library = ctypes.CDLL(f"/proc/self/fd/{file.fileno()}")
    entry = ctypes.CFUNCTYPE(None, *[ctypes.c_uint64] * 4)((code.symbol, library))
    entry(ctypes.addressof(block), 0, 1, ctypes.addressof(arena))
    return out.value


def _variables(variables):
    block = _aligned(variables.size)
    block.raw = variables.initial
    for position, offset in variables.pointers:
        struct.pack_into("=Q", block, position, (ctypes.addressof(block) + offset) % 2**64)
    return block


def _aligned(size):
    space = ctypes.create_string_buffer(size + 128)
    return (ctypes.c_char * size).from_buffer(space, -ctypes.addressof(space) % 128)

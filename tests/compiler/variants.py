"""Run one kernel as several variants, with no driver in between."""

import ctypes
import struct

import numpy as np

from tests.compiler.support import load, options, target
from weftcl.compiler import operations
from weftcl.protocol import launch
from weftcl.protocol.features import features_of
from weftcl.protocol.kernel import Variant
from weftcl.protocol.program import Source


def translate(source, option_text="", cpu=None):
    parsed = options.for_compiler(options.split(option_text))
    features = features_of(target(cpu))
    return operations.translate(Source(source.encode()), parsed, features, "executable")[0]


def run_variant(program, variant, items, arguments, cpu=None):
    """Run one group. `arguments` are arrays, which are changed in place, and ints."""
    (kernel,) = program.kernels
    code = operations.generate(program.bitcode, False, kernel, target(cpu), variant)
    block = _aligned(kernel.launch_bytes)
    size = (items, 1, 1)
    struct.pack_into("=13Q", block, 0, *size, *size, 0, 0, 0, 1, 1, 1, 1)
    for slot, value in zip(kernel.arguments, arguments, strict=True):
        form, number = ("=i", value) if slot.is_integer else ("=Q", value.ctypes.data)
        struct.pack_into(form, block, slot.offset, number)
    arena = _aligned(launch.arena_bytes(code, size, 0))
    entry = load(code.image)[code.symbol]
    entry.argtypes = [ctypes.c_uint64] * 4
    entry(block.ctypes.data, 0, 1, arena.ctypes.data)


def same_in_every_variant(source, out, inputs, *integers, option_text="", cpu=None):
    """What a kernel of `out`, `inputs` and `integers` stores, with a work-item for each input."""
    program, items = translate(source, option_text, cpu), len(inputs)
    known = tuple((2 + index, value % 2**32) for index, value in enumerate(integers))
    hot = Variant(global_size=(items, 1, 1), zero_offset=True, integers=known, effort="most")
    results = []
    for variant in (Variant(width=8, effort="least"), Variant(width=1), hot):
        results.append(out.copy())
        run_variant(program, variant, items, [results[-1], inputs, *integers], cpu)
        bits = [each.view(f"u{out.itemsize}") for each in (results[-1], results[0])]
        np.testing.assert_array_equal(*bits, err_msg=str(variant))
    return results[0]


def _aligned(size):
    space = np.zeros(size + 128, np.uint8)
    return space[-space.ctypes.data % 128 :][:size]

"""Make small functions from LLVM text, and run them."""

import ctypes
import functools
import itertools
import math
import tempfile
from pathlib import Path

import numpy as np

from tests.support import between_guard_pages
from weftcl.compiler import operations
from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import COLUMN, LANE, Position, Tile
from weftcl.compiler.cpu.effort import effort_for
from weftcl.compiler.cpu.emit import emit_shared_object
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.cpu.vectorize.linearize import linearize
from weftcl.compiler.cpu.vectorize.plan_accesses import plan_accesses
from weftcl.compiler.cpu.vectorize.widen import widen
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.parse import parse
from weftcl.compiler.ir.types import I32, IntType
from weftcl.compiler.ir.values import Function, Module, constant, constant_vector
from weftcl.compiler.ir.verify import verify
from weftcl.compiler.llvm.processor import resolve
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol import launch
from weftcl.protocol.features import features_of
from weftcl.protocol.kernel import Target, Variant
from weftcl.protocol.processor import host_target
from weftcl.protocol.program import Source
from weftcl.service import options

_libraries = itertools.count()


@functools.cache
def target(cpu=None):
    return resolve(Target("x86_64-unknown-linux-gnu", cpu) if cpu else host_target())


def function_of(text):
    """The function `@f`."""
    return parse(text).functions["f"]


def item_function(body, parameters="", declarations=""):
    """A function of `%out`, `%in` and `parameters`, in which `%id` is the work-item's number."""
    text = f"""{declarations}
define void @f(i32 %column, i32 %lane, ptr %out, ptr %in{parameters}) {{
entry:
  %id = add nuw nsw i32 %column, %lane
{body}
}}
"""
    function = function_of(text)
    column, lane = function.parameters[:2]
    return function, Position.create(I32)._replace(column=column, lane=lane)


def count(function, name):
    """How many instructions have this operation or detail."""
    return sum(name in (inst.op, inst.detail) for inst in function.instructions())


def analysed(function, position):
    """The graph and the divergence of a function whose loops are made normal."""
    graph = normalize_loops(function)
    return graph, Divergence(graph, position.sources)


def load(image):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{next(_libraries)}.so")
        path.write_bytes(image)
        return ctypes.CDLL(str(path))


def native(function):
    """A Python callable for a function of integers and NumPy arrays."""
    verify(function)
    module = Module()
    module.functions["f"], function.name, function.linkage = function, "f", ""
    image = emit_shared_object(
        module, "f", target(), Machine.of(target()), effort_for(Variant()), False, None, None
    )
    entry = load(image).f
    entry.argtypes = [
        ctypes.c_int64 if isinstance(parameter.type, IntType) else ctypes.c_void_p
        for parameter in function.parameters
    ]
    return lambda *args: entry(*(a.ctypes.data if isinstance(a, np.ndarray) else a for a in args))


def run_items(function, items, *args):
    """Call an item function for each work-item in turn."""
    entry = native(function)
    for item in range(items):
        entry(item, 0, *args)


def lower(function, position, tile=Tile(8), cpu=None):  # noqa: B008 - a tuple
    """Linearize an item function and plan its accesses."""
    graph = normalize_loops(function)
    linearize(function, graph, Divergence(graph, position.sources, tile.axes), tile.axes)
    divergence = Divergence(Graph(function), position.sources, branch_axes=0)
    plan_accesses(function, Addresses(divergence, position.lane), tile, Machine.of(target(cpu)))
    verify(function)


def widened(function, position, tile, cpu=None):
    """A lowered item function as one that runs a whole tile, from `column` on."""
    build = Builder(Function("f", parameters=function.parameters))
    bindings = {
        position.lane: [constant_vector([constant(I32, lane) for lane in range(tile.width)])],
        position.column: [build.add(position.column, n * tile.width) for n in range(tile.columns)],
    }
    sources = {position.lane: LANE, position.column: COLUMN}
    divergence = Divergence(Graph(function), sources, branch_axes=0)
    widen(build, function, tile, divergence, bindings, Machine.of(target(cpu)))
    build.ret()
    return build.function


def run_tiles(function, position, tile, items, *args, cpu=None):
    """Vectorize an item function as for `cpu`, and run it here."""
    lower(function, position, tile, cpu)
    entry = native(widened(function, position, tile, cpu))
    for start in range(0, items, tile.width * tile.columns):
        entry(start, 0, *args)


def _translate(source, cpu):
    parsed, text = options.for_compiler([]), Source(source.encode(), name="k.cl")
    return operations.translate(text, parsed, features_of(target(cpu)), "executable")[0]


def generate(source, cpu="skylake-avx512", passes=None, demand=None, **promises):
    """The code of the one kernel in OpenCL C `source`."""
    program = _translate(source, cpu)
    (kernel,) = program.kernels
    is_specialized = promises.keys() - {"width", "large", "check", "image_formats", "samplers"}
    variant = Variant(**{"effort": "most" if is_specialized else "normal", **promises})
    passes = passes or PassRunner(strict=True)
    return operations.generate(program.bitcode, False, kernel, target(cpu), variant, passes, demand)


def stage(source, name, **promises):
    """The text of a kernel's IR, each time that it comes out of a pass."""
    texts = []
    passes = PassRunner(lambda at, text: texts.append(text * (at == name)))
    generate(source, passes=passes, **promises)
    return "".join(texts)


def run_variant(source, size, group, *args, cpu=None, **promises):
    """Compile a kernel under the promises, run it on this thread, and return its code.

    The arguments are arrays, and Python's `int` for OpenCL's.
    """
    code, (kernel,) = generate(source, cpu, **promises), _translate(source, cpu).kernels
    size, group = ((*sizes, 1, 1)[:3] for sizes in (size, group))
    counts = [-(-whole // part) for whole, part in zip(size, group, strict=True)]
    block = np.frombuffer(between_guard_pages(kernel.launch_bytes), np.uint8)
    block[: launch.WORK_DIM + 8] = np.uint64([*size, *group, 0, 0, 0, *counts, 3]).view(np.uint8)
    for slot, arg in zip(kernel.arguments, args, strict=True):
        value = np.uint64([arg.ctypes.data]) if isinstance(arg, np.ndarray) else np.int32([arg])
        block[slot.offset : slot.offset + slot.size] = value.view(np.uint8)
    items = -(-group[0] // code.width) * code.width * group[1] * group[2]
    arena = np.frombuffer(between_guard_pages(1 + code.group_bytes + code.item_bytes * items), "u1")
    entry = load(code.image)[code.symbol]
    entry(*map(ctypes.c_uint64, (block.ctypes.data, 0, math.prod(counts), arena.ctypes.data)))
    return code


def at_end_of_page(values):
    """A copy of an array, behind which nothing can be read or written."""
    memory = np.frombuffer(between_guard_pages(values.nbytes), values.dtype)[-values.size :]
    memory[:] = values.ravel()
    return memory.reshape(values.shape)

"""Running sums and products."""

from math import prod

from weftcl.tensor._engine.accumulators import accumulator
from weftcl.tensor._engine.body import Body
from weftcl.tensor._engine.view import View
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._runtime.program import build, ceil_divide, covering

_CHUNK = 256
_ENOUGH_SEQUENCES = {True: 1 << 8, False: 1 << 15}  # to occupy a CPU, and a GPU


def scan(reduction: str, source: View, axis: int) -> View:
    """`source` must be dense."""
    runtime = source.memory.runtime
    result = View.empty(runtime, source.dtype, source.shape)
    if result.size == 0:
        return result
    totals = accumulator(reduction, source.dtype)
    preamble = Body("", definitions=list(totals.definitions)).preamble
    text = kernel_source("scan", preamble=preamble, accumulator=totals.source)
    program = build(runtime, text, f"cumulative {reduction}")

    length = source.shape[axis]
    outer, inner = prod(source.shape[:axis]), prod(source.shape[axis + 1 :])
    span = length if outer * inner >= _ENOUGH_SEQUENCES[runtime.is_cpu] else _CHUNK
    chunks = ceil_divide(length, span)
    grid = covering(runtime, inner, outer * chunks)
    sizes = [length, inner, span, chunks, outer * chunks]
    before = source  # a single chunk reads none of it
    if chunks > 1:
        before = View.empty(runtime, source.dtype, (outer, chunks, inner))
        program["sum_chunks"](grid, [source.memory, source.offset, before.memory, *sizes])
        before = scan(reduction, before, 1)
    memories = [before.memory, result.memory]
    program["scan_chunks"](grid, [source.memory, source.offset, *memories, *sizes])
    return result

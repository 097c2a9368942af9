"""Running sums and products. Call with LOCK held."""

from math import prod
from typing import Any

import numpy as np

from weftcl.tensor._engine import elementwise, host
from weftcl.tensor._engine.accumulators import MERGES, accumulator
from weftcl.tensor._engine.body import Body
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._layout import ceil_divide
from weftcl.tensor._runtime.launch import covering, launch
from weftcl.tensor._runtime.program import program_for
from weftcl.tensor._runtime.view import View

_CHUNK = 32
_ENOUGH_SEQUENCES = 1 << 15  # to occupy a GPU


def scan(reduction: str, source: View, axis: int) -> View:
    runtime = source.memory.runtime
    result = View.empty(runtime, source.dtype, source.shape)
    if result.size == 0:
        return result
    if runtime.shares_host_memory:
        host.call(f"cumulative {reduction}", _scanner(reduction, axis), (source, result))
        return result
    totals = accumulator(reduction, source.dtype, is_running=True)
    preamble = Body("", definitions=list(totals.definitions)).preamble
    text = kernel_source("scan", preamble=preamble, accumulator=totals.source)
    program = program_for(runtime, text, f"cumulative {reduction}")

    length = source.shape[axis]
    outer, inner = prod(source.shape[:axis]), prod(source.shape[axis + 1 :])
    # A chunk's own product could overflow where the running one does not.
    is_serial = outer * inner >= _ENOUGH_SEQUENCES or (
        reduction == "prod" and source.dtype.kind in "fc"
    )
    span = length if is_serial else _CHUNK
    # Each level holds the running totals of the chunks of the level before, within its own chunks.
    values, scanned, reach = elementwise.dense(source), result, 1
    while True:
        size = ceil_divide(length, reach)
        chunks = ceil_divide(size, span)
        ends = View.empty(runtime, source.dtype, (outer, chunks, inner))
        grid = covering(runtime, inner, outer * chunks)
        sizes = (size, inner, span, chunks, outer * chunks)
        launch(program, "scan_chunks", grid, (values, scanned, ends), *sizes)
        if reach > 1:
            sizes = (length, inner, span, reach, result.size)
            launch(program, "carry", covering(runtime, result.size), (scanned, result), *sizes)
        if chunks == 1:
            return result
        values, scanned, reach = ends, ends, reach * span


def _scanner(reduction: str, axis: int) -> Any:
    merge = getattr(np, MERGES[reduction])

    def run(source: Any, result: Any) -> None:
        if prod(source.shape[axis + 1 :]) < 256:
            merge.accumulate(source, axis, result.dtype, result)
            return
        # NumPy would walk down each column, where whole rows can be added as vectors.
        rows, totals = np.moveaxis(source, axis, 0), np.moveaxis(result, axis, 0)
        totals[0] = rows[0]
        for index in range(1, len(rows)):
            merge(totals[index - 1], rows[index], totals[index])

    return run

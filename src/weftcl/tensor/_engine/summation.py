"""Floating sums by NumPy, added in the order of the reduction kernel on a CPU."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from weftcl.tensor._layout import Shape, ceil_divide


class Order(NamedTuple):
    """How `reduce.cl` walks a range. The names are the kernel's."""

    axes: Shape  # the reduced ones, the slowest first
    r_size: int
    r_span: int
    s_span: int
    lanes: int  # which share a chunk
    chunks: int


def partial_sums(values: Any, order: Order) -> Any:
    """A table with a row for each chunk, and a column for each result."""
    axes, r_size, r_span, s_span, lanes, _ = order
    kept = [axis for axis in range(values.ndim) if axis not in axes]
    outputs = prod(values.shape[axis] for axis in kept)
    table = values.transpose(*kept, *axes).reshape(outputs, -1, r_size)
    s_size, whole = table.shape[1], r_size // r_span
    counts = ceil_divide(s_size, s_span), ceil_divide(r_size, r_span)
    # As in the kernel, neighbours in memory are either the lanes or the results.
    if lanes > 1:
        totals = np.zeros((outputs, *counts, lanes), values.dtype)
    else:
        totals = np.zeros((*counts, lanes, outputs), values.dtype).transpose(3, 0, 1, 2)
    full = table[..., : whole * r_span].reshape(outputs, s_size, whole, r_span)
    rest = table[..., None, whole * r_span :]
    for chunks, sums in ((full, totals[:, :, :whole]), (rest, totals[:, :, whole:])):
        for s in range(min(s_span, s_size)):
            band = chunks[:, s::s_span]
            for r in range(0, band.shape[-1], lanes):
                terms = band[..., r : r + lanes]
                target = sums[:, : terms.shape[1], :, : terms.shape[-1]]
                target += terms
    result = totals[..., 0]
    for lane in range(1, lanes):
        result += totals[..., lane]
    return result.reshape(outputs, -1).T

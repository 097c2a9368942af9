"""Borders around a tensor."""

from typing import Any

import numpy as np

from weftcl.tensor._functions.creation import empty
from weftcl.tensor._functions.indexing import take
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._tensor import Tensor, along, as_tensor

_COPYING_MODES = ("edge", "wrap", "reflect", "symmetric")


def pad(x: Tensor, /, pad_width: Any, mode: str = "constant", **options: Any) -> Tensor:
    """`x` with a border, in any of NumPy's modes."""
    x = as_tensor(x)
    widths = np.asarray(pad_width)
    is_plain = widths.dtype.kind == "i" and widths.size and widths.min() >= 0 and x.size and x.ndim
    if is_plain and mode == "constant" and options.keys() <= {"constant_values"}:
        values = np.broadcast_to(np.asarray(options.get("constant_values", 0)), (x.ndim, 2))
        return _bordered(x, np.broadcast_to(widths, (x.ndim, 2)).tolist(), values, mode)
    if is_plain and mode in _COPYING_MODES and not options:
        return _bordered(x, np.broadcast_to(widths, (x.ndim, 2)).tolist(), None, mode)
    result: Tensor = call_numpy(np.pad, x, pad_width, mode, has_fixed_shapes=True, **options)
    return result


def _bordered(x: Tensor, widths: list[list[int]], values: Any, mode: str) -> Tensor:
    """Each axis's border is made from the core and the earlier borders, which gives the corners."""
    shape = [size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)]
    result = empty(shape, x.dtype, device=x.device)
    core = [slice(before, before + size) for size, (before, _) in zip(x.shape, widths, strict=True)]
    result[tuple(core)] = x
    for axis, (before, after) in enumerate(widths):
        band, size = result[(*[slice(None)] * (axis + 1), *core[axis + 1 :])], x.shape[axis]
        inner = band[along(axis, core[axis])]
        for side, part in enumerate(
            (slice(0, before), slice(before + size, before + size + after))
        ):
            if part.start == part.stop:
                continue
            if mode == "constant":
                band[along(axis, part)] = values[axis, side]
            else:
                sources = np.pad(np.arange(size), (before, after), mode)[part]  # type: ignore[call-overload]
                band[along(axis, part)] = _chosen(inner, sources, axis)
    return result


def _chosen(x: Tensor, indices: Any, axis: int) -> Tensor:
    """A view, if the indices are evenly spaced."""
    steps = set(np.diff(indices).tolist())
    first = int(indices[0])
    if steps <= {0}:
        return x[along(axis, slice(first, first + 1))]
    if len(steps) > 1:
        return take(x, indices, axis)
    return x[along(axis, slice(first, None, steps.pop()))][along(axis, slice(len(indices)))]

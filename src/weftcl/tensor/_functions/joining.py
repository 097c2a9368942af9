"""Joining and splitting tensors. A join of a few is pending, like an element-wise result."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._engine import eager, fusion, rewriting, writes
from weftcl.tensor._functions.data_types import astype, result_type
from weftcl.tensor._functions.manipulation import atleast_1d, atleast_2d, atleast_3d
from weftcl.tensor._layout import Axes
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, along, as_tensor, holding, together, view_of, wrap

_LONG_RUN = 16  # elements of one part that lie side by side, so that a vector mostly sees one part
_SMALL = 1 << 12


def concat(arrays: Sequence[Tensor], /, axis: int | None = 0, *, dtype: Any = None) -> Tensor:
    """The tensors joined along an axis, or flattened and joined."""
    if dtype is None and (joined := _at_once(np.concatenate, arrays, axis)) is not None:
        return joined
    tensors = _parts(arrays, dtype)
    if axis is None:
        return concat([each.reshape(-1) for each in tensors])
    first = tensors[0]
    axis = layout.as_axis(axis, first.ndim)
    wanted = layout.replaced(first.shape, axis, 0)
    for each in tensors:
        if each.ndim != first.ndim or layout.replaced(each.shape, axis, 0) != wanted:
            raise ValueError(f"cannot join shapes {first.shape} and {each.shape} along axis {axis}")
    return _joined(tensors, axis, is_new_axis=False)


concatenate = concat


def stack(arrays: Sequence[Tensor], /, axis: int = 0, *, dtype: Any = None) -> Tensor:
    """Tensors of one shape joined along a new axis."""
    if dtype is None and axis == 0 and (joined := _at_once(np.array, arrays)) is not None:
        return joined
    tensors = _parts(arrays, dtype)
    shapes = list(dict.fromkeys(each.shape for each in tensors))
    if len(shapes) > 1:
        raise ValueError(f"cannot stack tensors of shapes {shapes[0]} and {shapes[1]}")
    return _joined(tensors, layout.as_axis(axis, len(shapes[0]) + 1), is_new_axis=True)


def _at_once(join: Callable[..., Any], parts: Any, *options: Any) -> Tensor | None:
    """NumPy's result for tensors that are small and current, unless it refuses them."""
    if type(parts) not in (list, tuple) or not parts or type(first := parts[0]) is not Tensor:
        return None
    epoch = first._runtime.epoch
    arrays = [x._array for x in parts if type(x) is Tensor and x._epoch is epoch]
    if len(arrays) < len(parts) or max([each.size for each in arrays]) > eager.SMALL:
        return None
    try:
        result = join(arrays, *options)
    except (TypeError, ValueError):
        return None
    return holding(result, first) if result.ndim <= layout.MOST_DIMENSIONS else None


def _parts(arrays: Sequence[Tensor], dtype: Any) -> list[Tensor]:
    tensors = together(*arrays)
    if not tensors:
        raise ValueError("there are no tensors to join")
    return tensors if dtype is None else [astype(each, dtype, copy=False) for each in tensors]


def _joined(tensors: list[Tensor], axis: int, *, is_new_axis: bool) -> Tensor:
    first, dtypes = tensors[0], {each.dtype for each in tensors}
    runtime = first._runtime
    if first.ndim < layout.MOST_DIMENSIONS and (arrays := eager.small_arrays(tensors)):
        return holding((np.stack if is_new_axis else np.concatenate)(arrays, axis), first)
    dtype = first.dtype if len(dtypes) == 1 else runtime.nearest_dtype(result_type(*dtypes))
    lengths = [1 if is_new_axis else each.shape[axis] for each in tensors]
    after = first.shape[axis + (not is_new_axis) :]
    shape = layout.as_shape((*first.shape[:axis], sum(lengths), *after))
    is_interleaved = layout.dense_strides(shape)[axis] * max(lengths) < _LONG_RUN
    with LOCK:
        if not (runtime.is_cpu and is_interleaved and first.size > _SMALL):
            node = fusion.join(runtime, tensors, dtype, axis, is_new_axis=is_new_axis)
            if node is not None:
                return wrap(node, runtime)
        result = View.empty(runtime, dtype, shape)
        others = [each for each in range(len(shape)) if each != axis or not is_new_axis]
        for each, start, length in zip(tensors, accumulate([0, *lengths]), lengths, strict=False):
            writes.store(
                result.narrowed(axis, start, length).permuted(others), fusion.value_of(each)
            )
        return wrap(result)


def vstack(arrays: Sequence[Tensor], /) -> Tensor:
    """Joined along the first axis, with a vector as a row."""
    return concat([atleast_2d(each) for each in together(*arrays)])


def hstack(arrays: Sequence[Tensor], /) -> Tensor:
    """Joined along the second axis, or the only one."""
    tensors = [atleast_1d(each) for each in together(*arrays)]
    return concat(tensors, int(bool(tensors) and tensors[0].ndim > 1))


def dstack(arrays: Sequence[Tensor], /) -> Tensor:
    """Joined along the third axis."""
    return concat([atleast_3d(each) for each in together(*arrays)], 2)


def column_stack(arrays: Sequence[Tensor], /) -> Tensor:
    """Joined along the second axis, with a vector as a column."""
    return concat([x.reshape(x.size, 1) if x.ndim < 2 else x for x in together(*arrays)], 1)


def append(x: Tensor, values: Any, /, axis: int | None = None) -> Tensor:
    """`x` followed by `values`, both flattened unless an axis is named."""
    return concat([x, values], axis)


def array_split(x: Tensor, /, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    """Views between these indices, or so many views of nearly equal size."""
    x = as_tensor(x)
    axis = layout.as_axis(axis, x.ndim)
    cuts: Sequence[int] = layout.as_integers(indices_or_sections)
    if _is_count(indices_or_sections):
        if cuts[0] < 1:
            raise ValueError(f"cannot split into {cuts[0]} pieces")
        size, extra = divmod(x.shape[axis], cuts[0])
        cuts = [size * piece + min(piece, extra) for piece in range(1, cuts[0])]
    return [x[along(axis, slice(*ends))] for ends in pairwise([None, *cuts, None])]


def split(x: Tensor, /, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    """Views between these indices, or so many views of equal size."""
    pieces = array_split(x, indices_or_sections, axis)
    if _is_count(indices_or_sections) and pieces[0].shape != pieces[-1].shape:
        length = as_tensor(x).shape[axis]
        raise ValueError(f"an axis of size {length} does not split into {len(pieces)} equal pieces")
    return pieces


def hsplit(x: Tensor, /, indices_or_sections: Any) -> list[Tensor]:
    """`split` along the second axis, or the only one."""
    return split(x, indices_or_sections, int(as_tensor(x).ndim > 1))


def vsplit(x: Tensor, /, indices_or_sections: Any) -> list[Tensor]:
    """`split` along the first axis."""
    return split(x, indices_or_sections, 0)


def dsplit(x: Tensor, /, indices_or_sections: Any) -> list[Tensor]:
    """`split` along the third axis."""
    return split(x, indices_or_sections, 2)


def _is_count(value: Any) -> bool:
    return getattr(value, "ndim", None) == 0 or isinstance(value, int)


def roll(x: Tensor, /, shift: int | Sequence[int], axis: Axes = None) -> Tensor:
    """Elements moved along axes, coming back in at the start."""
    x = as_tensor(x)
    shifts = layout.as_integers(shift)
    if x.ndim and (array := eager.small_array(x)) is not None:
        return holding(np.roll(array, shifts, axis), x)
    if axis is None:
        return roll(x, shift, 0) if x.ndim == 1 else roll(x.reshape(-1), shift, 0).reshape(x.shape)
    axes = layout.as_integers(axis)
    (count,) = layout.broadcast_shapes((len(shifts),), (len(axes),))
    totals = [0] * x.ndim
    for step in range(count):
        totals[layout.as_axis(axes[step % len(axes)], x.ndim)] += shifts[step % len(shifts)]
    result = x
    for moved, total in enumerate(totals):
        if x.size and (distance := total % x.shape[moved]):
            with LOCK:
                node = rewriting.rolled(x._runtime, view_of(result), moved, distance)
                result = wrap(node, x._runtime)
    return x.clone() if result is x else result

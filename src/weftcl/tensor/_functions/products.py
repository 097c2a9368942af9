"""Matrix products and norms."""

import math
from collections.abc import Sequence
from typing import Any

from weftcl.tensor._dtypes import computing_dtype
from weftcl.tensor._engine import layout
from weftcl.tensor._engine.layout import Axes
from weftcl.tensor._engine.matmul import multiply
from weftcl.tensor._functions import statistics
from weftcl.tensor._functions.data_types import astype, result_type
from weftcl.tensor._functions.elementwise import add, conj, sqrt
from weftcl.tensor._functions.manipulation import broadcast_to, moveaxis
from weftcl.tensor._tensor import Tensor, together, view_of, wrap


def matmul(x1: Any, x2: Any, /) -> Tensor:
    """The matrix product, broadcast over leading axes. A vector is a row, or a column."""
    left, right = together(x1, x2)
    if not left.shape or not right.shape or left.shape[-1] != right.shape[max(-2, -right.ndim)]:
        raise ValueError(f"cannot multiply matrices of shapes {left.shape} and {right.shape}")
    dtype = left._runtime.nearest_dtype(result_type(left, right))
    left, right = (astype(each, computing_dtype(dtype), copy=False) for each in (left, right))
    if right.ndim == 1:
        product = _summed(left * right, -1)
    elif left.ndim == 1:
        product = _summed(left[:, None] * right, -2)
    else:
        product = _matrix_product(left, right)
    return astype(product, dtype, copy=False)


def _matrix_product(left: Tensor, right: Tensor) -> Tensor:
    batch = layout.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    (m, depth), n = left.shape[-2:], right.shape[-1]
    if left.dtype.kind != "f" or left.size == 0 or right.size == 0:
        return _summed(left[..., None] * right[..., None, :, :], -2)
    if right.ndim == 2:
        stacks = [left.reshape(1, -1, depth), right[None]]
    else:
        stacks = [
            broadcast_to(each, batch + each.shape[-2:]).reshape(-1, *each.shape[-2:])
            for each in (left, right)
        ]
    return wrap(multiply(*map(view_of, stacks))).reshape(*batch, m, n)


def _summed(x: Tensor, axis: int) -> Tensor:
    return statistics.sum(x, axis=axis, dtype=x.dtype)


def vecdot(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Tensor:
    """The dot products of vectors along an axis, the first of each pair conjugated."""
    left, right = together(x1, x2)
    if axis != -1:
        left, right = moveaxis(left, axis, -1), moveaxis(right, axis, -1)
    if not left.shape or left.shape[-1:] != right.shape[-1:]:
        raise ValueError(f"shapes {x1.shape} and {x2.shape} differ along axis {axis}")
    return _summed((conj(left) if left.dtype.kind == "c" else left) * right, -1)


def tensordot(x1: Tensor, x2: Tensor, /, *, axes: int | Sequence[Axes] = 2) -> Tensor:
    """The sum of products over pairs of axes. A number n pairs the last n with the first n."""
    left, right = together(x1, x2)
    if isinstance(axes, int) and axes < 0:
        raise ValueError(f"cannot sum over {axes} axes")
    pairs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    inner = [layout.as_axes(own, x.ndim) for own, x in zip(pairs, (left, right), strict=True)]
    sizes = [left.shape[axis] for axis in inner[0]]
    if sizes != [right.shape[axis] for axis in inner[1]]:
        raise ValueError(f"shapes {left.shape} and {right.shape} differ along the axes {axes}")
    left = moveaxis(left, inner[0], range(-len(sizes), 0))
    right = moveaxis(right, inner[1], range(len(sizes)))
    rows, columns = left.shape[: left.ndim - len(sizes)], right.shape[len(sizes) :]
    m, depth, n = map(math.prod, (rows, sizes, columns))
    return matmul(left.reshape(m, depth), right.reshape(depth, n)).reshape(rows + columns)


def addmm(
    x: Tensor, a: Tensor, b: Tensor, /, *, beta: Any = 1, alpha: Any = 1, out: Tensor | None = None
) -> Tensor:
    """`beta * x + alpha * (a @ b)`."""
    return add(x if beta == 1 else beta * x, alpha * matmul(a, b), out=out)


def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The product of each element of one vector with each of another."""
    left, right = together(x1, x2)
    if left.ndim != 1 or right.ndim != 1:
        raise ValueError(f"outer takes two vectors, not shapes {left.shape} and {right.shape}")
    return left[:, None] * right


def vector_norm(
    x: Tensor, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    """The p-norm along axes, with p given by `ord`."""
    x = statistics.as_floating(x)
    if ord == 2:
        return sqrt(statistics.sum(statistics.squared_size(x), axis=axis, keepdims=keepdims))
    sizes = abs(x)
    if math.isinf(ord):
        extreme = statistics.max if ord > 0 else statistics.min
        return extreme(sizes, axis=axis, keepdims=keepdims)
    if ord == 0:
        return statistics.sum(sizes != 0, axis=axis, dtype=sizes.dtype, keepdims=keepdims)
    if ord == 1:
        return statistics.sum(sizes, axis=axis, keepdims=keepdims)
    return statistics.sum(sizes**ord, axis=axis, keepdims=keepdims) ** (1 / ord)

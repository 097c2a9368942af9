"""Products of vectors, matrices and tensors."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import computing_dtype, float16
from weftcl.tensor._engine import eager, fusion, host
from weftcl.tensor._engine.matmul import multiply
from weftcl.tensor._functions import statistics
from weftcl.tensor._functions.data_types import astype, result_type
from weftcl.tensor._functions.elementwise import add, complex_of, conj, imag, real
from weftcl.tensor._functions.joining import stack
from weftcl.tensor._functions.manipulation import broadcast_to, diagonal, moveaxis, unstack
from weftcl.tensor._layout import Axes, Shape
from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, as_result, holding, together, view_of, wrap

_NARROW = 16  # rows or columns, which would leave most of a GPU's tile empty
_TINY = 1 << 9  # multiplications in one product, which BLAS makes on one thread
_SMALL_JOB = 1 << 25  # multiplications in all, which a GPU makes sooner than it packs the operands


def matmul(x1: Any, x2: Any, /) -> Tensor:
    """The matrix product, broadcast over leading axes. A vector is a row, or a column."""
    left, right = (x1, x2) if type(x1) is type(x2) is Tensor else together(x1, x2)
    if left._runtime is not right._runtime:
        fusion.common_runtime(left, right)
    shape = _product_shape(left.shape, right.shape)
    if arrays := eager.small_arrays((left, right)):
        return holding(quietly(np.matmul, *arrays), left)
    dtype = left.dtype
    if right.dtype is not dtype or dtype is float16:
        dtype = left._runtime.nearest_dtype(result_type(left, right))
        left, right = (astype(each, computing_dtype(dtype), copy=False) for each in (left, right))
    if left.ndim > 2 and right.ndim == 2 and left.size and left.is_contiguous():
        # One tall product is much faster than a stack of small ones.
        product = matmul(left.reshape(-1, left.shape[-1]), right)
        product = product.reshape(*left.shape[:-1], right.shape[-1])
    elif left._runtime.shares_host_memory and dtype.kind in "fc":
        product = _by_blas(left, right, shape)
    elif right.ndim == 1:
        product = _summed(left * right, -1)
    elif left.ndim == 1:
        product = _summed(left[:, None] * right, -2)
    else:
        product = _by_kernels(left, right)
    return product if product.dtype is dtype else astype(product, dtype)


@lru_cache(maxsize=1024)
def _product_shape(left: Shape, right: Shape) -> Shape:
    if not left or not right or left[-1] != right[max(-2, -len(right))]:
        raise ValueError(f"cannot multiply matrices of shapes {left} and {right}")
    batch = layout.broadcast_shapes(left[:-2], right[:-2])
    return batch + left[-2:-1] + (right[-1:] if len(right) > 1 else ())


def _by_blas(left: Tensor, right: Tensor, shape: Shape) -> Tensor:
    runtime, (left, right) = left._runtime, map(_for_blas, (left, right))
    if len(shape) <= 2 and math.prod(shape) <= eager.SMALL:
        # A small result stays an array. No command is made, so small tensors stay current.
        a, b = eager.array_of(left), eager.array_of(right)
        if a is not None and b is not None:
            return holding(quietly(np.matmul, a, b), right)
    first, second = view_of(left), view_of(right)
    result, batch, threads = View.empty(runtime, first.dtype, shape), shape[:-2], 1
    if batch and min(len(first.shape), len(second.shape)) > 1:
        work = result.size * first.shape[-1]
        if work <= _TINY * math.prod(batch):
            threads = host.threads_for(runtime, work // 4, batch[0])
    if threads == 1:
        host.call("matmul", np.matmul, (first, second, result))
        return wrap(result, is_scalar=not shape)

    def in_parts(a: Any, b: Any, out: Any) -> None:
        host.in_threads(lambda part: np.matmul(a[part], b[part], out[part]), len(out), threads)

    stacks = [each.broadcast(batch + each.shape[-2:]) for each in (first, second)]
    host.call("matmul", in_parts, (*stacks, result))
    return wrap(result)


def _for_blas(x: Tensor) -> Tensor:
    """BLAS needs rows or columns that are dense, or NumPy falls back on a slow loop."""
    if x.ndim == 1 or min(x.shape[-2:]) <= 1:
        return x
    steps = x.stride()[-2:]
    return x if 1 in steps and min(steps) > 0 else x.clone()


def _by_kernels(left: Tensor, right: Tensor) -> Tensor:
    batch = layout.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    (m, depth), n = left.shape[-2:], right.shape[-1]
    is_small = math.prod(batch) * m * n * depth <= _SMALL_JOB or min(m, n) <= _NARROW
    if left.dtype.kind not in "fc" or is_small:
        for each in (left, right):
            view_of(each)  # every element is read many times
        return _summed(left[..., None] * right[..., None, :, :], -2)
    if left.dtype.kind == "c":
        (a, b), (c, d) = ((real(each), imag(each)) for each in (left, right))
        return complex_of(a @ c - b @ d, a @ d + b @ c)
    if right.ndim == 2:
        stacks = [left.reshape(1, -1, depth), right[None]]
    else:
        stacks = [
            broadcast_to(each, batch + each.shape[-2:]).reshape(-1, *each.shape[-2:])
            for each in (left, right)
        ]
    return wrap(multiply(*map(view_of, stacks))).reshape(*batch, m, n)


def _summed(x: Tensor, axis: int) -> Tensor:
    return statistics.sum(x, axis, x.dtype)


def dot(x1: Any, x2: Any, /) -> Tensor:
    """The sum of products over the last axis of `x1` and the second last, or only, of `x2`."""
    left, right = together(x1, x2)
    if not left.ndim or not right.ndim:
        return left * right
    return matmul(left, right) if right.ndim <= 2 else tensordot(left, right, (-1, -2))


def matvec(x1: Any, x2: Any, /) -> Tensor:
    """Each matrix times each vector."""
    left, right = together(x1, x2)
    return matmul(left, right[..., None])[..., 0]


def vecmat(x1: Any, x2: Any, /) -> Tensor:
    """Each vector, conjugated, times each matrix."""
    left, right = together(x1, x2)
    return matmul((conj(left) if left.dtype.kind == "c" else left)[..., None, :], right)[..., 0, :]


def inner(x1: Any, x2: Any, /) -> Tensor:
    """The sum of products over the last axes."""
    left, right = together(x1, x2)
    return tensordot(left, right, (-1, -1)) if left.ndim and right.ndim else left * right


def vdot(x1: Any, x2: Any, /) -> Tensor:
    """The dot product of the flattened tensors, the first conjugated."""
    left, right = (each.reshape(-1) for each in together(x1, x2))
    return matmul(conj(left) if left.dtype.kind == "c" else left, right)


def vecdot(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Tensor:
    """The dot products of vectors along an axis, the first of each pair conjugated."""
    left, right = together(x1, x2)
    if axis != -1:
        left, right = moveaxis(left, axis, -1), moveaxis(right, axis, -1)
    if not left.shape or left.shape[-1:] != right.shape[-1:]:
        raise ValueError(f"shapes {np.shape(x1)} and {np.shape(x2)} differ along axis {axis}")
    return _summed((conj(left) if left.dtype.kind == "c" else left) * right, -1)


def tensordot(x1: Tensor, x2: Tensor, /, axes: int | Sequence[Axes] = 2) -> Tensor:
    """The sum of products over pairs of axes. A number n pairs the last n with the first n."""
    left, right = together(x1, x2)
    if isinstance(axes, int) and axes < 0:
        raise ValueError(f"cannot sum over {axes} axes")
    pairs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else axes
    summed = [layout.as_axes(own, x.ndim) for own, x in zip(pairs, (left, right), strict=True)]
    sizes = [left.shape[axis] for axis in summed[0]]
    if sizes != [right.shape[axis] for axis in summed[1]]:
        raise ValueError(f"shapes {left.shape} and {right.shape} differ along the axes {axes}")
    left = moveaxis(left, summed[0], range(-len(sizes), 0))
    right = moveaxis(right, summed[1], range(len(sizes)))
    rows, columns = left.shape[: left.ndim - len(sizes)], right.shape[len(sizes) :]
    m, depth, n = map(math.prod, (rows, sizes, columns))
    product = matmul(left.reshape(m, depth), right.reshape(depth, n))
    return as_result(product.reshape(rows + columns))


def addmm(
    x: Tensor, a: Tensor, b: Tensor, /, *, beta: Any = 1, alpha: Any = 1, out: Tensor | None = None
) -> Tensor:
    """`beta * x + alpha * (a @ b)`."""
    return add(x if beta == 1 else beta * x, alpha * matmul(a, b), out=out)


def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The product of each element of one flattened tensor with each of another."""
    left, right = together(x1, x2)
    return left.reshape(left.size, 1) * right.reshape(-1)


def kron(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The Kronecker product: a copy of `x2` for each element of `x1`, scaled by it."""
    left, right = together(x1, x2)
    ndim = max(left.ndim, right.ndim)
    first, second = ((1,) * (ndim - x.ndim) + x.shape for x in (left, right))
    left = left.reshape([size for own in first for size in (own, 1)])
    right = right.reshape([size for own in second for size in (1, own)])
    return (left * right).reshape([a * b for a, b in zip(first, second, strict=True)])


def cross(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Tensor:
    """The cross products of vectors of three elements along an axis."""
    left, right = (unstack(each, axis=axis) for each in together(x1, x2))
    if len(left) != 3 or len(right) != 3:
        raise ValueError(f"expected vectors of 3 elements, not of {len(left)} and {len(right)}")
    parts = [left[i - 2] * right[i - 1] - left[i - 1] * right[i - 2] for i in range(3)]
    return stack(parts, axis)


def trace(
    x: Tensor, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None
) -> Tensor:
    """The sum of a diagonal."""
    return statistics.sum(diagonal(x, offset, axis1, axis2), -1, dtype)

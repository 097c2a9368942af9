"""The standard's `linalg` extension, for stacks of real or complex matrices.

On a CPU device, LAPACK works in the device's own memory. Other devices run Cholesky and LU
factorizations themselves, and send the other factorizations through the host.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from weftcl.tensor import _layout as layout
from weftcl.tensor._arguments import widen
from weftcl.tensor._dtypes import float16
from weftcl.tensor._engine import host
from weftcl.tensor._functions import manipulation, products, solvers, statistics
from weftcl.tensor._functions.creation import eye
from weftcl.tensor._functions.data_types import astype, result_type
from weftcl.tensor._functions.elementwise import log, sign
from weftcl.tensor._functions.manipulation import broadcast_to, matrix_transpose
from weftcl.tensor._functions.norms import matrix_norm, norm, vector_norm
from weftcl.tensor._functions.products import cross, matmul, tensordot, vecdot
from weftcl.tensor._functions.with_numpy import call_numpy
from weftcl.tensor._tensor import Tensor, as_result, as_tensor, together

__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals",
    "eigvalsh", "inv", "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank",
    "matrix_transpose", "multi_dot", "norm", "outer", "pinv", "qr", "slogdet", "solve", "svd",
    "svdvals", "tensordot", "tensorinv", "tensorsolve", "trace", "vecdot", "vector_norm",
]  # fmt: skip

_SMALL_MATRIX = 64  # rows, up to which LAPACK uses one thread
_SlogdetResult = type(np.linalg.slogdet(np.eye(1)))


def cholesky(x: Tensor, /, *, upper: bool = False) -> Tensor:
    """L with `x = L @ L^H`, or with `upper` its conjugate transpose."""
    x = _square(x)
    if not _is_for_kernels(x):
        return as_tensor(_by_lapack(np.linalg.cholesky, x, upper=upper))
    if upper:
        return matrix_transpose(cholesky(matrix_transpose(x)))
    return solvers.cholesky(_stack(x)).reshape(x.shape)


def solve(x1: Tensor, x2: Tensor, /) -> Tensor:
    """X with `x1 @ X = x2`. A right side of one dimension is a vector."""
    matrices, sides = together(x1, x2)
    matrices, sides = _square(matrices), statistics.as_floating(sides)
    if sides.ndim == 1:
        return solve(matrices, sides[:, None])[..., 0]
    if sides.ndim == 0 or sides.shape[-2] != matrices.shape[-1]:
        raise ValueError(
            f"a system of shape {matrices.shape} has no right side of shape {sides.shape}"
        )
    batch = layout.broadcast_shapes(matrices.shape[:-2], sides.shape[:-2])
    dtype = result_type(matrices, sides)
    matrices, sides = (
        broadcast_to(astype(each, dtype, copy=False), batch + each.shape[-2:])
        for each in (matrices, sides)
    )
    if not (_is_for_kernels(matrices) and sides.size):
        return as_tensor(_by_lapack(np.linalg.solve, matrices, sides))
    return solvers.solve(_stack(matrices), _stack(sides)).reshape(sides.shape)


def inv(x: Tensor, /) -> Tensor:
    """The inverse of each matrix."""
    x = _square(x)
    if not _is_for_kernels(x):
        return as_tensor(_by_lapack(np.linalg.inv, x))
    return solve(x, eye(x.shape[-1], dtype=x.dtype, device=x.device))


def det(x: Tensor, /) -> Tensor:
    """The determinant of each matrix."""
    x = _square(x)
    if not _is_for_kernels(x):
        return as_tensor(_by_lapack(np.linalg.det, x))
    signs, factors = solvers.determinant_factors(_stack(x))
    return as_result((astype(signs, x.dtype) * statistics.prod(factors, 1)).reshape(x.shape[:-2]))


def slogdet(x: Tensor, /) -> Any:
    """The `sign` of each determinant, and `logabsdet`, the logarithm of its size."""
    x = _square(x)
    if not _is_for_kernels(x):
        return _by_lapack(np.linalg.slogdet, x)
    signs, factors = solvers.determinant_factors(_stack(x))
    direction = astype(signs, x.dtype) * statistics.prod(sign(factors), 1)
    parts = direction, statistics.sum(log(abs(factors)), 1)
    return _SlogdetResult(*(as_result(each.reshape(x.shape[:-2])) for each in parts))


def eigh(x: Tensor, /, UPLO: str = "L") -> Any:
    """The ascending `eigenvalues` and the `eigenvectors` of each Hermitian matrix."""
    return _by_lapack(np.linalg.eigh, _square(x), UPLO=UPLO)


def eigvalsh(x: Tensor, /, UPLO: str = "L") -> Tensor:
    """The ascending eigenvalues of each Hermitian matrix."""
    return as_tensor(_by_lapack(np.linalg.eigvalsh, _square(x), UPLO=UPLO))


def eig(x: Tensor, /) -> Any:
    """The `eigenvalues` and `eigenvectors` of each matrix. They are always complex."""

    def eig(matrices: Any) -> Any:
        result: Any = np.linalg.eig(matrices)
        return result._make(each.astype(np.result_type(matrices, 1j)) for each in result)

    return _by_lapack(eig, _square(x))


def eigvals(x: Tensor, /) -> Tensor:
    """The eigenvalues of each matrix. They are always complex."""

    def eigvals(matrices: Any) -> Any:
        return np.linalg.eigvals(matrices).astype(np.result_type(matrices, 1j))

    return as_tensor(_by_lapack(eigvals, _square(x)))


def qr(x: Tensor, /, mode: str = "reduced") -> Any:
    """`Q` with orthonormal columns, and upper triangular `R`."""
    return _by_lapack(np.linalg.qr, x, mode=mode)


def svd(x: Tensor, /, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    """`U`, the descending singular values `S`, and `Vh`."""
    return _by_lapack(np.linalg.svd, x, full_matrices=full_matrices, compute_uv=compute_uv)


def svdvals(x: Tensor, /) -> Tensor:
    """The descending singular values of each matrix."""
    return as_tensor(svd(x, compute_uv=False))


def pinv(x: Tensor, /, rcond: Any = None, *, rtol: Any = None) -> Tensor:
    """The pseudo-inverse. Singular values up to `rtol` times the largest count as zero."""
    rtol = rtol if rcond is None else rcond
    return as_tensor(call_numpy(np.linalg.pinv, as_tensor(x), has_fixed_shapes=True, rtol=rtol))


def matrix_rank(x: Tensor, /, tol: Any = None, *, rtol: Any = None) -> Tensor:
    """How many singular values exceed `tol`, or `rtol` times the largest."""
    rank = call_numpy(np.linalg.matrix_rank, as_tensor(x), tol, has_fixed_shapes=True, rtol=rtol)
    return as_tensor(rank)


def cond(x: Tensor, /, p: Any = None) -> Tensor:
    """The condition number of each matrix, in the norm of order `p`."""
    return as_tensor(_by_lapack(np.linalg.cond, x, p=p))


def lstsq(a: Tensor, b: Tensor, /, rcond: float | None = None) -> Any:
    """The least-squares solution, the residuals, the rank and the singular values."""
    return call_numpy(np.linalg.lstsq, *together(a, b), rcond)


def tensorinv(a: Tensor, /, ind: int = 2) -> Tensor:
    """The inverse under `tensordot` over `ind` axes."""
    return as_tensor(call_numpy(np.linalg.tensorinv, as_tensor(a), ind))


def tensorsolve(a: Tensor, b: Tensor, /, axes: Any = None) -> Tensor:
    """X with `tensordot(a, X, X.ndim) = b`."""
    return as_tensor(call_numpy(np.linalg.tensorsolve, *together(a, b), axes))


def matrix_power(x: Tensor, n: int, /) -> Tensor:
    """Each matrix multiplied by itself `n` times, or its inverse if `n` is negative."""
    x, n = as_tensor(x), operator.index(n)
    _square(x)
    if n == 0:
        return broadcast_to(eye(x.shape[-1], dtype=x.dtype, device=x.device), x.shape).clone()
    base = result = inv(x) if n < 0 else x.clone()
    for digit in bin(abs(n))[3:]:
        result = result @ result @ base if digit == "1" else result @ result
    return result


def multi_dot(arrays: Sequence[Tensor], /) -> Tensor:
    """The product of several matrices, taken from the end that is cheaper to begin at."""
    tensors = together(*arrays)
    if len(tensors) < 2:
        raise ValueError(f"expected at least two tensors, not {len(tensors)}")
    if tensors[-1].size < tensors[0].size:
        return reduce(lambda right, left: left @ right, reversed(tensors))
    return reduce(matmul, tensors)


def diagonal(x: Tensor, /, *, offset: int = 0) -> Tensor:
    """A view of a diagonal of each matrix."""
    return manipulation.diagonal(x, offset, -2, -1)


def trace(x: Tensor, /, *, offset: int = 0, dtype: Any = None) -> Tensor:
    """The sum of a diagonal of each matrix."""
    return products.trace(x, offset, -2, -1, dtype)


def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The product of each element of one vector with each of another."""
    left, right = together(x1, x2)
    if left.ndim != 1 or right.ndim != 1:
        raise ValueError(f"outer takes two vectors, not shapes {left.shape} and {right.shape}")
    return products.outer(left, right)


def _square(x: Tensor) -> Tensor:
    x = statistics.as_floating(x)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"expected square matrices, not a tensor of shape {x.shape}")
    return x


def _is_for_kernels(x: Tensor) -> bool:
    return not x._runtime.shares_host_memory and x.size > 0 and x.dtype != float16


def _stack(x: Tensor) -> Tensor:
    return x.reshape(-1, *x.shape[-2:])


def _by_lapack(function: Callable[..., Any], *operands: Tensor, **options: Any) -> Any:
    """A long stack of small matrices is shared among the cores."""
    x = as_tensor(operands[0])
    threads = 1
    if x._runtime.shares_host_memory and x.ndim > 2 and max(x.shape[-2:]) <= _SMALL_MATRIX:
        threads = host.threads_for(x._runtime, 4 * prod(x.shape), len(x))

    def in_parts(*arrays: Any) -> Any:
        done = {}

        def work(part: slice) -> None:
            done[part.start] = function(*(each[part] for each in arrays), **options)

        host.in_threads(work, len(arrays[0]), threads)
        parts = [done[start] for start in sorted(done)]
        if isinstance(parts[0], np.ndarray):
            return np.concatenate(parts)
        joined = map(np.concatenate, zip(*parts, strict=True))
        return parts[0]._make(joined) if hasattr(parts[0], "_make") else tuple(joined)

    if threads == 1:
        return call_numpy(function, x, *operands[1:], has_fixed_shapes=True, **options)
    in_parts.__name__ = function.__name__
    return call_numpy(in_parts, x, *operands[1:], has_fixed_shapes=True)


widen(globals(), __all__, np.linalg)

"""Cholesky, LU and triangular solves on a device with memory of its own.

Each halves its problem until kernels can take a block, so most of the work is in matrix products.
All take stacks of shape (batch, rows, columns).
"""

from typing import Any

from numpy.linalg import LinAlgError

from weftcl.tensor._dtypes import bool_, int32
from weftcl.tensor._engine import factor, host, writes
from weftcl.tensor._functions import statistics
from weftcl.tensor._functions.creation import arange, empty, tril, zeros
from weftcl.tensor._functions.elementwise import conj, subtract
from weftcl.tensor._functions.joining import concat
from weftcl.tensor._functions.manipulation import diagonal, matrix_transpose
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, view_of

_BLOCK = 32


def cholesky(matrices: Tensor) -> Tensor:
    factors, failures = matrices.clone(), zeros(len(matrices), bool_, device=matrices.device)
    _factor_symmetric(factors, failures)
    _refuse_any(failures, "Matrix is not positive definite")
    return tril(factors)


def solve(matrices: Tensor, sides: Tensor) -> Tensor:
    size = matrices.shape[1]
    # The right sides ride along, so that they undergo the same exchanges of rows.
    table = concat([matrices, sides], 2)
    _factor_general(table, _pivots_for(table), 0, size)
    factors, solutions = table[:, :, :size], table[:, :, size:]
    _refuse_any(diagonal(factors, 0, 1, 2) == 0, "Singular matrix")
    _substitute(factors, solutions, has_unit_diagonal=True)
    _substitute(factors[:, ::-1, ::-1], solutions[:, ::-1], has_unit_diagonal=False)
    return solutions.clone()


def determinant_factors(matrices: Tensor) -> tuple[Tensor, Tensor]:
    """The sign of each matrix's exchanges of rows, and the diagonal of its U."""
    factors, pivots, size = matrices.clone(), _pivots_for(matrices), matrices.shape[1]
    _factor_general(factors, pivots, 0, size)
    exchanges = statistics.sum(pivots != arange(size, device=matrices.device), 1)
    return 1 - 2 * (exchanges % 2), diagonal(factors, 0, 1, 2)


def _refuse_any(faults: Tensor, message: str) -> None:
    def check(has_fault: Any) -> None:
        if has_fault:
            raise LinAlgError(message)

    host.attempt("check matrices", check, view_of(statistics.any(faults)))


def _pivots_for(matrices: Tensor) -> Tensor:
    return empty(matrices.shape[:2], int32, device=matrices.device)


def _half(size: int) -> int:
    return max(_BLOCK, size // 2 // _BLOCK * _BLOCK)


def _written(x: Tensor) -> View:
    view = view_of(x)
    writes.prepare_to_write(view)
    return view


def _factor_symmetric(a: Tensor, failures: Tensor) -> None:
    if a.shape[1] <= _BLOCK:
        with LOCK:
            factor.cholesky(_written(a), _written(failures))
        return
    half = _half(a.shape[1])
    top, side, rest = a[:, :half, :half], a[:, half:, :half], a[:, half:, half:]
    _factor_symmetric(top, failures)
    _substitute(conj(top), matrix_transpose(side), has_unit_diagonal=False)
    subtract(rest, side @ conj(matrix_transpose(side)), out=rest)
    _factor_symmetric(rest, failures)


def _factor_general(a: Tensor, pivots: Tensor, start: int, stop: int) -> None:
    if stop - start <= _BLOCK:
        with LOCK:
            factor.eliminate(_written(a), _written(pivots), start, stop)
        return
    middle = start + _half(stop - start)
    _factor_general(a, pivots, start, middle)
    upper, rest = a[:, start:middle, middle:stop], a[:, middle:, middle:stop]
    _substitute(a[:, start:middle, start:middle], upper, has_unit_diagonal=True)
    subtract(rest, a[:, middle:, start:middle] @ upper, out=rest)
    _factor_general(a, pivots, middle, stop)


def _substitute(lower: Tensor, b: Tensor, *, has_unit_diagonal: bool) -> None:
    if b.shape[1] <= _BLOCK:
        with LOCK:
            factor.substitute(view_of(lower), _written(b), has_unit_diagonal=has_unit_diagonal)
        return
    half = _half(b.shape[1])
    first, rest = b[:, :half], b[:, half:]
    _substitute(lower[:, :half, :half], first, has_unit_diagonal=has_unit_diagonal)
    subtract(rest, lower[:, half:, :half] @ first, out=rest)
    _substitute(lower[:, half:, half:], rest, has_unit_diagonal=has_unit_diagonal)

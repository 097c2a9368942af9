"""The unblocked cores of Cholesky, LU and triangular solves, in place on (batch, rows, columns)."""

from weftcl.tensor._dtypes import C_TYPES, real_dtype
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._runtime.launch import Grid, covering, launch
from weftcl.tensor._runtime.program import Program, program_for
from weftcl.tensor._runtime.view import View


def cholesky(matrices: View, failures: View) -> None:
    """Replace each lower triangle by its factor. Set a matrix's failure if it has none."""
    batches, size, _ = matrices.shape
    views, grid = (matrices, failures), _groups(matrices, batches, size * size // 2)
    launch(_program(matrices), "cholesky", grid, views, *matrices.strides, size)


def eliminate(matrices: View, pivots: View, start: int, stop: int) -> None:
    """Factor the columns from `start` to `stop`, swapping whole rows. `pivots` is dense."""
    batches, size, columns = matrices.shape
    grid = _groups(matrices, batches, (size - start) * (stop - start))
    sizes = (size, columns, start, stop)
    launch(_program(matrices), "eliminate", grid, (matrices, pivots), *matrices.strides, *sizes)


def substitute(triangles: View, sides: View, *, has_unit_diagonal: bool) -> None:
    """Solve lower triangular systems, writing over their right sides."""
    batches, size, columns = sides.shape
    grid = covering(sides.memory.runtime, columns, batches)
    sizes = (*triangles.strides, *sides.strides, batches, size, columns, has_unit_diagonal)
    launch(_program(sides), "substitute", grid, (triangles, sides), *sizes)


def _groups(view: View, count: int, work: int) -> Grid:
    """A work-group for each matrix."""
    size = min(view.memory.runtime.tree_group, 32 if work <= 256 else 256)
    return Grid((count * size,), (size,))


def _program(view: View) -> Program:
    dtype = view.dtype
    names = {"T": C_TYPES[dtype], "R": C_TYPES[real_dtype(dtype)]}
    source = kernel_source("factor", **names, is_complex=int(dtype.kind == "c"))
    return program_for(view.memory.runtime, source, "factor")

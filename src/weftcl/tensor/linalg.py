"""Products and norms under their names in the standard's `linalg`. It has no solvers."""

from weftcl.tensor._functions.manipulation import matrix_transpose
from weftcl.tensor._functions.products import matmul, outer, tensordot, vecdot, vector_norm

__all__ = ["matmul", "matrix_transpose", "outer", "tensordot", "vecdot", "vector_norm"]

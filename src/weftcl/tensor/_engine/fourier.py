"""Fast Fourier transforms by kernels: Stockham's passes, one for each factor of the length."""

import numpy as np

from weftcl.tensor._dtypes import C_TYPES, DType
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.launch import covering, launch
from weftcl.tensor._runtime.program import program_for
from weftcl.tensor._runtime.runtime import Runtime
from weftcl.tensor._runtime.view import View

_RADICES = (8, 4, 2, 3, 5, 7)


def radices_of(length: int) -> list[int] | None:
    """The factors that the passes take, or None if the length has a larger prime."""
    radices = []
    for radix in _RADICES:
        while length % radix == 0:
            radices.append(radix)
            length //= radix
    return radices if length == 1 else None


def transform(source: View, radices: list[int], *, is_inverse: bool) -> View:
    """Along the middle axis of a dense complex (outer, length, inner), without scaling."""
    runtime, (_, length, inner) = source.memory.runtime, source.shape
    roots, done = _roots(runtime, source.dtype, length), 1
    for radix in radices:
        text = kernel_source("fourier", T=C_TYPES[source.dtype], radix=radix)
        result = View.empty(runtime, source.dtype, source.shape)
        count = source.size // radix
        program, grid = program_for(runtime, text, f"fft radix {radix}"), covering(runtime, count)
        views = (source, roots, result)
        launch(program, "pass", grid, views, count, length, inner, done, is_inverse)
        source, done = result, done * radix
    return source


def _roots(runtime: Runtime, dtype: DType, length: int) -> View:
    """exp(-2 pi i k / length), rounded once from double precision. The last few tables are kept."""
    tables = runtime.plans.get("roots") or runtime.remember("roots", {})
    if (dtype, length) not in tables:
        if len(tables) >= 8:
            tables.clear()
        roots = np.exp(-2j * np.pi * np.fft.fftfreq(length))
        tables[dtype, length] = transfer.constant(runtime, roots.astype(dtype))
    view: View = tables[dtype, length]
    return view

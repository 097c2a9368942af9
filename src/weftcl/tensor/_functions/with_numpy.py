"""The rarer functions, which are NumPy's own at work on tensors.

On a CPU device they use its memory with no copy. Any other device's tensors travel to the host.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from weftcl.tensor._engine import host
from weftcl.tensor._engine.variable import plain
from weftcl.tensor._runtime.device import get_device
from weftcl.tensor._tensor import Tensor, as_result, from_host, together, view_of, wrap

# The shapes of these functions' results depend on no values, so `jit` can replay them.
_FIXED_SHAPES = (
    *("argpartition", "convolve", "corrcoef", "correlate", "cov", "digitize", "i0", "interp"),
    *("lexsort", "nanmedian", "nanpercentile", "nanquantile", "partition", "ravel_multi_index"),
    *("unravel_index", "unwrap", "vander"),
)
_OTHERS = (
    *("bartlett", "blackman", "compress", "delete", "diag_indices", "extract", "geomspace"),
    *("hamming", "hanning", "histogram2d", "histogram_bin_edges", "histogramdd", "indices"),
    *("insert", "intersect1d", "ix_", "kaiser", "logspace", "polyfit", "resize", "roots"),
    *("setdiff1d", "setxor1d", "tril_indices", "trim_zeros", "triu_indices", "union1d"),
)


class _Slot:
    """Stands for a tensor among arguments, so that a recorded call keeps none alive."""


def call_numpy(
    function: Callable[..., Any], *arguments: Any, has_fixed_shapes: bool = False, **options: Any
) -> Any:
    """A function of arrays called on tensors. The arrays in its result become tensors."""
    tensors: list[Tensor] = []

    def set_aside(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return plain(value)
        tensors.append(value)
        return _Slot

    template = _mapped(set_aside, (arguments, options))
    layouts: list[Any] = []

    def run(*arrays: Any) -> list[Any]:
        supply = iter(arrays)
        results: list[Any] = []
        given, named = _mapped(lambda each: next(supply) if each is _Slot else each, template)
        layouts[:] = [_mapped(results.append, function(*given, **named))]
        return results

    made: Iterator[Tensor]
    if tensors:
        views = [view_of(each) for each in together(*tensors)]
        made = map(
            wrap, host.compute(function.__name__, run, views, has_fixed_shapes=has_fixed_shapes)
        )
    else:
        made = iter([from_host(each, get_device()._runtime) for each in run()])
    return _mapped(lambda _: as_result(next(made)), layouts[0])


def _mapped(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _mapped(change, each) for name, each in value.items()}
    if not isinstance(value, list | tuple):
        return change(value)
    items = [_mapped(change, each) for each in value]
    return value._make(items) if hasattr(value, "_make") else type(value)(items)


def _namesake(name: str) -> Callable[..., Any]:
    def function(*arguments: Any, **options: Any) -> Any:
        is_fixed = name in _FIXED_SHAPES
        return call_numpy(getattr(np, name), *arguments, has_fixed_shapes=is_fixed, **options)

    function.__name__ = function.__qualname__ = name
    function.__module__ = "weftcl.tensor"
    function.__doc__ = f"`numpy.{name}` for tensors. NumPy computes it, on the host."
    return function


FUNCTIONS = {name: _namesake(name) for name in (*_FIXED_SHAPES, *_OTHERS)}

"""The rarer functions, which are NumPy's own at work on tensors.

On a CPU device they use its memory with no copy. Any other device's tensors travel to the host.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from weftcl.tensor._dtypes import as_dtype
from weftcl.tensor._engine import eager, host
from weftcl.tensor._engine.variable import plain
from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.device import get_device
from weftcl.tensor._runtime.runtime import Runtime
from weftcl.tensor._tensor import Tensor, as_result, from_host, together, view_of, wrap

# The shapes of these functions' results depend on no values, so `jit` can replay them.
_FIXED_SHAPES = (
    *("argpartition", "convolve", "corrcoef", "correlate", "cov", "digitize", "i0", "interp"),
    *("lexsort", "nanmedian", "nanpercentile", "nanquantile", "partition", "ravel_multi_index"),
    *("unravel_index", "unwrap", "vander", "bitwise_count", "block", "choose", "diagflat"),
    *("ediff1d", "float_power", "frexp", "gcd", "iscomplex", "isreal", "lcm", "ldexp"),
    *("logaddexp2", "modf", "packbits", "sort_complex", "spacing", "unpackbits"),
)
_OTHERS = (
    *("bartlett", "blackman", "compress", "delete", "diag_indices", "extract", "geomspace"),
    *("hamming", "hanning", "histogram2d", "histogram_bin_edges", "histogramdd", "indices"),
    *("insert", "intersect1d", "ix_", "kaiser", "logspace", "polyfit", "resize", "roots"),
    *("setdiff1d", "setxor1d", "tril_indices", "trim_zeros", "triu_indices", "union1d"),
    *("array_equiv", "diag_indices_from", "fromfile", "fromiter", "fromstring", "genfromtxt"),
    *("loadtxt", "mask_indices", "poly", "polyadd", "polyder", "polydiv", "polyint", "polymul"),
    *("polysub", "real_if_close", "tri", "tril_indices_from", "triu_indices_from"),
)
_CONTAINERS = (list, tuple, dict)
_READERS = ("fromfile", "fromiter", "genfromtxt", "loadtxt")


class _Slot:
    """Stands for a tensor among arguments, so that a recorded call keeps none alive."""


def call_numpy(
    function: Callable[..., Any], *arguments: Any, has_fixed_shapes: bool = False, **options: Any
) -> Any:
    """A function of arrays called on tensors. The arrays in its result become tensors."""
    if options.get("out") is not None:
        raise TypeError(f"{function.__name__} does not take out for tensors")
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
    if tensors and (arrays := eager.small_arrays(tensors)):
        made = iter([from_host(each, tensors[0]._runtime) for each in quietly(run, *arrays)])
    elif tensors:
        views = [view_of(each) for each in together(*tensors)]
        made = map(
            wrap, host.compute(function.__name__, run, views, has_fixed_shapes=has_fixed_shapes)
        )
    else:
        runtime = get_device()._runtime
        if function.__name__ in _READERS:
            runtime.refuse_replay("it reads a file or an iterator")
        made = iter([_on_device(each, runtime) for each in run()])
    return _mapped(lambda _: as_result(next(made)), layouts[0])


def _on_device(value: Any, runtime: Runtime) -> Tensor:
    array = np.asarray(value)
    return from_host(array, runtime, runtime.nearest_dtype(as_dtype(array.dtype)))


def _mapped(change: Callable[[Any], Any], value: Any) -> Any:
    if not isinstance(value, _CONTAINERS):
        return change(value)
    if isinstance(value, dict):
        return value and {name: _mapped(change, each) for name, each in value.items()}
    items = [_mapped(change, x) if isinstance(x, _CONTAINERS) else change(x) for x in value]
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

"""What each reduction keeps and how it merges, as OpenCL C."""

from functools import cache
from typing import NamedTuple

from weftcl.tensor._dtypes import C_TYPES, DType, int64
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._kernels import kernel_source

_MERGES = {"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}
_INDEX_AND_VALUE_BYTES = 16


class Accumulator(NamedTuple):
    source: str
    definitions: tuple[str, ...]
    itemsize: int
    result: DType


@cache
def accumulator(reduction: str, dtype: DType) -> Accumulator:
    """For sum, prod, max, min, argmax or argmin. A floating sum ends by dividing by `divisor`."""
    name = C_TYPES[dtype]
    if reduction.startswith("arg"):
        better = ">" if reduction == "argmax" else "<"
        identity = _identity(reduction.removeprefix("arg"), dtype)
        source = kernel_source("accumulate_index", T=name, better=better, identity=identity)
        return Accumulator(source, (), _INDEX_AND_VALUE_BYTES, int64)
    loop = OPERATIONS[_MERGES[reduction]].loop(True, dtype.type, dtype.type)
    finish = "total"
    if reduction == "sum" and dtype.kind in "fc":
        finish = "total / divisor.x" if dtype.kind == "c" else "total / divisor"
    source = kernel_source(
        "accumulate_value",
        T=name,
        identity=_identity(reduction, dtype),
        merge=loop.template.format("a", "b"),
        finish=finish,
    )
    return Accumulator(source, loop.definitions, dtype.itemsize, dtype)


def _identity(reduction: str, dtype: DType) -> str:
    name = C_TYPES[dtype]
    if reduction in ("sum", "prod"):
        number = "0" if reduction == "sum" else "1"
        return f"({name})({number}, 0)" if dtype.kind == "c" else number
    lowest, highest = {
        "b": ("0", "1"),
        "u": ("0", f"({name})ULONG_MAX"),
        "i": (f"LONG_MIN >> {64 - 8 * dtype.itemsize}", f"LONG_MAX >> {64 - 8 * dtype.itemsize}"),
        "f": ("-INFINITY", "INFINITY"),
    }[dtype.kind]
    return lowest if reduction == "max" else highest

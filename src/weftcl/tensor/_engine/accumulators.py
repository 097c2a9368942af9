"""What each reduction keeps and how it merges, as OpenCL C."""

from functools import cache
from typing import NamedTuple

from weftcl.tensor._dtypes import C_TYPES, DType, int64, real_dtype
from weftcl.tensor._engine.operations import OPERATIONS
from weftcl.tensor._kernels import kernel_source

MERGES = {"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}


class Accumulator(NamedTuple):
    source: str
    definitions: tuple[str, ...]
    result: DType
    struct_bytes: int = 0  # if it is more than a value of the result's type


@cache
def accumulator(reduction: str, dtype: DType, *, is_running: bool = False) -> Accumulator:
    """For sum, prod, max, min, argmax or argmin. A floating sum ends by dividing by `divisor`."""
    name = C_TYPES[dtype]
    if reduction.startswith("arg"):
        better = ">" if reduction == "argmax" else "<"
        identity = _identity(reduction.removeprefix("arg"), dtype)
        source = kernel_source("accumulate_index", T=name, better=better, identity=identity)
        return Accumulator(source, (), int64, 16)
    loop = OPERATIONS[MERGES[reduction]].loop(True, dtype.type, dtype.type)
    identity = _identity(reduction, dtype)
    if reduction == "prod" and dtype.kind in "fc" and not is_running:
        source = kernel_source(
            "accumulate_product",
            T=name,
            R=C_TYPES[real_dtype(dtype)],
            identity=identity,
            product=loop.template.format("a.fraction", "b.fraction"),
            size="fmax(fabs(value.x), fabs(value.y))" if dtype.kind == "c" else "value",
        )
        return Accumulator(source, loop.definitions, dtype, 2 * max(8, dtype.itemsize))
    finish = "total"
    if reduction == "sum" and dtype.kind in "fc":
        finish = "total / divisor.x" if dtype.kind == "c" else "total / divisor"
    source = kernel_source(
        "accumulate_value",
        T=name,
        identity=identity,
        merge=loop.template.format("a", "b"),
        finish=finish,
    )
    return Accumulator(source, loop.definitions, dtype)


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

"""The words in which a workload is described: memory, launches, sizes and checks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Check = Callable[[Array], str | None]
"""Takes a result; returns None if it is right, else what is wrong."""


@dataclass(eq=False)
class Memory:
    """A buffer or, with `image`, an RGBA UNORM_INT8 image2d of shape (height, width, 4)."""

    role: Literal["in", "out", "inout"]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    data: Array | None = None
    image: bool = False


def given(data: Array, image: bool = False) -> Memory:
    """Memory that kernels only read."""
    return Memory("in", data.shape, data.dtype, np.ascontiguousarray(data), image)


def blank(dtype: DTypeLike, *shape: int, image: bool = False) -> Memory:
    """Memory that kernels write before they read it. It starts as 0xFF bytes."""
    return Memory("out", shape, np.dtype(dtype), None, image)


def state(data: Array) -> Memory:
    """Memory that kernels update. It is restored before every run, off the clock."""
    return Memory("inout", data.shape, data.dtype, np.ascontiguousarray(data))


@dataclass
class Local:
    """A `__local` pointer argument."""

    nbytes: int


Arg = Memory | Local | np.generic | int | float


@dataclass
class Launch:
    """One NDRange. A Python int is passed as `int`, a Python float as `float`."""

    kernel: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    args: list[Arg]


@dataclass
class Generated:
    """One call of a kernel that pyopencl generates and launches in its own way."""

    kind: Literal["elementwise", "reduction"]
    definition: dict[str, Any]
    """The arguments of pyopencl's ElementwiseKernel or ReductionKernel, after the context."""
    args: list[Arg]
    out: Memory | None = None
    """Where a reduction puts its result."""


Step = Launch | Generated


@dataclass
class Case:
    """The launches that make up one timed run, and a check for each result."""

    launches: list[Step]
    checks: dict[Memory, Check]


Workload = Callable[[np.random.Generator, float], Case]
"""Takes a seeded generator and a scale. Its name is that of its .cl file, if it needs one."""


def round_up(n: int, multiple: int) -> int:
    return -(-n // multiple) * multiple


def sized(base: int, scale: float, multiple: int = 1, power: int = 1) -> int:
    """An extent for `scale` times the work, where work grows as extent ** power."""
    return round_up(max(1, round(base * scale ** (1 / power))), multiple)


def uniform(rng: np.random.Generator, low: float, high: float, *shape: int) -> Array:
    return rng.random(shape, np.float32) * np.float32(high - low) + np.float32(low)


def _verdict(good: Array, got: Array, want: Array, allowed: int = 0) -> str | None:
    bad = good.size - np.count_nonzero(good)
    if bad <= allowed:
        return None
    at = int(np.argmin(good))
    return f"{bad} of {good.size} differ; [{at}] is {got.flat[at]}, not {want.flat[at]}"


def exact(want: Array) -> Check:
    return lambda got: _verdict(got == want, got, want)


def close(want: Array, atol: float, rtol: float = 0.0, outliers: float = 0.0) -> Check:
    """Within tolerance, but for a share of `outliers` where rounding may flip a branch."""
    want = want if want.dtype.kind == "f" else want.astype(np.float32)
    bound = atol + rtol * np.abs(want) if rtol else atol
    allowed = int(np.ceil(outliers * want.size))
    return lambda got: _verdict(np.abs(got - want) <= bound, got, want, allowed)


def every(*checks: Check) -> Check:
    return lambda got: next(filter(None, (check(got) for check in checks)), None)


def within(low: float, high: float) -> Check:
    """Every element lies in [low, high]; this shows elements that were never written."""
    return lambda got: None if low <= got.min() and got.max() <= high else "out of range"

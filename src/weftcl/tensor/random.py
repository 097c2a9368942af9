"""Random numbers, drawn on the device."""

import math
import operator
from typing import Any

import numpy as np

from weftcl.tensor._dtypes import DType, float32, float64, int64, uint64
from weftcl.tensor._engine import layout
from weftcl.tensor._engine.loops import Operation
from weftcl.tensor._engine.view import View
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.elementwise import apply, cos, less, log, sqrt
from weftcl.tensor._functions.sorting import argsort
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._runtime.device import DeviceLike, get_device
from weftcl.tensor._runtime.program import build, ceil_divide, covering
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._tensor import Tensor, wrap

__all__ = ["Generator", "default_rng"]

_BLOCK = 4  # words from one step of the counter

# floor(fraction * c) for the 128-bit fraction (a, b), where a c of 0 means 2**64.
_SCALE = Operation(
    "scale",
    lambda *dtypes: (uint64,) * 4,
    u="c == 0 ? a : mul_hi(a, c) + (a * c > ~mul_hi(b, c))",
)


class Generator:
    """A seeded stream of Philox4x64-10 words. A seed gives the same words on every device."""

    def __init__(self, seed: Any = None, *, device: DeviceLike = None) -> None:
        self.device = get_device(device)
        self._key = [
            word.tobytes() for word in np.random.SeedSequence(seed).generate_state(2, uint64)
        ]
        self._counter = 1

    def random(self, size: Any = None, dtype: Any = None) -> Tensor:
        """Uniform in [0, 1)."""
        wanted = self._floating(dtype)
        digits = np.finfo(wanted).nmant + 1
        return astype(self._words(size) >> 64 - digits, wanted) * 2.0**-digits

    def uniform(
        self, low: Any = 0.0, high: Any = 1.0, size: Any = None, dtype: Any = None
    ) -> Tensor:
        """Uniform between `low` and `high`."""
        return _scaled(self.random(_size(size, low, high), dtype), high - low, low)

    def standard_normal(self, size: Any = None, dtype: Any = None) -> Tensor:
        """Normal, with mean 0 and deviation 1."""
        radius = sqrt(-2 * log(1 - self.random(size, dtype)))
        return radius * cos(2 * math.pi * self.random(size, dtype))

    def normal(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, dtype: Any = None
    ) -> Tensor:
        """Normal, with mean `loc` and deviation `scale`."""
        if not isinstance(scale, Tensor) and np.any(np.less(scale, 0)):
            raise ValueError(f"the scale cannot be negative: {scale}")
        return _scaled(self.standard_normal(_size(size, loc, scale), dtype), scale, loc)

    def bernoulli(self, p: Any = 0.5, size: Any = None) -> Tensor:
        """True with probability `p`."""
        if not isinstance(p, Tensor) and not np.all(np.clip(p, 0, 1) == p):
            raise ValueError(f"a probability lies between 0 and 1, unlike {p}")
        return less(self.random(_size(size, p)), p)

    def integers(
        self, low: int, high: int | None = None, size: Any = None, dtype: Any = int64
    ) -> Tensor:
        """Uniform from `low` up to but not including `high`; or from 0 up to `low`."""
        start, stop = map(operator.index, (0, low) if high is None else (low, high))
        limits = np.iinfo(dtype)
        if not limits.min <= start < stop <= limits.max + 1:
            raise ValueError(f"cannot draw {limits.dtype} values from the range [{start}, {stop})")
        steps = apply(_SCALE, self._words(size), self._words(size), (stop - start) % 2**64)
        return astype(steps + start % 2**64, dtype, copy=False)

    def permutation(self, x: int | Tensor) -> Tensor:
        """The numbers below `x`, or the rows of the tensor `x`, in random order."""
        if isinstance(x, Tensor):
            return x[self.permutation(len(x))]
        return argsort(self._words(operator.index(x)))

    def _floating(self, dtype: Any) -> DType:
        runtime = self.device._runtime
        wanted = runtime.nearest_dtype(float64) if dtype is None else runtime.checked_dtype(dtype)
        if wanted not in (float32, float64):
            raise TypeError(f"random numbers are float32 or float64, not {wanted}")
        return wanted

    def _words(self, size: Any) -> Tensor:
        runtime, shape = self.device._runtime, layout.as_shape(() if size is None else size)
        blocks = ceil_divide(math.prod(shape), _BLOCK)
        words = View.empty(runtime, uint64, (blocks * _BLOCK,))
        if blocks:
            with LOCK:
                philox = build(runtime, kernel_source("philox"), "random")["philox"]
                philox(covering(runtime, blocks), [words.memory, blocks, self._counter, *self._key])
                self._counter += blocks
        return wrap(words.restrided(shape, layout.dense_strides(shape)))


def default_rng(seed: Any = None, *, device: DeviceLike = None) -> Generator:
    """A generator for a device. Without a seed, the operating system supplies one."""
    return Generator(seed, device=device)


def _scaled(values: Tensor, scale: Any, shift: Any) -> Tensor:
    return astype(values * scale + shift, values.dtype, copy=False)


def _size(size: Any, *parameters: Any) -> Any:
    return layout.broadcast_shapes(*map(np.shape, parameters)) if size is None else size

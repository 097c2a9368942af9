"""Random numbers: a generator that draws on the device, and NumPy's older interface."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._arguments import takes
from weftcl.tensor._dtypes import DType, float32, float64, int64, uint64
from weftcl.tensor._engine.loops import Operation
from weftcl.tensor._engine.tiers import MOST_WORK, Tiered
from weftcl.tensor._functions import statistics
from weftcl.tensor._functions.creation import asarray
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.elementwise import apply, less
from weftcl.tensor._functions.indexing import take
from weftcl.tensor._functions.scans import cumsum
from weftcl.tensor._functions.sorting import argsort, searchsorted
from weftcl.tensor._kernels import kernel_source
from weftcl.tensor._legacy_random import NAMES as LEGACY_NAMES
from weftcl.tensor._legacy_random import RandomState, draw
from weftcl.tensor._runtime.commands import quietly
from weftcl.tensor._runtime.device import DeviceLike, get_device
from weftcl.tensor._runtime.launch import Launch, covering
from weftcl.tensor._runtime.program import Program, program_for
from weftcl.tensor._runtime.runtime import LOCK, Command, Runtime
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, owning, wrap

__all__ = ["Generator", "RandomState", "default_rng"]

_DISTRIBUTIONS = (
    *("beta", "binomial", "chisquare", "dirichlet", "f", "gamma", "geometric", "gumbel"),
    *("hypergeometric", "laplace", "logistic", "lognormal", "logseries", "multinomial"),
    *("multivariate_hypergeometric", "multivariate_normal", "negative_binomial"),
    *("noncentral_chisquare", "noncentral_f", "pareto", "poisson", "power", "rayleigh"),
    *("standard_cauchy", "standard_exponential", "standard_gamma", "standard_t", "triangular"),
    *("vonmises", "wald", "weibull", "zipf"),
)
_AHEAD = 1024  # blocks
_WORD_WORK = 8  # for NumPy to draw one, in the units of `tiers`
_BLOCK = 4  # words from one step of the counter


def _high_half(a: Any, b: Any) -> Any:
    """`mul_hi` of 64-bit words."""
    (a1, a0), (b1, b0) = ((each >> 32, each & 0xFFFFFFFF) for each in (a, b))
    middle = a1 * b0 + (a0 * b0 >> 32)
    return a1 * b1 + (middle >> 32) + (a0 * b1 + (middle & 0xFFFFFFFF) >> 32)


def _scale(a: Any, b: Any, c: Any) -> Any:
    return np.where(c == 0, a, _high_half(a, c) + (a * c > ~_high_half(b, c)))


# floor(fraction * c) for the 128-bit fraction (a, b), where a c of 0 means 2**64.
_SCALE = Operation(
    "scale",
    lambda *dtypes: (uint64,) * 4,
    "u",
    _scale,
    u="c == 0 ? a : mul_hi(a, c) + (a * c > ~mul_hi(b, c))",
)


class Generator:
    """A seeded stream of Philox4x64-10 words. A seed gives the same words on every device."""

    def __init__(self, seed: Any = None, *, device: DeviceLike = None) -> None:
        self.device = get_device(device)
        self._key = list(np.random.SeedSequence(seed).generate_state(2, uint64))
        self._counter = 1
        self._ahead = 1, np.empty(0, uint64)  # words that are drawn already, and their counter

    def random(self, size: Any = None, dtype: Any = None) -> Tensor:
        """Uniform in [0, 1)."""
        return self._tensor(self._fractions(size, dtype))

    def uniform(
        self, low: Any = 0.0, high: Any = 1.0, size: Any = None, dtype: Any = None
    ) -> Tensor:
        """Uniform between `low` and `high`."""
        span = (
            np.subtract(high, low)
            if isinstance(high, Sequence) or isinstance(low, Sequence)
            else high - low
        )
        return self._scaled(self._fractions(_size(size, low, high), dtype), span, low)

    def standard_normal(self, size: Any = None, dtype: Any = None) -> Tensor:
        """Normal, with mean 0 and deviation 1."""
        return self._tensor(self._normals(size, dtype))

    def normal(
        self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None, dtype: Any = None
    ) -> Tensor:
        """Normal, with mean `loc` and deviation `scale`."""
        is_number = isinstance(scale, int | float)
        if scale < 0 if is_number else not isinstance(scale, Tensor) and np.less(scale, 0).any():
            raise ValueError(f"the scale cannot be negative: {scale}")
        return self._scaled(self._normals(_size(size, loc, scale), dtype), scale, loc)

    def bernoulli(self, p: Any = 0.5, size: Any = None) -> Tensor:
        """True with probability `p`."""
        if not isinstance(p, Tensor) and not np.all(np.clip(p, 0, 1) == p):
            raise ValueError(f"a probability lies between 0 and 1, unlike {p}")
        return less(self.random(_size(size, p)), p)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = int64,
        endpoint: bool = False,
    ) -> Tensor:
        """Uniform from `low` up to but not including `high`; or from 0 up to `low`."""
        if _shape(low) or _shape(high):
            drawn: Tensor = _distribution("integers")(self, low, high, size, dtype, endpoint)
            return drawn
        start, stop = map(operator.index, (0, low) if high is None else (low, high))
        limits, stop = _limits(np.dtype(dtype)), stop + endpoint
        if not limits.start <= start < stop <= limits.stop:
            raise ValueError(
                f"cannot draw {np.dtype(dtype)} values from the range [{start}, {stop})"
            )
        first, second, span = self._words(size), self._words(size), stop - start
        if type(first) is np.uint64:
            number = start + ((int(first) << 64 | int(second)) * span >> 128)
            return self._tensor(np.dtype(dtype).type(number))
        steps = apply(_SCALE, self._tensor(first), self._tensor(second), span % 2**64)
        return astype(steps + start % 2**64, dtype, copy=False)

    def permutation(self, x: Any) -> Tensor:
        """The numbers below `x`, or the rows of the tensor `x`, in random order."""
        if np.ndim(x):
            return asarray(x, device=self.device)[self.permutation(len(x))]
        return argsort(self._tensor(self._words(operator.index(x))))

    def shuffle(self, x: Any) -> None:
        """Put the rows of `x` in random order, in place."""
        order = self.permutation(len(x))
        x[:] = (
            x[order] if isinstance(x, Tensor | np.ndarray) else [x[each] for each in order.tolist()]
        )

    def exponential(self, scale: Any = 1.0, size: Any = None, dtype: Any = None) -> Tensor:
        """Exponential, with mean `scale`."""
        return self._scaled(-np.log(1 - self._fractions(_size(size, scale), dtype)), scale, 0)

    def choice(self, x: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        """Rows of `x`, or numbers below it: evenly, or with the probabilities `p`."""
        is_count = np.ndim(x) == 0
        count, shape = operator.index(x) if is_count else len(x), layout.as_shape(_size(size))
        if p is not None:
            p = asarray(p, device=self.device)
            if p.shape != (count,) or not (
                statistics.min(p) >= 0 and abs(statistics.sum(p) - 1) < 1e-3
            ):
                raise ValueError(f"expected {count} probabilities that add up to 1")
        if not replace:
            wanted = math.prod(shape)
            if wanted > (count if p is None else int(statistics.count_nonzero(p))):
                raise ValueError(f"cannot draw {wanted} different elements from so few")
            # Whichever exponential clock rings first wins with a chance proportional to its rate.
            order = (
                self.permutation(count) if p is None else argsort(self.exponential(size=count) / p)
            )
            indices = order[:wanted].reshape(shape)
        elif p is None:
            indices = self.integers(count, size=shape)
        else:
            totals = cumsum(p)
            indices = searchsorted(totals / totals[-1], self.random(shape), "right")
        if not (is_count or isinstance(x, Tensor)) and np.asarray(x).dtype.kind not in "biufc":
            return np.asarray(x)[indices.numpy()]  # such as strings
        return indices if is_count else take(asarray(x, device=self.device), indices, 0)

    def _fractions(self, size: Any, dtype: Any) -> Any:
        wanted = self._floating(dtype)
        digits = 53 if wanted is float64 else 24
        return (self._words(size) >> 64 - digits).astype(wanted) * 2.0**-digits

    def _normals(self, size: Any, dtype: Any) -> Any:
        radius = np.sqrt(-2 * np.log(1 - self._fractions(size, dtype)))
        return radius * np.cos(2 * math.pi * self._fractions(size, dtype))

    def _scaled(self, values: Any, scale: Any, shift: Any) -> Tensor:
        if type(values) is not Tensor and {type(scale), type(shift)} <= {int, float}:
            return self._tensor(quietly(lambda: values * scale + shift))
        drawn = self._tensor(values)
        return astype(drawn * scale + shift, drawn.dtype, copy=False)

    def _tensor(self, values: Any) -> Tensor:
        return values if type(values) is Tensor else owning(values, self.device._runtime)

    def _floating(self, dtype: Any) -> DType:
        runtime = self.device._runtime
        wanted = runtime.nearest_dtype(float64) if dtype is None else runtime.checked_dtype(dtype)
        if wanted not in (float32, float64):
            raise TypeError(f"random numbers are float32 or float64, not {wanted}")
        return wanted

    def _drawn_ahead(self, blocks: int) -> Any:
        """Starting NumPy's generator costs more than many small draws do."""
        with LOCK:
            first, words = self._ahead
            if (self._counter + blocks - first) * _BLOCK > words.size:
                first, words = self._counter, _raw(self._counter, self._key, _AHEAD * _BLOCK)
                self._ahead = first, words
            start = (self._counter - first) * _BLOCK
            self._counter += blocks
        return words[start:]

    def _words(self, size: Any) -> Any:
        """A few come as NumPy's array or number, on which the formulas above cost less."""
        runtime, shape = self.device._runtime, () if size is None else layout.as_shape(size)
        blocks = layout.ceil_divide(math.prod(shape), _BLOCK)
        if blocks <= _AHEAD and runtime.is_eager:
            drawn = self._drawn_ahead(blocks)
            return drawn[: math.prod(shape)].reshape(shape).copy() if shape else drawn[0]
        words = View.empty(runtime, uint64, (blocks * _BLOCK,))
        if blocks:
            with LOCK:
                runtime.refuse_replay("it draws random numbers")
                philox = _philox_command(runtime, blocks)
                runtime.submit(philox, [words], [np.int64(self._counter), *self._key])
                self._counter += blocks
        return wrap(words.restrided(shape, layout.dense_strides(shape)), is_scalar=not shape)


def default_rng(seed: Any = None, *, device: DeviceLike = None) -> Generator:
    """A generator for a device. Without a seed, the operating system supplies one."""
    return Generator(seed, device=device)


def _distribution(name: str) -> Callable[..., Any]:
    def method(self: Generator, *arguments: Any, **options: Any) -> Any:
        with LOCK:  # The counter's second word gives each call a stream apart from the kernel's.
            bits = np.random.Philox(counter=[0, self._counter, 0, 0], key=np.array(self._key))
            self._counter += 1
        numpys = getattr(np.random.Generator(bits), name)
        return draw(self.device._runtime, numpys, *arguments, **options)

    method.__name__, method.__doc__ = name, f"NumPy's `{name}`, drawn on the host."
    return method


def _with_all_arguments(ours: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy draws for the rarer forms, such as those with an `axis`."""
    theirs = _distribution(ours.__name__)

    @functools.wraps(ours)
    def method(*arguments: Any, **options: Any) -> Any:
        return (ours if takes(ours, arguments, options) else theirs)(*arguments, **options)

    return method


for _name in _DISTRIBUTIONS:
    setattr(Generator, _name, _distribution(_name))
for _name in ("choice", "permutation"):
    setattr(Generator, _name, _with_all_arguments(getattr(Generator, _name)))

_state = RandomState()
globals().update({name: getattr(_state, name) for name in LEGACY_NAMES})
__all__ += LEGACY_NAMES


def _philox_command(runtime: Runtime, blocks: int) -> Command:
    def generate() -> tuple[Command, list[Program]]:
        program = program_for(runtime, kernel_source("philox"), "random")
        return Launch(program, "philox", covering(runtime, blocks), [blocks, 0]), [program]

    work = blocks * _BLOCK * _WORD_WORK
    if runtime.interprets and work <= MOST_WORK:
        return Tiered(runtime, "random", "philox", work, _philox, generate)
    return generate()[0]


def _philox(views: Sequence[View], scalars: Sequence[Any]) -> None:
    (words,), (counter, *key) = views, scalars
    words.array()[...] = _raw(int(counter), key, words.size)


def _raw(counter: int, key: list[Any], count: int) -> Any:
    """NumPy's generator has the same words. It steps its counter before each block."""
    return np.random.Philox(counter=counter - 1, key=np.array(key)).random_raw(count)


@functools.cache
def _limits(dtype: DType) -> range:
    return range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1)


def _shape(value: Any) -> layout.Shape:
    return () if value is None or type(value) in (int, float) else np.shape(value)


def _size(size: Any, *parameters: Any) -> Any:
    return layout.broadcast_shapes(*map(_shape, parameters)) if size is None else size

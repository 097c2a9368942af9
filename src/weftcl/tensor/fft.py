"""The standard's `fft` extension. Single precision stays single, and any length will do."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._arguments import widen
from weftcl.tensor._functions.creation import adopted
from weftcl.tensor._functions.elementwise import conj
from weftcl.tensor._functions.joining import roll
from weftcl.tensor._functions.statistics import as_floating
from weftcl.tensor._functions.transforms import NORMS, transform
from weftcl.tensor._layout import Axes
from weftcl.tensor._runtime.device import DeviceLike, get_device
from weftcl.tensor._tensor import Tensor, as_tensor

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifft2", "ifftn", "ifftshift",
    "ihfft", "irfft", "irfft2", "irfftn", "rfft", "rfft2", "rfftfreq", "rfftn",
]  # fmt: skip

_Sizes = Sequence[int] | None
_Norm = str | None


def fft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The discrete Fourier transform along an axis, which is first cut or padded to `n`."""
    return _along("fft", x, n, axis, norm)


def ifft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The inverse of `fft`."""
    return _along("ifft", x, n, axis, norm)


def rfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The transform of a real signal, without the negative frequencies."""
    return _along("rfft", x, n, axis, norm)


def irfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The inverse of `rfft`, with `n` real results."""
    return _along("irfft", x, n, axis, norm)


def hfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The real transform of a Hermitian signal, from its first half."""
    return irfft(conj(as_floating(x)), n, axis, _opposite(norm))


def ihfft(x: Tensor, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Tensor:
    """The inverse of `hfft`."""
    return conj(rfft(x, n, axis, _opposite(norm)))


def fftn(x: Tensor, /, s: _Sizes = None, axes: _Sizes = None, norm: _Norm = "backward") -> Tensor:
    """`fft` along several axes, by default all."""
    for n, axis in reversed(_plan(x, s, axes)):
        x = fft(x, n, axis, norm)
    return as_tensor(x)


def ifftn(x: Tensor, /, s: _Sizes = None, axes: _Sizes = None, norm: _Norm = "backward") -> Tensor:
    """The inverse of `fftn`."""
    for n, axis in reversed(_plan(x, s, axes)):
        x = ifft(x, n, axis, norm)
    return as_tensor(x)


def rfftn(x: Tensor, /, s: _Sizes = None, axes: _Sizes = None, norm: _Norm = "backward") -> Tensor:
    """`rfft` along the last of the axes, and `fft` along the others."""
    *others, last = _plan(x, s, axes)
    x = rfft(x, *last, norm)
    for n, axis in reversed(others):
        x = fft(x, n, axis, norm)
    return x


def irfftn(x: Tensor, /, s: _Sizes = None, axes: _Sizes = None, norm: _Norm = "backward") -> Tensor:
    """The inverse of `rfftn`."""
    *others, last = _plan(x, s, axes)
    for n, axis in others:
        x = ifft(x, n, axis, norm)
    return irfft(x, *last, norm)


def fft2(x: Tensor, /, s: _Sizes = None, axes: _Sizes = (-2, -1), norm: _Norm = None) -> Tensor:
    """`fftn` along the last two axes."""
    return fftn(x, s, axes, norm)


def ifft2(x: Tensor, /, s: _Sizes = None, axes: _Sizes = (-2, -1), norm: _Norm = None) -> Tensor:
    """`ifftn` along the last two axes."""
    return ifftn(x, s, axes, norm)


def rfft2(x: Tensor, /, s: _Sizes = None, axes: _Sizes = (-2, -1), norm: _Norm = None) -> Tensor:
    """`rfftn` along the last two axes."""
    return rfftn(x, s, axes, norm)


def irfft2(x: Tensor, /, s: _Sizes = None, axes: _Sizes = (-2, -1), norm: _Norm = None) -> Tensor:
    """`irfftn` along the last two axes."""
    return irfftn(x, s, axes, norm)


def fftfreq(n: int, /, d: float = 1.0, *, dtype: Any = None, device: DeviceLike = None) -> Tensor:
    """The frequency of each result of `fft`, for `n` samples that are `d` apart."""
    return _frequencies(np.fft.fftfreq(operator.index(n), float(d)), dtype, device)


def rfftfreq(n: int, /, d: float = 1.0, *, dtype: Any = None, device: DeviceLike = None) -> Tensor:
    """The frequency of each result of `rfft`."""
    return _frequencies(np.fft.rfftfreq(operator.index(n), float(d)), dtype, device)


def fftshift(x: Tensor, /, axes: Axes = None) -> Tensor:
    """A spectrum with the zero frequency moved to the middle."""
    x = as_tensor(x)
    chosen = layout.as_axes(axes, x.ndim)
    return roll(x, [x.shape[axis] // 2 for axis in chosen], chosen)


def ifftshift(x: Tensor, /, axes: Axes = None) -> Tensor:
    """The inverse of `fftshift`."""
    x = as_tensor(x)
    chosen = layout.as_axes(axes, x.ndim)
    return roll(x, [-(x.shape[axis] // 2) for axis in chosen], chosen)


def _along(kind: str, x: Tensor, n: int | None, axis: int, norm: _Norm) -> Tensor:
    x = as_tensor(x)
    axis = layout.as_axis(axis, x.ndim)
    if n is None:
        n = 2 * (x.shape[axis] - 1) if kind == "irfft" else x.shape[axis]
    if n < 1:
        raise ValueError(f"cannot take a Fourier transform of {n} points")
    if kind == "rfft" and x.dtype.kind == "c":
        raise TypeError(f"rfft takes real numbers, not {x.dtype}")
    return transform(kind, x, operator.index(n), axis, _checked(norm))


def _plan(x: Tensor, sizes: _Sizes, axes: _Sizes) -> list[tuple[int | None, int]]:
    """Each axis with its length, for which -1 means the tensor's own."""
    shape = np.shape(x)
    if axes is None:
        axes = range(-len(shape if sizes is None else sizes), 0)
    if sizes is None:
        return [(None, axis) for axis in axes]
    if len(sizes) != len(axes):
        raise ValueError(f"the sizes {tuple(sizes)} do not match the axes {tuple(axes)}")
    return [(shape[axis] if n == -1 else n, axis) for n, axis in zip(sizes, axes, strict=True)]


def _checked(norm: _Norm) -> str:
    if norm is not None and norm not in NORMS:
        raise ValueError(f"norm must be one of {NORMS}, not {norm!r}")
    return norm or "backward"


def _opposite(norm: _Norm) -> str:
    return NORMS[-1 - NORMS.index(_checked(norm))]


def _frequencies(values: Any, dtype: Any, device: DeviceLike) -> Tensor:
    values = values if dtype is None else values.astype(dtype)
    return adopted(get_device(device)._runtime, values, is_typed=dtype is not None)


widen(globals(), __all__, np.fft)

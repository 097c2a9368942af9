"""Fourier transforms along one axis: by pocketfft in a CPU device's memory, or else by kernels."""

from math import prod, sqrt
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import complex64, real_dtype
from weftcl.tensor._engine import fourier, host
from weftcl.tensor._functions.creation import asarray, zeros
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.elementwise import conj, real
from weftcl.tensor._functions.joining import concat
from weftcl.tensor._functions.manipulation import flip
from weftcl.tensor._functions.statistics import as_floating
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import Tensor, along, view_of, wrap

NORMS = ("backward", "ortho", "forward")


def transform(kind: str, x: Tensor, length: int, axis: int, norm: str) -> Tensor:
    """`kind` is fft, ifft, rfft or irfft. `length` counts the signal, not the half spectrum."""
    x = as_floating(x)
    dtype = np.result_type(x.dtype, complex64)
    half = length // 2 + 1
    x = astype(x, real_dtype(dtype) if kind == "rfft" else dtype, copy=False)
    if x._runtime.shares_host_memory or x.size == 0:
        shape = layout.replaced(x.shape, axis, half if kind == "rfft" else length)
        dtype = real_dtype(dtype) if kind == "irfft" else dtype
        if x.size == 0:
            return zeros(shape, dtype, device=x.device)
        result = View.empty(x._runtime, dtype, shape)
        host.call(kind, _by_pocketfft(kind, x, length, axis, norm), (view_of(x), result))
        return wrap(result)
    is_inverse = kind.startswith("i")
    x = _resized(astype(x, dtype, copy=False), half if kind == "irfft" else length, axis)
    if kind == "irfft":
        x = concat([x, conj(flip(x[along(axis, slice(1, length - half + 1))], axis))], axis)
    spectrum = _by_kernels(x, axis, is_inverse=is_inverse)
    if kind == "rfft":
        spectrum = spectrum[along(axis, slice(half))]
    elif kind == "irfft":
        spectrum = real(spectrum)
    if norm != "ortho" and is_inverse == (norm == "forward"):
        return spectrum.contiguous()
    return spectrum * (1 / (sqrt(length) if norm == "ortho" else length))


def _by_pocketfft(kind: str, x: Tensor, length: int, axis: int, norm: str) -> Any:
    """The sequences are shared among the cores, along the longest of the other axes."""
    function = getattr(np.fft, kind)
    shared = max(range(x.ndim), key=lambda each: x.shape[each] * (each != axis))
    count = 1 if shared == axis else x.shape[shared]
    threads = host.threads_for(x._runtime, 2 * x.size, count)

    def run(source: Any, result: Any) -> None:
        def work(part: slice) -> None:
            key = along(shared, part) if threads > 1 else ...
            function(source[key], length, axis, norm, result[key])

        host.in_threads(work, count, threads)

    return run


def _resized(x: Tensor, length: int, axis: int) -> Tensor:
    if length <= x.shape[axis]:
        return x[along(axis, slice(length))]
    missing = layout.replaced(x.shape, axis, length - x.shape[axis])
    return concat([x, zeros(missing, x.dtype, device=x.device)], axis)


def _by_kernels(x: Tensor, axis: int, *, is_inverse: bool) -> Tensor:
    length = x.shape[axis]
    radices = fourier.radices_of(length)
    if radices is None:
        return conj(_by_convolution(conj(x), axis)) if is_inverse else _by_convolution(x, axis)
    if not radices:
        return x.clone()
    stacked = x.contiguous().reshape(prod(x.shape[:axis]), length, -1)
    return wrap(fourier.transform(view_of(stacked), radices, is_inverse=is_inverse)).reshape(
        x.shape
    )


def _by_convolution(x: Tensor, axis: int) -> Tensor:
    """Bluestein's method: a transform of any length as a convolution, padded to a power of 2."""
    length = x.shape[axis]
    padded, steps = 1 << (2 * length - 2).bit_length(), np.arange(length)
    chirp = np.exp(-1j * np.pi * (steps * steps % (2 * length)) / length)
    response = np.zeros(padded, chirp.dtype)
    response[steps] = response[-steps] = chirp.conj()
    factors, gains = (
        asarray(each.reshape(-1, *[1] * (x.ndim - axis - 1)), x.dtype, device=x.device)
        for each in (chirp, np.fft.fft(response, norm="forward"))
    )
    spectrum = _by_kernels(_resized(x * factors, padded, axis), axis, is_inverse=False)
    return _resized(_by_kernels(spectrum * gains, axis, is_inverse=True), length, axis) * factors

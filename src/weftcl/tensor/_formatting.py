"""The printed form of storages and tensors: Torch's layout, with one number format for all."""

import itertools
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from weftcl.tensor._engine import host
from weftcl.tensor._runtime.view import View

_LINE = 80
_MOST_IN_FULL = 1000
_EDGE = 3  # elements shown at each end of an abbreviated axis
_MOST_MATRICES = 36
_GAP = "..."


class _Format(NamedTuple):
    cell: Callable[[Any], str]
    width: int
    heading: str = ""  # the line that gives a common scale


def storage_text(view: View, *, abbreviate: bool) -> str:
    body = _values(view, abbreviate and view.size > _MOST_IN_FULL)
    return f"{body}[weftcl.Storage of size {view.size}, {view.dtype}]\n"


def tensor_text(view: View) -> str:
    body = _values(view, view.size > _MOST_IN_FULL)
    if not view.shape:
        return f"{body}[weftcl.Tensor of 0 dimensions, {view.dtype}]"
    return f"{body}[weftcl.Tensor of size {'x'.join(map(str, view.shape))}, {view.dtype}]\n"


def _values(view: View, abbreviate: bool) -> str:
    if view.size == 0:
        return ""
    if len(view.shape) < 2:
        view = view.restrided((view.size, 1), (*(view.strides or (0,)), 0))
    shown = [_shown(size, abbreviate) for size in view.shape]
    # The first index moves fastest.
    leading = (index[::-1] for index in itertools.product(*reversed(shown[:-2])))
    indices = list(itertools.islice(leading, _MOST_MATRICES if abbreviate else None))
    matrices = [_read_matrix(view, index, abbreviate) for index in indices]
    form = _format_of(np.stack(matrices))
    gaps = [len(each) < size for each, size in zip(shown[-2:], view.shape[-2:], strict=True)]
    if len(view.shape) == 2:
        indent = " " if form.heading and view.shape[1] > 1 else ""
        return form.heading + "".join(_matrix_lines(matrices[0], form, indent, *gaps))
    texts = [
        f"({''.join(f'{each + 1},' for each in index)}.,.) = \n{form.heading}"
        + "".join(_matrix_lines(matrix, form, "  " if form.heading else " ", *gaps))
        for index, matrix in zip(indices, matrices, strict=True)
    ]
    omitted = view.size // (view.shape[-2] * view.shape[-1]) - len(texts)
    return "\n".join([*texts, f"{_GAP} and {omitted} more\n"] if omitted else texts)


def _shown(size: int, abbreviate: bool) -> list[int]:
    if abbreviate and size > 2 * _EDGE:
        return [*range(_EDGE), *range(size - _EDGE, size)]
    return list(range(size))


def _read_matrix(view: View, index: tuple[int, ...], abbreviate: bool) -> NDArray[Any]:
    """Only what will be shown leaves the device: a long axis is seen as its two ends."""
    shape: list[int] = []
    strides: list[int] = []
    for size, stride in zip(view.shape[-2:], view.strides[-2:], strict=True):
        shape += (2, _EDGE) if abbreviate and size > 2 * _EDGE else (1, size)
        strides += ((size - _EDGE) * stride, stride)
    shift = sum(place * stride for place, stride in zip(index, view.strides, strict=False))
    values = host.download(view.restrided(shape, strides, shift))
    return values.reshape(shape[0] * shape[1], -1)


def _matrix_lines(
    matrix: NDArray[Any], form: _Format, indent: str, skips_rows: bool, skips_columns: bool
) -> Iterator[str]:
    rows = [[form.cell(value).rjust(form.width) for value in row] for row in matrix.tolist()]
    if skips_columns:
        rows = [[*row[:_EDGE], _GAP, *row[_EDGE:]] for row in rows]
    if skips_rows:
        rows.insert(_EDGE, [_GAP.rjust(form.width)])
    columns = len(rows[0])
    block = columns if skips_columns else max(1, (_LINE - len(indent)) // (form.width + 1))
    for start in range(0, columns, block):
        if block < columns:
            yield "\n" * (start > 0) + f"Columns {start + 1} to {min(start + block, columns)}\n"
        for row in rows:
            yield indent + " ".join(row[start : start + block] or row) + "\n"


def _format_of(values: NDArray[Any]) -> _Format:
    if values.dtype.kind == "b":
        return _Format(str, len(" False"))
    if values.dtype.kind in "iu":
        return _Format(str, len(str(max(-int(values.min()), int(values.max())))) + 1)
    if values.dtype.kind == "f":
        return _real_format(values)
    part = _real_format(np.stack([values.real, values.imag]))

    def cell(value: complex) -> str:
        imaginary = part.cell(value.imag)
        return f"{part.cell(value.real)}{'' if imaginary[0] == '-' else '+'}{imaginary}j"

    return _Format(cell, 2 * part.width + 1, part.heading)


def _real_format(values: NDArray[Any]) -> _Format:
    sizes = np.abs(values[np.isfinite(values)])
    least_width = 0 if sizes.size == values.size else len("-inf")
    high, low = (_digits(sizes.max()), _digits(sizes.min())) if sizes.size else (1, 1)
    scientific = _Format("{:.4e}".format, 12 if max(abs(high), abs(low)) > 99 else 11)
    if (sizes == np.floor(sizes)).all():
        return scientific if high > 9 else _Format("{:.0f}".format, max(high + 1, least_width))
    if high - low > 4 or high < -300:
        return scientific
    if high > 5 or high < 0:
        scale = 10.0 ** (high - 1)
        return _Format(lambda value: f"{value / scale:.4f}", 7, f"{scale:g} *\n")
    return _Format("{:.4f}".format, max(high, 1) + 6)


def _digits(size: np.floating[Any]) -> int:
    """floor(log10(size)) + 1, or 1 for 0."""
    return Decimal(float(size)).adjusted() + 1

"""Einstein summation, a pair of operands at a time: as a matrix product or a fused sum."""

import string
from collections.abc import Sequence
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

from weftcl.tensor._functions import statistics
from weftcl.tensor._functions.data_types import astype, result_type
from weftcl.tensor._functions.manipulation import diagonal, permute_dims
from weftcl.tensor._functions.products import matmul
from weftcl.tensor._tensor import Tensor, as_result, together

_SHORT_SUM = 8  # terms, for which a fused sum beats a matrix product
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


class _Term(NamedTuple):
    """A tensor with a label for each axis. An ellipsis's axes are numbered from its right end."""

    tensor: Tensor
    labels: list[Any]

    def arranged(self, labels: Sequence[Any]) -> Tensor:
        """With axes in the order of `labels`, of size 1 for those that it lacks."""
        order = [self.labels.index(each) for each in labels if each in self.labels]
        key = [slice(None) if each in self.labels else None for each in labels]
        return permute_dims(self.tensor, order)[(*key, ...)]


def einsum(*operands: Any, dtype: Any = None, optimize: Any = False) -> Tensor:
    """Sums of products over labelled axes, as in `einsum("ij,jk->ik", a, b)`.

    It always takes the pair with the smallest result first, whatever `optimize` says.
    """
    subscripts, given = _as_text(operands)
    tensors = together(*given)
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if inputs.count(",") + 1 != len(tensors):
        raise ValueError(f"{subscripts!r} does not describe {len(tensors)} operands")
    dtype = tensors[0]._runtime.nearest_dtype(result_type(*tensors)) if dtype is None else dtype
    terms = [
        _Term(astype(x, dtype, copy=False), _labels(text, x.ndim))
        for text, x in zip(inputs.split(","), tensors, strict=True)
    ]
    wanted = _output_labels(output if arrow else None, terms)
    sizes = _sizes(terms)
    terms = [_without_repeats(term, sizes) for term in terms]
    while len(terms) > 1:

        def needed(pair: tuple[int, int]) -> list[Any]:
            rest = [term.labels for place, term in enumerate(terms) if place not in pair]
            own = dict.fromkeys(terms[pair[0]].labels + terms[pair[1]].labels)
            return [each for each in own if any(each in labels for labels in (wanted, *rest))]

        pairs = combinations(range(len(terms)), 2)
        first, second = pair = min(pairs, key=lambda pair: prod(sizes[a] for a in needed(pair)))
        kept = needed(pair)
        terms.append(_contracted(terms.pop(second), terms.pop(first), kept, sizes))
    return as_result(_summed(terms[0], wanted).arranged(wanted))


def _as_text(operands: tuple[Any, ...]) -> tuple[str, Sequence[Any]]:
    """Also from NumPy's other form, in which each operand is followed by a list of numbers."""
    if isinstance(operands[0], str):
        return operands[0], operands[1:]

    def text(labels: Sequence[Any]) -> str:
        return "".join("..." if each is ... else _LETTERS[each] for each in labels)

    output = f"->{text(operands[-1])}" if len(operands) % 2 else ""
    return ",".join(map(text, operands[1::2])) + output, operands[:-1:2]


def _labels(text: str, ndim: int) -> list[Any]:
    before, dots, after = text.partition("...")
    hidden = ndim - len(before + after)
    if not set(before + after) <= set(_LETTERS) or hidden < 0 or (hidden and not dots):
        raise ValueError(f"the subscripts {text!r} do not fit a tensor of {ndim} dimensions")
    return [*before, *range(-hidden, 0), *after]


def _output_labels(text: str | None, terms: list[_Term]) -> list[Any]:
    every = [label for term in terms for label in term.labels]
    hidden = sorted({each for each in every if isinstance(each, int)})
    if text is None:
        return hidden + sorted(
            each for each in every if each not in hidden and every.count(each) == 1
        )
    labels = _labels(text, len(text.replace("...", "")) + len(hidden))
    if len(set(labels)) < len(labels) or not set(labels) <= set(every):
        raise ValueError(
            f"the result's subscripts {text!r} must each occur once, and in an operand"
        )
    return labels


def _sizes(terms: list[_Term]) -> dict[Any, int]:
    sizes: dict[Any, int] = {}
    for term in terms:
        for label, size in zip(term.labels, term.tensor.shape, strict=True):
            if sizes.get(label, 1) == 1:
                sizes[label] = size
            elif size not in (1, sizes[label]):
                raise ValueError(f"the subscript {label!r} has sizes {sizes[label]} and {size}")
    return sizes


def _without_repeats(term: _Term, sizes: dict[Any, int]) -> _Term:
    """A repeated label takes a diagonal, and an axis that is broadcast is dropped."""
    tensor, labels = term
    for label in set(labels):
        while labels.count(label) > 1:
            first, second = [place for place, each in enumerate(labels) if each == label][:2]
            if tensor.shape[first] != tensor.shape[second]:
                raise ValueError(f"the subscript {label!r} has two sizes in shape {tensor.shape}")
            tensor = diagonal(tensor, 0, first, second)
            labels = [each for place, each in enumerate(labels) if place not in (first, second)]
            labels.append(label)
    is_kept = [size == sizes[label] for label, size in zip(labels, tensor.shape, strict=True)]
    if not all(is_kept):
        tensor = tensor[(*(slice(None) if each else 0 for each in is_kept), ...)]
    return _Term(tensor, [label for label, each in zip(labels, is_kept, strict=True) if each])


def _summed(term: _Term, kept: Sequence[Any]) -> _Term:
    tensor, labels = term
    axes = [place for place, each in enumerate(labels) if each not in kept]
    tensor = statistics.sum(tensor, axes, tensor.dtype) if axes else tensor
    return _Term(tensor, [each for each in labels if each in kept])


def _contracted(right: _Term, left: _Term, kept: list[Any], sizes: dict[Any, int]) -> _Term:
    left, right = _summed(left, kept + right.labels), _summed(right, kept + left.labels)
    rows = [each for each in left.labels if each not in right.labels]
    columns = [each for each in right.labels if each not in left.labels]
    batch = [each for each in left.labels if each in right.labels and each in kept]
    inner = [each for each in left.labels if each not in kept]
    count, m, n, depth = (prod(sizes[a] for a in axes) for axes in (batch, rows, columns, inner))
    if depth <= _SHORT_SUM or (min(m, n) == 1 and count > 1):
        labels = kept + inner
        return _summed(_Term(left.arranged(labels) * right.arranged(labels), labels), kept)
    product = matmul(
        left.arranged(batch + rows + inner).reshape(count, m, depth),
        right.arranged(batch + inner + columns).reshape(count, depth, n),
    )
    labels = batch + rows + columns
    return _Term(product.reshape([sizes[each] for each in labels]), labels)

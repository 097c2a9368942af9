"""Sorting in the host's memory, with NumPy's vectorized quicksort on every core."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from weftcl.tensor._engine.host import in_threads

SHORT = 2048  # elements, which a stable sort orders sooner than keys are packed


def sort_rows(source: NDArray[Any], result: NDArray[Any], threads: int) -> None:
    """Write `source`, sorted along its last axis, to a dense array."""
    result[...] = source
    rows = result.reshape(-1, result.shape[-1])
    if len(rows) >= threads:
        in_threads(lambda part: rows[part].sort(), len(rows), threads)
    else:
        for row in rows:
            _sort_in_parts(row, threads)


def _sort_in_parts(row: NDArray[Any], threads: int) -> None:
    if threads == 1:
        row.sort()
        return
    middle = row.size // 2
    row.partition(middle)
    halves = row[:middle], row[middle:]
    in_threads(lambda part: _sort_in_parts(halves[part.start], threads // 2), 2, 2)


def order_rows(source: NDArray[Any], result: NDArray[Any], threads: int) -> None:
    """Write the indices that sort the last axis stably.

    NumPy's stable sort is several times slower than its quicksort. So each key's leading bits
    are packed with its index into one word, and the words are sorted.
    """
    length = source.shape[-1]
    if source.size <= SHORT or source.itemsize <= 2 or source.dtype.kind == "c":
        result[...] = source.argsort(kind="stable")
        return
    keys = _ordered_keys(source).reshape(-1, length)
    index_bits = (length - 1).bit_length()
    lost_bits = max(0, int(keys.max()).bit_length() + index_bits - 64)
    words = keys >> lost_bits
    words <<= index_bits
    words |= np.arange(length, dtype=np.uint64)
    sort_rows(words, words, threads)
    order = result.reshape(-1, length)
    np.bitwise_and(words, (1 << index_bits) - 1, out=order, casting="unsafe")
    if lost_bits:
        words >>= index_bits
        _settle_ties(keys, words, order)


def _ordered_keys(source: NDArray[Any]) -> NDArray[np.uint64]:
    """Unsigned integers from 0 in the order of the values, with equal zeros and NaN last."""
    if source.dtype.kind == "f":
        signed = np.dtype(f"i{source.itemsize}")
        bits, highest = np.add(source, 0, order="C").view(signed), np.iinfo(signed).max
        flips = bits >> 8 * source.itemsize - 1
        flips &= highest
        bits ^= flips
        if (is_nan := np.isnan(source)).any():
            bits[is_nan] = highest
        source = bits
    keys: NDArray[np.uint64] = source.astype(np.uint64, order="C")
    keys -= source.min(keepdims=True).astype(np.uint64)
    return keys


def _settle_ties(keys: NDArray[Any], leading: NDArray[Any], order: NDArray[Any]) -> None:
    """Sort each run of equal leading bits by the whole keys, where those differ."""
    continues = np.zeros(order.shape, bool)
    np.equal(leading[:, 1:], leading[:, :-1], out=continues[:, 1:])
    is_tied = continues.copy()
    is_tied[:, :-1] |= continues[:, 1:]
    places, length = np.flatnonzero(is_tied), order.shape[1]
    indices = order.reshape(-1)[places]
    whole = keys.reshape(-1)[places // length * length + indices]
    is_continued = continues.reshape(-1)[places]
    if (is_continued[1:] & (whole[1:] < whole[:-1])).any():
        order.reshape(-1)[places] = indices[np.lexsort((whole, np.cumsum(~is_continued)))]


def search(
    ordered: NDArray[Any], wanted: NDArray[Any], places: NDArray[Any], side: Any, threads: int
) -> None:
    keys, found = wanted.reshape(-1), places.reshape(-1)
    table = np.ascontiguousarray(ordered)
    in_threads(
        lambda part: np.copyto(found[part], table.searchsorted(keys[part], side)),
        keys.size,
        threads,
    )

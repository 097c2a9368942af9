"""`x[key]` and `x[key] = value`, by NumPy's rules."""

import contextlib
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from weftcl.tensor import _layout as layout
from weftcl.tensor._dtypes import DType, bool_, float64, int64, uint64
from weftcl.tensor._engine import eager, fusion, host, writes
from weftcl.tensor._engine.evaluation import evaluate
from weftcl.tensor._engine.expression import Scalar
from weftcl.tensor._engine.variable import Variable
from weftcl.tensor._functions import device_indexing
from weftcl.tensor._functions.data_types import astype
from weftcl.tensor._functions.keys import check_index, is_mask, require_integers, sliced
from weftcl.tensor._runtime.commands import QUIET
from weftcl.tensor._runtime.runtime import LOCK
from weftcl.tensor._runtime.view import View
from weftcl.tensor._tensor import (
    Tensor,
    along,
    anchor,
    from_host,
    holding,
    layout_of,
    together,
    view_of,
    viewable,
    wrap,
)

_BASIC = {int, slice, type(None), type(...)}
_PLAIN_WRITE = 1 << 17  # elements, which one core copies sooner than several could start
_NUMBERS = {bool, int, float, np.float64, np.int64}
# NumPy would let a huge uint64 wrap around to a negative index.
_INTEGERS = {np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32}
_PLAIN_INDICES = {bool_, *map(np.dtype, _INTEGERS)}
_new, _Array = object.__new__, np.ndarray


def read(x: Tensor, key: Any, /) -> Tensor:
    """Loops over elements and rows spend their time here, so the commonest keys make no call."""
    if x._epoch is (epoch := x._runtime.epoch) and not x._is_scalar:
        plain = key
        is_basic: bool | None = True
        if type(key) is tuple:
            for item in key:
                if type(item) not in _BASIC:
                    plain, is_basic = _current_key(key, epoch)
                    break
        elif type(key) not in _BASIC:
            plain, is_basic = _current_key((key,), epoch)
        if is_basic is not None:
            try:
                part = x._array[plain] if is_basic else _taken(x._array, plain)
            except IndexError:
                return _read(x, *parts_of(x, key))
            result = _new(Tensor)
            result._runtime, result._epoch, result._array = x._runtime, epoch, part
            result._held = None
            if type(part) is not _Array:
                result._is_scalar, result._anchor = True, None
                return result
            result._is_scalar, result._anchor = (
                False,
                (x._anchor or anchor(x)) if is_basic else None,
            )
            if part.ndim <= layout.MOST_DIMENSIONS:
                return result
    return _read(x, *parts_of(x, key))


def _current_key(items: tuple[Any, ...], epoch: object) -> tuple[Any, bool | None]:
    """NumPy's key, and whether it selects a view. None if a part is not at hand, or is unusual."""
    key, is_basic = [], True
    for item in items:
        part = item._array if type(item) is Tensor else item
        if type(part) is _Array:
            is_stale = part is not item and item._epoch is not epoch
            if (
                is_stale
                or part.dtype not in _PLAIN_INDICES
                or not part.ndim
                or part.size > eager.SMALL
            ):
                return None, None
            is_basic = False
        elif type(item) not in _BASIC and type(part) not in _INTEGERS:
            return None, None
        key.append(part)
    return tuple(key), is_basic


def _read(x: Tensor, items: Any, is_basic: bool) -> Tensor:
    if (key := _key_at_hand(x, items, is_basic, may_wait=not is_basic)) is not None:
        with contextlib.suppress(IndexError):  # It is raised below, in our own words.
            array = viewable(x) if is_basic else x._array
            part = None if array is None else array[key] if is_basic else _taken(array, key)
            if part is not None and part.ndim <= layout.MOST_DIMENSIONS:
                return holding(part, x, x._anchor if is_basic and type(part) is _Array else None)
    if is_basic:
        if len(items) == x.ndim and all(type(item) is int for item in items):
            return _element(x, items)
        return wrap(sliced(layout_of(x), items), x._runtime)
    with LOCK:
        view = evaluate(x)
        if _is_whole_mask(items, view):
            return wrap(writes.selected(evaluate(items[0]), view), x._runtime)
        if not x._runtime.shares_host_memory:
            return device_indexing.read(view, items)
        views, key_from = host_key(view, items)
        (result,) = host.compute(
            "gather",
            lambda array, *indices: [_taken(array, key_from(indices))],
            [view, *views],
            has_fixed_shapes=not any(map(is_mask, items)),
        )
        return wrap(result)


def _key_at_hand(x: Tensor, items: Any, is_basic: bool, *, may_wait: bool) -> Any:
    """NumPy's key, once `x` and its small index tensors are all current. None if they cannot be."""
    if not is_basic and any(
        eager.small_array(each) is None for each in items if type(each) is Tensor
    ):
        return None
    if (eager.array_of if may_wait else eager.array_at_hand)(x) is None:
        return None
    return tuple(items) if is_basic else _current_key(items, x._runtime.epoch)[0]


def _write_at_once(x: Tensor, key: Any, value: Any) -> bool:
    """Whether NumPy could. It refuses a key or a value before it writes."""
    array, epoch = x._array, x._runtime.epoch
    if type(value) is Tensor:
        if value._epoch is not epoch:
            return False
        is_number, value = value._is_scalar, value._array
        if not (is_plain := value.dtype is array.dtype):
            if not _converts_plainly(value.dtype, array.dtype):
                return False
            value = value[()] if is_number else value  # A number must fit, and an array wraps.
    elif type(value) in _NUMBERS:
        is_plain = array.dtype is float64
    else:
        return False
    with LOCK:
        if x._epoch is not x._runtime.epoch or not eager.is_free_to_write(x):
            return False
        try:
            if array.size > _PLAIN_WRITE and _is_long(array, key):
                return False
            if is_plain:  # Only a conversion can warn.
                array[key] = value
            else:
                QUIET.copy().run(array.__setitem__, key, value)
        except (IndexError, TypeError, ValueError, OverflowError):
            return False
    return True


def _is_long(array: Any, key: Any) -> bool:
    is_basic = type(key) is not tuple or _Array not in map(type, key)
    return is_basic and bool(array[key].size > _PLAIN_WRITE)


def _converts_plainly(source: DType, target: DType) -> bool:
    """NumPy would not saturate floats that become integers, nor refuse complex numbers."""
    return source.kind in "biu" or target.kind == "c" or source.kind == target.kind


def write(x: Tensor, key: Any, value: Any, /) -> None:
    if x._epoch is (epoch := x._runtime.epoch):
        plain = key
        for item in key if type(key) is tuple else (key,):
            if type(item) not in _BASIC:
                plain = _current_key(key if type(key) is tuple else (key,), epoch)[0]
                break
        if plain is not None and _write_at_once(x, plain, value):
            return
    items, is_basic = parts_of(x, key)
    if x._runtime.is_eager and (type(value) is not Tensor or eager.small_array(value) is not None):
        plain = _key_at_hand(x, items, is_basic, may_wait=False)
        if plain is not None and _write_at_once(x, plain, value):
            return
    source = source_for(x, value)
    with LOCK:
        view = evaluate(x)
        if is_basic:
            target = sliced(view, items)
            if isinstance(source, Scalar):
                writes.prepare_to_write(target)
                writes.store(target, source)
            else:
                writes.assign(target, device_indexing.fitted(source, target.shape))
            return
        if _is_whole_mask(items, view) and writes.assign_where(view, evaluate(items[0]), source):
            return
        values = wrap(source, x._runtime) if isinstance(source, Scalar) else source
        values = astype(values, x.dtype, copy=False)
        if x._runtime.shares_host_memory:
            write_on_host("scatter", operator.setitem, view, items, values)
        else:
            device_indexing.write(view, items, values)


def write_on_host(
    label: str, function: Callable[..., Any], view: View, items: list[Any], values: Tensor
) -> None:
    """Call `function(array, key, values)` in the device's own memory."""
    views, key_from = host_key(view, items)
    operands = [view, evaluate(values), *views]
    writes.prepare_to_write(view)

    def run(array: Any, values: Any, *indices: Any) -> None:
        function(array, key_from(indices), values)

    host.attempt(label, run, *operands)


def take(x: Tensor, indices: Any, /, axis: int | None = None) -> Tensor:
    """The elements at `indices` along an axis, or in the flattened tensor."""
    x, indices = together(x, np.asarray(indices, int64) if _is_empty_list(indices) else indices)
    require_integers(indices)
    if axis is None:
        return x.reshape(-1)[indices]
    result = x[along(layout.as_axis(axis, x.ndim), indices)[:-1]]
    return result if indices.ndim else result.clone()


def take_along_axis(x: Tensor, indices: Tensor, /, axis: int | None = -1) -> Tensor:
    """With axis 0, `x[indices[i, j], j]` for each i and j; and likewise for other axes."""
    x, indices = together(x, indices)
    if axis is None:
        x, axis = x.reshape(-1), 0
    if indices.ndim != x.ndim:
        raise ValueError(f"indices of shape {indices.shape} need as many axes as {x.shape}")
    require_integers(indices)
    chosen = layout.as_axis(axis, x.ndim)
    if not x._runtime.shares_host_memory:
        with LOCK:
            return device_indexing.read_along(view_of(x), indices, chosen)
    layout.broadcast_shapes(layout.replaced(x.shape, chosen, 1), indices.shape)
    (result,) = host.compute(
        "gather",
        lambda array, at: [np.take_along_axis(array, _signed(at), chosen)],
        [view_of(x), view_of(indices)],
    )
    return wrap(result)


def parts_of(x: Tensor, key: Any) -> tuple[Any, bool]:
    """The key's parts (None, `...`, slices, ints and tensors), and whether none is a tensor."""
    items = key if type(key) is tuple else tuple(key) if isinstance(key, tuple) else (key,)
    for item in items:
        if type(item) not in _BASIC:
            parts = [_item(x, each) for each in items]
            return parts, not any(isinstance(each, Tensor) for each in parts)
    return items, True


def source_for(x: Tensor, value: Any) -> Tensor | Scalar:
    """The right side of an assignment. A number is checked as NumPy checks it."""
    if isinstance(value, Tensor):
        fusion.common_runtime(x, value)
        kind, own = value.dtype.kind, x.dtype.kind
        if kind == "c" and own not in "bc":
            raise TypeError(f"cannot assign {value.dtype} to {x.dtype}: take real() or abs() first")
        may_not_fit = own in "iu" and not np.can_cast(value.dtype, x.dtype)
        if not (value._is_scalar and (may_not_fit or type(value._value) is Scalar)):
            return value
        value = value.dtype.type(value.item())
    if type(value) is Variable:
        return value.as_scalar(x.dtype)
    if not isinstance(value, int | float | complex | np.generic):
        return from_host(value, x._runtime, x.dtype)
    if type(value) is not x.dtype.type:
        cell = np.empty(1, x.dtype)
        cell[0] = value
        value = cell[0]
    return Scalar(x.dtype, value)


def host_key(view: View, items: list[Any]) -> tuple[list[View], Callable[[Any], tuple[Any, ...]]]:
    """The index tensors' views, and a function that makes NumPy's key from arrays over them."""
    fixed = [item if not isinstance(item, Tensor) else Tensor for item in items]

    def key_from(indices: Sequence[Any]) -> tuple[Any, ...]:
        arrays = iter(indices)
        return tuple([_signed(next(arrays)) if each is Tensor else each for each in fixed])

    return [evaluate(item) for item in items if isinstance(item, Tensor)], key_from


def _signed(indices: Any) -> Any:
    """NumPy would let a huge unsigned index wrap around to a negative one."""
    if indices.dtype == uint64 and indices.size and (highest := int(indices.max())) >= 2**63:
        raise IndexError(f"index {highest} is out of bounds")
    return indices


def _taken(array: Any, key: tuple[Any, ...]) -> Any:
    """`take` is several times faster than indexing, for rows of a dense array."""
    if len(key) > 1 or not (array.flags.c_contiguous and array.size and key[0].ndim):
        return np.asarray(array[key], order="C")
    (indices,) = key
    if indices.dtype != bool_:
        return array.take(indices.astype(np.intp, copy=False), 0)
    return array.compress(indices, 0) if indices.shape == array.shape[:1] else array[key]


def _element(x: Tensor, indices: Sequence[int]) -> Tensor:
    """As in NumPy, one element is a value of its own, so that `a[0], a[1] = a[1], a[0]` swaps."""
    runtime, view = x._runtime, evaluate(x)
    offset = view.offset
    for axis, index in enumerate(indices):
        size = view.shape[axis]
        if not -size <= index < size:
            check_index(index, axis, size)
        offset += index % size * view.strides[axis]
    if not runtime.shares_host_memory or runtime.recorder is not None:
        element = View(view.memory, view.dtype, (), (), offset)
        return wrap(fusion.copy_of(element, ()), runtime, is_scalar=True)
    with LOCK:
        if runtime.queued or runtime.backlog:
            runtime.wait()
        number = np.ndarray((), view.dtype, view.memory.block.host, offset * view.dtype.itemsize)[
            ()
        ]
    return wrap(Scalar(view.dtype, number), runtime, is_scalar=True)


def _item(x: Tensor, item: Any) -> Any:
    if type(item) in _BASIC:
        return item
    if type(item._array if type(item) is Tensor else item) in _INTEGERS:
        return operator.index(item)
    if (
        type(item) is Tensor
        and item._runtime is x._runtime
        and item.dtype in _PLAIN_INDICES
        and item.ndim
    ):
        return item
    if isinstance(item, Tensor | np.ndarray | np.bool | bool | list | tuple | range):
        indices = together(x, np.asarray(item, int64) if _is_empty_list(item) else item)[1]
        if indices.dtype == bool_:
            return indices
        require_integers(indices)
        # One integer selects a view, so that `counts[row][column] += 1` arrives.
        return indices if indices.ndim else int(indices)
    if not hasattr(item, "__index__"):
        raise IndexError(
            f"only integers, slices, `...`, None and integer or boolean tensors are valid "
            f"indices, not {item!r}"
        )
    return operator.index(item)


def _is_empty_list(item: Any) -> bool:
    return isinstance(item, list | tuple | range) and np.size(item) == 0


def _is_whole_mask(items: list[Any], view: View) -> bool:
    return len(items) == 1 and is_mask(items[0]) and items[0].shape == view.shape != ()

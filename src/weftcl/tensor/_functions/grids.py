"""Tensors from slices: `mgrid`, `ogrid`, `r_` and `c_`."""

from typing import Any

import numpy as np

from weftcl.tensor._functions.with_numpy import call_numpy


class _Indexed:
    """NumPy's object of this name, taking and giving tensors."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, key: Any) -> Any:
        return getattr(np, self.__name__)[key]

    def __getitem__(self, key: Any) -> Any:
        items = tuple(map(_with_numbers, key)) if isinstance(key, tuple) else _with_numbers(key)
        return call_numpy(self, items, has_fixed_shapes=True)


def _with_numbers(item: Any) -> Any:
    if not isinstance(item, slice):
        return item
    bounds = item.start, item.stop, item.step
    return slice(*(each if each is None else np.asarray(each).item() for each in bounds))


mgrid, ogrid, r_, c_ = map(_Indexed, ("mgrid", "ogrid", "r_", "c_"))

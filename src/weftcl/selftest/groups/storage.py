"""Storages: values are checked as numbers, and their printed form as text. No kernel runs."""

from collections.abc import Sequence

import numpy as np

from weftcl.selftest.trial import Trial
from weftcl.tensor import Storage, float64


def check_basic(trial: Trial) -> None:
    _expect(trial, "an empty storage", Storage(), [], "")
    _expect(trial, "whole numbers", Storage([4, 9, 2]), [4, 9, 2], " 4\n 9\n 2\n")
    fractions = [1.5, 2.4, 5.3]
    _expect(trial, "fractions", Storage(fractions), fractions, " 1.5000\n 2.4000\n 5.3000\n")
    footer = str(Storage(3)).splitlines(keepends=True)[-1]
    trial.expect_text("an uninitialized storage's footer", expected=_footer(3), actual=footer)
    _expect(trial, "a filled storage", Storage(3).fill_(7), [7] * 3, " 7\n" * 3)

    storage = Storage(3).copy_(np.array([8, 1, 6], float64))
    _expect(trial, "a copy from float64 on the host", storage, [8, 1, 6], " 8\n 1\n 6\n")
    on_host = np.asarray(storage, float64)
    trial.expect_numbers("a copy to the host", expected=[8.0, 1.0, 6.0], actual=on_host)
    trial.expect_text("a copy to the host", expected="[8. 1. 6.]", actual=str(on_host))

    copy = Storage(3).copy_(storage)
    storage.fill_(0)
    _expect(trial, "a copy within the device", copy, [8, 1, 6], " 8\n 1\n 6\n")
    trial.expect_numbers("the copy's length", expected=3, actual=len(copy))
    trial.expect_numbers("the copy's size()", expected=3, actual=copy.size())

    copy.resize_(5)
    trial.expect_numbers("the resized length", expected=5, actual=len(copy))
    _expect(trial, "a resized and filled storage", copy.fill_(1), [1] * 5, " 1\n" * 5)


def check_get(trial: Trial) -> None:
    storage = Storage(10_000)
    trial.expect_text("the type's name", expected="Storage", actual=type(storage).__name__)
    written = {1: 72.0, 499: 104.0, 7499: 1040.0}
    for index, value in written.items():
        storage[index] = value
    for index, value in written.items():
        trial.expect_numbers(f"element {index}", expected=value, actual=storage[index])


def _expect(trial: Trial, what: str, storage: Storage, values: Sequence[float], text: str) -> None:
    trial.expect_numbers(what, expected=np.array(values, np.float32), actual=storage.numpy())
    trial.expect_text(what, expected=text + _footer(len(values)), actual=str(storage))


def _footer(size: int) -> str:
    return f"[weftcl.Storage of size {size}, float32]\n"

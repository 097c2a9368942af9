"""Tensors against NumPy. Each check runs the same lines on both."""

from collections.abc import Callable
from typing import Any

import numpy as np

import weftcl.tensor
from weftcl.selftest.trial import Trial

_SHAPE = (70, 130)


def check_elementwise(trial: Trial) -> None:
    _compare(trial, "a fused chain", lambda xp, a, b: xp.sqrt(a * a + b * b) * 0.5 + 1, ulps=4)


def check_views(trial: Trial) -> None:
    def overlapping(xp: Any, a: Any, b: Any) -> Any:
        a[1:, ::-2] += a[:-1, ::2]
        return a

    _compare(trial, "a write through overlapping views", overlapping)


def check_reductions(trial: Trial) -> None:
    _compare(trial, "sums of rows", lambda xp, a, b: xp.sum(a * b, axis=1))
    _compare(trial, "argmax of columns", lambda xp, a, b: xp.argmax(a, axis=0))


def check_matmul(trial: Trial) -> None:
    _compare(trial, "a matrix product", lambda xp, a, b: a @ b.T)


def check_sorting(trial: Trial) -> None:
    _compare(
        trial, "gathering in sorted order", lambda xp, a, b: b[xp.argsort(a[:, 0], stable=True)]
    )


def _compare(trial: Trial, what: str, compute: Callable[..., Any], ulps: int = 0) -> None:
    # Whole numbers, so that sums are exact in any order.
    arrays = np.random.default_rng(0).integers(-9, 10, (2, *_SHAPE)).astype(np.float32)
    actual = compute(weftcl.tensor, *map(weftcl.tensor.asarray, arrays)).numpy()
    trial.ran_kernel = True
    trial.expect_numbers(what, expected=compute(np, *arrays), actual=actual, ulps=ulps)

"""Tensors against NumPy. Each check runs the same lines on both."""

from collections.abc import Callable
from functools import cache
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
    for device in _ways(weftcl.tensor.get_device()):
        tensors = [weftcl.tensor.asarray(each, device=device) for each in arrays]
        actual = compute(weftcl.tensor, *tensors).numpy()
        trial.ran_kernel |= device.kind != "cpu"
        trial.expect_numbers(what, expected=compute(np, *arrays.copy()), actual=actual, ulps=ulps)


@cache
def _ways(device: weftcl.tensor.Device) -> list[weftcl.tensor.Device]:
    """On a CPU, NumPy does work this small. So the device is also driven as an accelerator is."""
    if device.kind != "cpu":
        return [device]
    twin = weftcl.tensor.Device(device.cl_device)
    twin.kind = "accelerator"
    return [twin, device]

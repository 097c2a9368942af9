"""Asking about devices, waiting for them and testing them."""

import subprocess
import sys
from typing import Any

from weftcl.tensor._dtypes import C_TYPES, DType, complex128, float16, float64, int64
from weftcl.tensor._engine.pending import evaluate_all
from weftcl.tensor._functions.data_types import isdtype
from weftcl.tensor._layout import MOST_DIMENSIONS
from weftcl.tensor._runtime.device import DeviceLike, all_devices, get_device
from weftcl.tensor._runtime.runtime import LOCK, RUNTIMES, Device


class Info:
    """The standard's inspection interface."""

    def capabilities(self) -> dict[str, Any]:
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MOST_DIMENSIONS,
        }

    def default_device(self) -> Device:
        return get_device()

    def devices(self) -> tuple[Device, ...]:
        return all_devices()

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, DType]:
        runtime = get_device(device)._runtime
        return {
            "real floating": runtime.nearest_dtype(float64),
            "complex floating": runtime.nearest_dtype(complex128),
            "integral": int64,
            "indexing": int64,
        }

    def dtypes(self, *, device: DeviceLike = None, kind: Any = None) -> dict[str, DType]:
        """The standard's dtypes that the device has. float16 is not one of the standard's."""
        runtime = get_device(device)._runtime
        return {
            dtype.name: dtype
            for dtype in C_TYPES
            if dtype != float16
            and runtime.nearest_dtype(dtype) == dtype
            and (kind is None or isdtype(dtype, kind))
        }


def __array_namespace_info__() -> Info:
    return Info()


def synchronize(device: DeviceLike = None, /) -> None:
    """Run all pending work and wait for it: on one device, or by default on every one."""
    for runtime in RUNTIMES if device is None else [get_device(device)._runtime]:
        with LOCK:
            evaluate_all(runtime)
            runtime.wait()


def test(device: DeviceLike = None, /) -> bool:
    """Run the storage and tensor checks of `weftcl test`, and say whether they passed."""
    place = all_devices().index(get_device(device))
    command = ["-m", "weftcl", "test", f"--device={place}", "storage", "tensor"]
    return subprocess.run([sys.executable, *command], check=False).returncode == 0

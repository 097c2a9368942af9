"""DLPack. NumPy reads and writes the capsules; a CPU device shares the memory behind them."""

from typing import Any

import numpy as np

from weftcl.tensor._engine import host
from weftcl.tensor._functions.creation import asarray
from weftcl.tensor._runtime import transfer
from weftcl.tensor._runtime.device import DeviceLike, get_device, identify
from weftcl.tensor._tensor import Tensor, lent, wrap

_HOST = (1, 0)  # kDLCPU
_OPENCL = 4  # kDLOpenCL


def device_of(x: Tensor) -> tuple[int, int]:
    return _HOST if x._runtime.shares_host_memory else (_OPENCL, identify(x.device)[1])


def export(
    x: Tensor,
    /,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    if stream is not None:
        raise ValueError(f"a device has one queue, so stream must be None, not {stream!r}")
    if tuple(dl_device or device_of(x)) != _HOST:
        raise BufferError(
            f"a tensor on {x.device} can be exported only to the host: ask for the device 'cpu'"
        )
    shares = x._runtime.shares_host_memory and not copy
    if copy is False and not shares:
        raise BufferError(f"cannot avoid a copy: {x.device} has memory of its own")
    if shares:
        return lent(x).__dlpack__(max_version=max_version)
    # NumPy flags a capsule as a copy only if it makes that copy itself.
    return np.asarray(x).__dlpack__(max_version=max_version, copy=True)


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Tensor:
    """A tensor from another library's array. A CPU device shares its memory, unless `copy`."""
    if isinstance(x, Tensor):
        return asarray(x[...], device=device, copy=copy)
    runtime = get_device(device)._runtime
    is_on_host = tuple(x.__dlpack_device__()) == _HOST
    array = np.from_dlpack(x) if is_on_host else np.from_dlpack(x, device="cpu", copy=copy)
    runtime.checked_dtype(array.dtype)
    obstacle = host.obstacle_to_sharing(runtime, array)
    if obstacle and copy is False:
        raise BufferError(f"cannot avoid a copy: {obstacle}")
    is_shared = is_on_host and not obstacle and not copy
    return wrap(host.borrow(runtime, array) if is_shared else transfer.upload(runtime, array))

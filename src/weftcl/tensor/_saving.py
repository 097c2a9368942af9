"""Files and pickles."""

import os
import secrets
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from weftcl.tensor._dtypes import as_dtype
from weftcl.tensor._functions.creation import asarray
from weftcl.tensor._runtime.device import DeviceLike, find_again, get_device, identify
from weftcl.tensor._tensor import Tensor, as_tensor

_PICKLE_VERSION = 1


def save(path: str | os.PathLike[str], x: Tensor, /) -> None:
    """Write a .npy file at exactly this path. A failure leaves the old file as it was."""
    array, target = as_tensor(x).numpy(), Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot save to {os.fspath(path)}: it is not a regular file")
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            np.save(file, array, allow_pickle=False)
        if target.is_file():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def load(path: str | os.PathLike[str], /, *, device: DeviceLike = None) -> Tensor:
    """Read a .npy file. It never runs code from the file."""
    name = os.fspath(path)
    get_device(device)._runtime.refuse_replay("it reads a file")
    with open(name, "rb") as file:
        if file.read(len(np.lib.format.MAGIC_PREFIX)) != np.lib.format.MAGIC_PREFIX:
            raise ValueError(f"{name} is not a .npy file")
    try:
        # Mapping compares the header with the file's size before anything is allocated.
        array = np.load(name, mmap_mode="r", allow_pickle=False)
        as_dtype(array.dtype)
    except (ValueError, TypeError, EOFError, OverflowError, SyntaxError, TokenError) as error:
        raise ValueError(f"{name} is cut short, damaged or not a tensor: {error}") from None
    return asarray(array, device=device)


def pickled(x: Tensor) -> tuple[Any, ...]:
    call = _unpickle, (_PICKLE_VERSION, x.numpy(), *identify(x.device))
    return (*call, (None, {"_is_scalar": True})) if x._is_scalar else call


def _unpickle(version: int, *contents: Any) -> Tensor:
    if version != _PICKLE_VERSION:
        raise ValueError(
            f"this tensor was pickled in format {version}; this WeftCL reads {_PICKLE_VERSION}"
        )
    array, name, place = contents
    return asarray(array, device=find_again(name, place))


# Pickles name the function, so it must stay in the package even if this module moves.
_unpickle.__module__ = "weftcl.tensor"

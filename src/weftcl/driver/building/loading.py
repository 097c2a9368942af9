"""Load generated code into the program."""

import os
from _ctypes import dlclose, dlopen, dlsym
from collections.abc import Callable
from itertools import count
from typing import Any

from weftcl.driver.building import cache
from weftcl.driver.building.errors import BuildFailure
from weftcl.protocol.features import is_cuda
from weftcl.protocol.kernel import Code, Target
from weftcl.protocol.memory_files import open_memory_file

_MODE = os.RTLD_NOW | os.RTLD_LOCAL
_serials = count()

GPU_LOADERS: dict[Target, Callable[["Loaded"], object]] = {}
"""A GPU in use loads code as it is made, so that this is part of a build and not of a launch."""


class Loaded:
    """A variant of a kernel. Its `entry` can be called for as long as this object lives.

    For a GPU, `entry` is 0 and each device keeps what it has made of the code in `on_gpus`.
    `compile_ns` is what making the code took, in whichever process made it.
    """

    def __init__(self, code: Code, target: Target, path: str | None, compile_ns: int) -> None:
        self.code = code
        self.compile_ns = compile_ns
        self.entry = 0
        self._library = 0
        self._close = dlclose  # The module's names may go first when Python shuts down.
        self.on_gpus: dict[object, Any] = {}
        if target in GPU_LOADERS:
            GPU_LOADERS[target](self)
        elif not is_cuda(target):
            self._library = _open(code, path)
            self.entry = dlsym(self._library, code.symbol)

    def __del__(self) -> None:
        if self._library:
            self._close(self._library)


def _open(code: Code, path: str | None) -> int:
    """A file in the cache is best, since debuggers and profilers can find it."""
    if path is not None and cache.is_safe_to_open(path):
        try:
            return int(dlopen(path, _MODE))
        except OSError:  # Just evicted, or on a noexec mount.
            pass
    try:
        with open_memory_file("weftcl-kernel") as file:
            file.write(code.image)
            file.flush()
            return int(dlopen(_unique_path(file.fileno()), _MODE))
    except OSError as error:
        raise BuildFailure(f"error: cannot load the code of a kernel: {error}") from None


def _unique_path(descriptor: int) -> str:
    """The loader takes two libraries with one path to be the same, and descriptors are reused.
    So each path spells a serial number, in steps that lead nowhere."""
    steps = "".join("./" if bit == "1" else "/" for bit in f"{next(_serials):b}")
    return f"/proc/self/fd/{steps}{descriptor}"

"""Load PTX. NVIDIA's driver turns it into machine code, and keeps that in a cache of its own."""

import atexit
import os
import time
from _thread import get_ident
from struct import pack

from weftcl.driver import _native
from weftcl.driver.building import BuildFailure
from weftcl.driver.devices.cuda.library import Cuda
from weftcl.driver.errors import CLError
from weftcl.protocol.kernel import Code

_ERROR_LOG, _ERROR_LOG_BYTES = 5, 6
_LOG_BYTES = 8192
_MAX_DYNAMIC_SHARED_BYTES = 8

_loading: set[int] = set()
"""The threads that are inside NVIDIA's compiler, which must not be torn down under them."""
_last_thread: list[int] = []
"""Once the process is ending: the only thread that may still go in."""


class Module:
    def __init__(self, cuda: Cuda, code: Code) -> None:
        """Raises BuildFailure with the assembler's log, or CLError."""
        self._handle = 0
        self._cuda = cuda
        self._shared_bytes = 0
        self.offsets = b""
        """Where the kernel's parameters lie in a packed grid; `Ready` works that out once."""
        _loading.add(get_ident())
        try:
            if _last_thread and get_ident() not in _last_thread:
                raise BuildFailure("error: the process is ending")
            self._handle = self._assemble(code.image)
            symbol = code.symbol.encode()
            self.function = cuda.call(
                "cuModuleGetFunction", None, self._handle, _native.locate(symbol)
            )
        finally:
            _loading.discard(get_ident())

    def __del__(self) -> None:
        if self._handle:
            self._cuda.attempt("cuModuleUnload", self._handle)

    def allow_shared(self, size: int) -> None:
        """Padding and scratch memory can take a kernel past the 48 KiB that it gets unasked."""
        if size > self._shared_bytes:
            self._cuda.call("cuFuncSetAttribute", self.function, _MAX_DYNAMIC_SHARED_BYTES, size)
            self._shared_bytes = size

    def _assemble(self, ptx: bytes) -> int:
        log, _owner = _native.allocate(_LOG_BYTES + 16)
        values = log + _LOG_BYTES  # CUDA writes to these too.
        _native.write(log, bytes(_LOG_BYTES) + pack("=2Q", log, _LOG_BYTES - 1))
        options = pack("=2I", _ERROR_LOG, _ERROR_LOG_BYTES)
        arguments = _native.locate(ptx), 2, _native.locate(options), values
        try:
            return self._cuda.call("cuModuleLoadDataEx", None, *arguments)
        except CLError as error:
            if text := _native.read_string(log).decode(errors="replace"):
                raise BuildFailure(f"error: {error}\n{text}") from None
            raise


def _let_loads_end() -> None:
    _last_thread.append(get_ident())
    while _loading:
        time.sleep(0.005)


atexit.register(_let_loads_end)
os.register_at_fork(after_in_child=_loading.clear)

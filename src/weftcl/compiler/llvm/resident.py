"""Keep clang running from one module of IR to the next.

Starting clang takes as long as compiling a small kernel. But it accepts many inputs, and reads each
only when its turn comes, so it is given a row of pipes, and waits at the next one.
"""

import atexit
import fcntl
import os
import select
from collections.abc import Sequence
from contextlib import suppress

from weftcl.compiler.llvm import toolchain

_MODULES = 32
"""For one process. LLVM keeps the types and constants of all that it has read."""
_MAX_IDLE = 7
_MAX_KEPT_BYTES = 2**20
"""After a larger module, clang's memory is worth more than the time of a start."""
_CHUNK_BYTES = 2**18


class _Clang:
    def __init__(self, arguments: tuple[str, ...]) -> None:
        self.arguments = arguments
        pipes = [os.pipe() for _ in range(_MODULES)]
        self.inputs = [writing for _, writing in pipes]
        for each in self.inputs:
            _resize(each, 1)  # Linux counts the room in waiting pipes against the user.
        self._output, unused = os.pipe()
        self._errors, errors = os.pipe()
        os.close(unused)
        # Clang opens the output anew for each module, so the end of the file is that of a module.
        passed = [self._output, *(reading for reading, _ in pipes)]
        output, *inputs = (f"/proc/self/fd/{each}" for each in passed)
        try:
            for each in passed:
                os.set_inheritable(each, True)
            self._job = toolchain.Job([*arguments, "-o", output, *inputs], b"", (errors, 2))
        finally:
            os.set_inheritable(self._output, False)
            for each in (errors, *passed[1:]):
                os.close(each)

    @property
    def has_failed(self) -> bool:
        """Whether it has ended or written a message, which can only be an error."""
        watch = select.poll()
        watch.register(self._errors, select.POLLIN)
        return bool(watch.poll(0))

    def compile(self, text: bytes) -> bytes | None:
        """None if it has failed."""
        with open(f"/proc/self/fd/{self._output}", "wb"):  # Until clang writes, this keeps it open.
            with suppress(BrokenPipeError), open(self.inputs.pop(0), "wb") as pipe:
                _resize(pipe.fileno(), min(len(text), _CHUNK_BYTES))
                pipe.write(text)
            watch = select.poll()
            for each in (self._output, self._errors):
                watch.register(each, select.POLLIN)
            if self._errors in dict(watch.poll()):
                return None
        result = b"".join(iter(lambda: os.read(self._output, _CHUNK_BYTES), b""))
        return None if self.has_failed else result

    def stop(self) -> None:
        self._job.kill()
        self.forget()

    def forget(self) -> None:
        self._job.close()
        for each in (*self.inputs, self._output, self._errors):
            os.close(each)


def _resize(pipe: int, size: int) -> None:
    with suppress(OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, size)


_idle: list[_Clang] = []
"""The one that was used last comes last."""


def start(arguments: Sequence[str]) -> None:
    """Have clang get ready on another core, for a later call of `compile`."""
    _keep(_take(tuple(arguments)))


def compile(arguments: Sequence[str], text: bytes) -> bytes:
    """`arguments` name no input or output. `text` is ours, so a failure is our fault."""
    clang, result = _take(tuple(arguments)), None
    try:
        result = clang.compile(text)
    finally:
        # After the last input it would end, which looks like a failure.
        if result is not None and len(clang.inputs) > 1 and len(text) <= _MAX_KEPT_BYTES:
            _keep(clang)
        else:
            clang.stop()
    # A run of its own tells the whole error and the exit status, or succeeds if it was killed.
    return toolchain.pipe([*arguments, "-o", "-", "-"], text) if result is None else result


def _take(arguments: tuple[str, ...]) -> _Clang:
    for clang in list(_idle):
        if clang.arguments == arguments:
            with suppress(ValueError):  # Another thread was faster.
                _idle.remove(clang)
                return clang
    return _Clang(arguments)


def _keep(clang: _Clang) -> None:
    _idle.append(clang)
    if len(_idle) > _MAX_IDLE:
        _idle.pop(0).stop()


@atexit.register
def _stop_all() -> None:
    while _idle:
        _idle.pop().stop()


def _forget_all() -> None:
    while _idle:
        _idle.pop().forget()


os.register_at_fork(after_in_child=_forget_all)

"""Compiler processes: started when needed, kept for the next request, replaced when they fail.

This avoids `subprocess` and `signal`, whose import would take Ctrl-C from a C program.
"""

import os
import time
from _queue import SimpleQueue
from _socket import socketpair
from typing import Any

from weftcl.driver.building import settings
from weftcl.driver.building.errors import BuildFailure
from weftcl.driver.identity import PACKAGE, interpreter
from weftcl.protocol import channel

_SIGINT, _SIGKILL, _SIGCHLD = 2, 9, 17
_START = (
    "import gc, sys; gc.disable(); sys.path.append(sys.argv[1]);"
    "from weftcl.compiler.server import serve; serve()"
)
_PATIENCE_SECONDS = 1.0


class _NeverReceived(Exception):
    """The process had ended before the request was made."""


class _Compiler:
    """A process that answers one request at a time, on a socket that is its standard input."""

    def __init__(self) -> None:
        python = interpreter()
        try:
            self._socket, theirs = socketpair()
            try:
                theirs.setblocking(True)
                self._pid = os.posix_spawn(
                    python,
                    [python, "-I", "-S", "-c", _START, os.path.dirname(PACKAGE)],
                    {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"},
                    file_actions=[
                        (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0),
                        (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                    ],
                    setsigmask=[_SIGINT],  # Ctrl-C is the program's business.
                    setsigdef=[_SIGCHLD],
                )
            finally:
                theirs.close()
        except OSError as error:
            message = f"error: cannot start the compiler with {python}: {error.strerror}"
            raise BuildFailure(message) from None

    def ask(self, request: tuple[object, ...]) -> tuple[bool, Any]:
        """Any exception leaves the process stopped."""
        received = False
        try:
            seconds = settings.build_seconds()
            self._socket.settimeout(seconds or None)
            channel.send(self._socket, request)
            received = channel.receive(self._socket) == channel.RECEIVED
            succeeded, result = channel.receive(self._socket)
        except TimeoutError:
            self._stop()
            raise BuildFailure(
                f"error: the build passed its limit of {seconds} s; WEFTCL_BUILD_SECONDS sets it"
            ) from None
        except OSError:
            message = f"error: the compiler process ended unexpectedly{self._stop()}"
            raise (BuildFailure if received else _NeverReceived)(message) from None
        except BaseException:
            self._stop()
            raise
        return succeeded, result

    def abandon(self) -> None:
        """Hang up. The process then ends its tools and itself."""
        self._socket.close()

    def _stop(self) -> str:
        """End and reap the process. Say how it ended, if the program has not reaped it first."""
        self.abandon()
        deadline = time.monotonic() + _PATIENCE_SECONDS
        try:
            while not (outcome := os.waitpid(self._pid, os.WNOHANG))[0]:
                if time.monotonic() > deadline:
                    os.kill(self._pid, _SIGKILL)
                time.sleep(0.002)
        except (ChildProcessError, ProcessLookupError):
            return ""
        status = os.waitstatus_to_exitcode(outcome[1])
        return f" (signal {-status})" if status < 0 else f" (exit status {status})"


class Pool:
    """Up to `size` compilers. A forked child starts its own."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._idle: list[_Compiler] = []
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._permits: SimpleQueue[None] = SimpleQueue()
        for _ in range(self._size):
            self._permits.put(None)
        while self._idle:
            self._idle.pop().abandon()
        self._owner = os.getpid()

    def warm_up(self) -> None:
        if self._owner == os.getpid() and not self._idle and self._permits.qsize() == self._size:
            self._idle.append(_Compiler())

    def ask(self, *request: object) -> Any:
        """Return the compiler's result, or raise BuildFailure with its log."""
        if self._owner != os.getpid():
            self._start_afresh()
        permits = self._permits
        permits.get()
        try:
            succeeded, result = self._ask_any((_working_folder(), *request))
        finally:
            permits.put(None)
        if not succeeded:
            raise BuildFailure(result)
        return result

    def _ask_any(self, request: tuple[object, ...]) -> tuple[bool, Any]:
        while True:
            try:
                compiler, is_new = self._idle.pop(), False
            except IndexError:
                compiler, is_new = _Compiler(), True
            try:
                reply = compiler.ask(request)
            except _NeverReceived as ended:
                if is_new:
                    raise BuildFailure(*ended.args) from None
            else:
                self._idle.append(compiler)
                return reply


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return "/"


FOREGROUND = Pool(min(len(os.sched_getaffinity(0)), 8))
BACKGROUND = Pool(1)
"""For code that nobody is waiting for, so that it never holds up a build."""

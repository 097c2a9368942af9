"""A worker process as the runner sees it: every way it can fail becomes a Failure."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import IO, Any

from platforms import Platform


class Failure(Exception):
    """`kind` is one word for the table: wrong, error, crash or timeout."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


class Remote:
    """The worker is stopped between requests, so its idle threads cannot slow a rival."""

    def __init__(self, platform: Platform, timeout: float) -> None:
        self.timeout = timeout
        self.log: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115 - closed in close()
        self.link, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, str(Path(__file__).with_name("worker.py")), str(theirs.fileno())],
                env=platform.python_environment(),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self.log,
                stderr=self.log,
                preexec_fn=os.setpgrp,
            )

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def ask(self, request: object) -> Any:
        watchdog = threading.Timer(self.timeout, self._signal, [signal.SIGKILL])
        watchdog.start()
        self._signal(signal.SIGCONT)
        try:
            self.link.send(request)
            ok, value = self.link.recv()
        except (EOFError, OSError):
            watchdog.join(0.2)
            if not watchdog.is_alive():
                raise Failure("timeout", f"no answer in {self.timeout:g} s") from None
            status = self.process.wait()
            self.log.seek(0)
            last = self.log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise Failure("crash", f"exit status {status} {last}".strip()) from None
        finally:
            watchdog.cancel()
        self._signal(signal.SIGSTOP)
        if not ok:
            raise Failure("error", value)
        return value

    def close(self) -> None:
        self._signal(signal.SIGKILL)
        self.process.wait()
        self.link.close()
        self.log.close()

"""Runs checks in a child process, so that a platform that crashes fails one check alone."""

import multiprocessing
import signal
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Literal, NamedTuple

import pyopencl as cl

from weftcl.selftest.trial import Skip, Trial
from weftcl.tensor import get_device

TIME_LIMIT = 60
"""Seconds for one check, each of which takes about one."""

Check = Callable[[Trial], None]


class Result(NamedTuple):
    """A failure is a wrong answer; an error is no answer at all."""

    status: Literal["passed", "failed", "error", "skipped"]
    messages: tuple[str, ...] = ()


class Runner:
    def __init__(self, device: str, time_limit: float = TIME_LIMIT) -> None:
        self._device, self._time_limit = device, time_limit
        self._start()

    def _start(self) -> None:
        spawner = multiprocessing.get_context("spawn")
        self._link, theirs = spawner.Pipe()
        with theirs:
            self._child = spawner.Process(target=_serve, args=(theirs, self._device), daemon=True)
            self._child.start()

    def run(self, check: Check) -> Result:
        if self._link.closed:
            self._start()
        try:
            self._link.send(check)
            if self._link.poll(self._time_limit):
                result: Result = self._link.recv()
                return result
            message = f"no result in {self._time_limit:g} s"
        except (EOFError, ConnectionError):
            self._child.join()
            status = self._child.exitcode or 0
            ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            message = f"the process crashed: {ending}"
        self.close()
        return Result("error", (message,))

    def close(self) -> None:
        self._child.kill()
        self._child.join()
        self._link.close()


def _serve(link: Connection, which: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends us, without a traceback.
    warnings.simplefilter("ignore", cl.CompilerWarning)
    context = None
    while True:
        check = link.recv()
        trial = None
        try:
            with get_device(which) as device:
                context = context or cl.Context([device.cl_device])
                trial = Trial(context)
                check(trial)
            result = Result("failed" if trial.failures else "passed", tuple(trial.failures))
        except Skip as reason:
            result = Result("skipped", (str(reason),))
        except Exception as error:
            message = f"{type(error).__name__}: {' '.join(str(error).split())}"
            result = Result("error", (*(trial.failures if trial else ()), message))
        link.send(result)

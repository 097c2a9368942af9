"""Run a program as a child, so that something can be said of it when it has ended.

Whoever started us should not notice the process in between: the child gets our signals, and we end
as it did.
"""

import os
import resource
import signal
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
"""Python ignores these signals, and a program that it starts would inherit that."""

_PASSED_ON = {
    *(signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM),
    *(signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM),
}
_SI_KERNEL = 0x80


class Watcher(Protocol):
    """The driver in each of the program's processes leaves its notes in `folder`."""

    def variables(self, folder: Path) -> Mapping[str, str]:
        """What to add to the program's environment."""

    def report(self, folder: Path) -> int:
        """Gives the exit status, should the program's own be 0."""


def run_watched(
    program: list[str], variables: Mapping[str, str], watchers: Sequence[Watcher], root: Path
) -> int:
    """The folder is made in `root`. Raises CannotStart."""
    with tempfile.TemporaryDirectory(dir=root, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        for watcher in watchers:
            variables = {**variables, **watcher.variables(folder)}
        status = _run(program, variables)
        verdict = max([watcher.report(folder) for watcher in watchers])
    if status < 0:
        _end_by(-status)
    return status or verdict


class CannotStart(OSError):
    pass


def _run(program: list[str], variables: Mapping[str, str]) -> int:
    """The exit status, or minus the signal that ended the program."""
    awaited = _PASSED_ON | {signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # An ignored SIGCHLD is never delivered.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        child = os.posix_spawnp(
            program[0], program, variables, setsigmask=mask, setsigdef=IGNORED_BY_PYTHON
        )
    except OSError as error:
        raise CannotStart(*error.args) from None
    while True:  # The signals stay blocked afterwards, so that a second Ctrl-C spares the report.
        received = signal.sigwaitinfo(awaited)
        if received.si_signo == signal.SIGCHLD:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
        elif received.si_code != _SI_KERNEL or received.si_signo == signal.SIGHUP:
            os.kill(child, received.si_signo)  # The terminal signals the child itself.


def _end_by(number: int) -> None:
    sys.stdout.flush()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Our core file would replace the program's.
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    signal.raise_signal(number)

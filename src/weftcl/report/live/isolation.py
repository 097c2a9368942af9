"""Run a job in a process of its own, so that a driver that crashes or hangs costs only that job.

A job reports as it goes, so what it found before a crash is kept.
"""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Hashable, Mapping
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NamedTuple

import weftcl
from weftcl.report.controls import printable
from weftcl.report.model import DEFAULT_TIMEOUT

Post = Callable[[Hashable, Any], None]
"""Sends a finding to the parent, which keeps the latest under each key."""

STEP = "step"
"""The key for what the job is about to do, as in "asked for CL_DEVICE_NAME"."""

_DONE = "done"
_MOST_OUTPUT = 16 * 1024
# -I keeps the working folder's modules out; so the package's own folder is named.
_BOOT = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"


class Outcome(NamedTuple):
    posts: dict[Any, Any]
    failure: str | None
    """How the process ended, if it did not finish: "crashed (SIGSEGV) while ..."."""
    output: list[str]
    """What the drivers printed."""


def run_isolated(
    job: Callable[[Post], None], timeout: float, environment: Mapping[str, str] | None = None
) -> Outcome:
    """`job` must be picklable. It is killed once it has posted nothing for `timeout` seconds."""
    ours, theirs = Pipe()
    root = str(Path(weftcl.__file__).parent.parent)
    with ours, tempfile.TemporaryFile() as output:
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-I", "-c", _BOOT, root, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
                env=environment,
            )
        try:
            ours.send(job)
            posts, failure = _collect(ours, process, timeout)
        finally:
            process.kill()
            _status(process, 1)  # One that is stuck inside the kernel cannot even be killed.
        output.seek(max(0, output.seek(0, os.SEEK_END) - _MOST_OUTPUT))
        printed = printable(output.read(_MOST_OUTPUT).decode(errors="replace"))
    return Outcome(posts, failure, [line for line in printed.splitlines() if line.strip()])


def _collect(
    connection: Connection, process: subprocess.Popen[bytes], timeout: float
) -> tuple[dict[Any, Any], str | None]:
    posts: dict[Any, Any] = {}
    patience = max(timeout, DEFAULT_TIMEOUT)  # The first post only shows that Python has started.
    try:
        while _DONE not in posts and connection.poll(patience):
            key, value = connection.recv()
            posts[key], patience = value, timeout
        status = process.poll()
    except (EOFError, OSError):
        status = _status(process, timeout)
    if _DONE in posts:
        return posts, None
    if status is None:
        ending = f"hung for {timeout:g} s"
    elif status < 0:
        ending = f"crashed ({signal.strsignal(-status)})"
    else:
        ending = f"ended its process (exit status {status})"
    return posts, f"{ending} while {posts.get(STEP, 'starting')}"


def _status(process: subprocess.Popen[bytes], timeout: float) -> int | None:
    try:
        return process.wait(timeout)
    except subprocess.TimeoutExpired:
        return None


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler never runs in a hung driver.
    descriptor = int(sys.argv[2])
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    job = connection.recv()
    job(lambda key, value: connection.send((key, value)))
    sys.stdout.flush()
    connection.send((_DONE, True))
    os._exit(0)  # Drivers that work well may still crash or hang as they unload.

"""Run a job in a process of its own, so that a driver that crashes or hangs costs only that job.

A job reports as it goes, so what it found before a crash is kept.
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import weftcl
from weftcl.report.controls import printable
from weftcl.report.live.worker import DONE, STEP, Post
from weftcl.report.model import DEFAULT_TIMEOUT

_MOST_OUTPUT = 16 * 1024
# -I keeps the working folder's modules out; so the package's own folder is named.
_BOOT = """
import sys
sys.path.append(sys.argv[1])
from weftcl.report.live.worker import serve
serve(int(sys.argv[2]))
"""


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
    ours, theirs = socket.socketpair()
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
            ours.sendall(pickle.dumps(job))
            posts, failure = _collect(ours, process, timeout)
        finally:
            process.kill()
            _status(process, 1)  # One that is stuck inside the kernel cannot even be killed.
        output.seek(max(0, output.seek(0, os.SEEK_END) - _MOST_OUTPUT))
        printed = printable(output.read(_MOST_OUTPUT).decode(errors="replace"))
    return Outcome(posts, failure, [line for line in printed.splitlines() if line.strip()])


def _collect(
    connection: socket.socket, process: subprocess.Popen[bytes], timeout: float
) -> tuple[dict[Any, Any], str | None]:
    posts: dict[Any, Any] = {}
    connection.settimeout(max(timeout, DEFAULT_TIMEOUT))  # Python's start is not the driver's.
    status = None
    try:
        with connection.makefile("rb") as stream:
            while DONE not in posts:
                key, value = pickle.load(stream)
                posts[key] = value
                connection.settimeout(timeout)
    except TimeoutError:
        status = process.poll()
    except (EOFError, OSError, pickle.UnpicklingError):
        status = _status(process, timeout)
    if DONE in posts:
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

"""Running a command or a function in a process of its own, which may crash or hang."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT = 120.0
"""Seconds. Only a hang should reach it, even on a busy machine."""

_CALL = """
import importlib, pathlib, pickle, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
root, module, name, folder = sys.argv[1:]
sys.path.insert(0, root)
args = pickle.loads(pathlib.Path(folder, "args").read_bytes())
value = getattr(importlib.import_module(module), name)(*args)
pathlib.Path(folder, "value").write_bytes(pickle.dumps(value))
"""


@dataclass(frozen=True)
class Outcome:
    status: int | None
    """The exit status; minus the signal's number after a crash; None after a hang."""
    stdout: str
    stderr: str
    value: Any = None
    """What the function returned, if it did."""

    @property
    def signal(self):
        return signal.Signals(-self.status) if self.status and self.status < 0 else None

    def check(self):
        """Fail with the child's output unless it exited with status 0."""
        if self.status == 0:
            return self
        if self.status is None:
            ending = "hang: no exit within the time limit"
        elif self.signal:
            ending = f"crash: {self.signal.name}"
        else:
            ending = f"exit status {self.status}"
        raise AssertionError(f"{ending}\n{self.stdout[-2000:]}\n{self.stderr[-4000:]}")


def run_process(command, *, timeout=TIME_LIMIT, env=None, cwd=None):
    """Run a command, then kill whatever it left running.

    `env` holds changes to our environment; a value of None removes the variable.
    """
    environment = {k: str(v) for k, v in (os.environ | (env or {})).items() if v is not None}
    # Files, not pipes: a grandchild that keeps a pipe open would look like a hang.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        child = subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            status = child.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        return Outcome(status, _text(stdout), _text(stderr))


def run_in_child(function, *args, timeout=TIME_LIMIT, env=None, cwd=None):
    """Call a top-level function of a file under tests/ in a new Python. Values are pickled."""
    path = Path(sys.modules[function.__module__].__file__).resolve()
    module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "args").write_bytes(pickle.dumps(args))
        command = [sys.executable, "-c", _CALL, ROOT, module, function.__name__, folder]
        outcome = run_process(command, timeout=timeout, env=env, cwd=cwd)
        value = Path(folder, "value")
        if value.exists():
            return replace(outcome, value=pickle.loads(value.read_bytes()))
        return outcome


def call_in_child(function, *args, **how):
    """The value of `run_in_child`. An exception, crash or hang, even at exit, fails the test."""
    return run_in_child(function, *args, **how).check().value


def _text(file):
    file.seek(0)
    return file.read().decode(errors="replace")

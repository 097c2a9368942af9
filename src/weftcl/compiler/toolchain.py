"""The one place that runs clang and lld, both of which are inside the `zig` binary."""

import functools
import importlib.util
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from weftcl.compiler.errors import BuildError


@functools.cache
def zig() -> str:
    if chosen := os.environ.get("WEFTCL_ZIG"):
        return chosen
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        raise BuildError("error: the ziglang package, which holds the compiler, is not installed")
    return str(Path(package.origin).with_name("zig"))


def run(arguments: Sequence[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run a tool. The caller judges its exit status."""
    return subprocess.run([zig(), *arguments], input=stdin, capture_output=True, check=False)


def pipe(arguments: Sequence[str], stdin: bytes = b"") -> bytes:
    """Run a tool on input of our own making, so that a failure is our fault."""
    done = run(arguments, stdin)
    if done.returncode != 0:
        message = done.stderr.decode(errors="replace")[:4000]
        raise BuildError(f"internal compiler error: {arguments[0]} failed:\n{message}")
    return done.stdout

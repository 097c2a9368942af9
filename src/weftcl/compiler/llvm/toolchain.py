"""The one place that runs clang and lld, both of which are inside the `zig` binary.

Tools read and write files in memory: they need no folder to write in, and they run beside the
caller with no thread to feed their pipes.
"""

import functools
import os
import sys
from _signal import SIGKILL  # type: ignore[import-not-found]
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

from weftcl.compiler.errors import BuildError
from weftcl.protocol.memory_files import open_memory_file
from weftcl.protocol.tuples import NamedTuple

LINK = ("ld.lld", "-shared", "-Bsymbolic", "--threads=1", "/proc/self/fd/0")
"""The start of the arguments that link what is on standard input."""


class Outcome(NamedTuple):
    returncode: int
    stdout: bytes
    stderr: bytes


@functools.cache
def zig() -> str:
    if chosen := os.environ.get("WEFTCL_ZIG"):
        return chosen
    for folder in _package_folders():
        if os.path.isfile(path := os.path.join(folder, "ziglang", "zig")):
            return os.path.abspath(path)
    raise BuildError("error: the ziglang package, which holds the compiler, is not installed")


def _package_folders() -> Iterator[str]:
    yield from sys.path
    if sys.flags.no_site:  # The compiler process starts without, to save time.
        prefix = os.path.dirname(os.path.dirname(sys.executable))
        yield "{}/lib/python{}.{}/site-packages".format(prefix, *sys.version_info)
        import site

        site.main()
        yield from sys.path


def for_llvm(*options: str) -> list[str]:
    """LLVM's own options, as arguments of clang."""
    return [word for option in options for word in ("-mllvm", option)]


def open_memory(content: bytes = b"", inheritable: bool = False) -> BinaryIO:
    file = open_memory_file("weftcl", inheritable)
    file.write(content)
    file.seek(0)
    return file


@contextmanager
def memory_file(content: bytes = b"") -> Iterator[str]:
    """A path that this process and its tools can open, for as long as the block lasts."""
    with open_memory(content, inheritable=True) as file:
        yield path_of(file)


def path_of(file: BinaryIO) -> str:
    return f"/proc/self/fd/{file.fileno()}"


class Job:
    """A tool that has been started. Call `wait`, `output` or `kill` once."""

    def __init__(
        self, arguments: Sequence[str], stdin: bytes = b"", *pipe_ends: tuple[int, int]
    ) -> None:
        """Each of `pipe_ends` is a descriptor of ours, and the one that it is to be in the tool."""
        self._tool = arguments[0]
        self._streams = [open_memory(stdin), open_memory(), open_memory()]
        files = [(file.fileno(), n) for n, file in enumerate(self._streams)]
        actions = [(os.POSIX_SPAWN_DUP2, *pair) for pair in (*files, *pipe_ends)]
        try:
            self._pid = os.posix_spawn(zig(), [zig(), *arguments], os.environ, file_actions=actions)
        except OSError as error:
            raise BuildError(f"error: cannot run {zig()}: {error.strerror}") from None

    def set_input(self, content: bytes) -> None:
        """For a tool that has yet to read it."""
        self._streams[0].write(content)
        self._streams[0].seek(0)

    @property
    def is_running(self) -> bool:
        return not os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)

    def wait(self) -> Outcome:
        _, status = os.waitpid(self._pid, 0)
        stdin, stdout, stderr = self._streams
        with stdin, stdout, stderr:
            stdout.seek(0)
            stderr.seek(0)
            return Outcome(os.waitstatus_to_exitcode(status), stdout.read(), stderr.read())

    def kill(self) -> None:
        os.kill(self._pid, SIGKILL)
        self.wait()

    def close(self) -> None:
        """For a forked child, which cannot wait for its parent's tool."""
        for file in self._streams:
            file.close()

    def output(self) -> bytes:
        """For input of our own making, on which a failure is our fault."""
        done = self.wait()
        if done.returncode != 0:
            message = done.stderr.decode(errors="replace")[:4000]
            how = f"was ended by signal {-done.returncode}" if done.returncode < 0 else "failed"
            raise BuildError(f"internal compiler error: {self._tool} {how}:\n{message}")
        return done.stdout


def run(arguments: Sequence[str], stdin: bytes = b"") -> Outcome:
    """Run a tool. The caller judges its exit status."""
    return Job(arguments, stdin).wait()


def pipe(arguments: Sequence[str], stdin: bytes = b"") -> bytes:
    """Run a tool on input of our own making, so that a failure is our fault."""
    return Job(arguments, stdin).output()


def feed(arguments: Sequence[str], produce: Callable[[], bytes]) -> bytes:
    """As `pipe`, but the tool starts while its input is made: that takes as long as a small job."""
    reading, writing = os.pipe()
    with open(writing, "wb", buffering=0) as stdin:
        try:
            job = Job(arguments, b"", (reading, 0))
        finally:
            os.close(reading)
        try:
            rest = memoryview(produce())
        except BaseException:
            job.kill()
            raise
        with suppress(BrokenPipeError):
            while rest:
                rest = rest[stdin.write(rest) :]
    return job.output()

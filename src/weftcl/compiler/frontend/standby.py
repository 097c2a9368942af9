"""Start clang ahead of a program's next build. Its start is a third of a small translation.

Options differ from build to build, so it waits for them at a response file, which is a pipe.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm import toolchain


class Standby:
    def __init__(self) -> None:
        self.listing = toolchain.open_memory(inheritable=True)
        """For clang to list included files in. It can open no file in memory that is made later."""
        reading, self._arguments = os.pipe()
        try:
            os.set_inheritable(reading, True)
            self.job = toolchain.Job(["-cc1", f"@/proc/self/fd/{reading}"])
        finally:
            os.close(reading)

    def start(self, arguments: Sequence[str], stdin: bytes) -> toolchain.Job:
        """As `Job` would, in the present folder."""
        self.job.set_input(stdin)
        words = map(os.fsencode, [*arguments[1:], f"-working-directory={os.getcwd()}"])
        with suppress(BrokenPipeError), open(self._arguments, "wb") as pipe:
            pipe.write(b" ".join(b'"%s"' % re.sub(rb'["\\]', rb"\\\g<0>", word) for word in words))
        return self.job

    def forget(self) -> None:
        self.job.close()
        self.listing.close()
        os.close(self._arguments)


_waiting: list[Standby] = []


def get_ready() -> None:
    """For a process that ends with all of its children, and has no other thread."""
    if not _waiting:
        with suppress(OSError, BuildError):
            _waiting.append(Standby())


def take() -> Standby | None:
    if _waiting and not _waiting[0].job.is_running:
        _waiting[0].job.wait()
        _forget()
    return _waiting.pop() if _waiting else None


def _forget() -> None:
    while _waiting:
        _waiting.pop().forget()


os.register_at_fork(after_in_child=_forget)

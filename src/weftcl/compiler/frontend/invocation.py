"""One run of clang on a program. Some programs need a second, with more help."""

import os

from weftcl.compiler.builtins import HEADER
from weftcl.compiler.frontend.standby import Standby
from weftcl.compiler.llvm import toolchain
from weftcl.protocol.tuples import NamedTuple


class Invocation(NamedTuple):
    arguments: tuple[str, ...]
    prelude: bytes
    """What comes between the built-in header and the source."""
    source: bytes

    def start(self, standby: Standby | None = None) -> toolchain.Job:
        arguments = ["-cc1", "-include", HEADER, *self.arguments, "-emit-llvm", "-o", "-", "-"]
        return (standby.start if standby else toolchain.Job)(arguments, self.prelude + self.source)

    def start_for_bitcode(self) -> toolchain.Job:
        """Beside a run for the text, which lists the headers and gives the warnings."""
        silent = "-w", "-header-include-file", os.devnull
        arguments = ["-cc1", "-include", HEADER, *self.arguments, *silent, "-emit-llvm-bc"]
        return toolchain.Job([*arguments, "-o", "-", "-"], self.prelude + self.source)

    def run(self) -> toolchain.Outcome:
        return self.start().wait()

    def preprocess(self) -> toolchain.Outcome:
        arguments = ["-cc1", "-imacros", HEADER, *self.arguments, "-E", "-"]
        return toolchain.run(arguments, self.prelude + self.source)

    def with_arguments(self, *more: str) -> "Invocation":
        return self._replace(arguments=(*self.arguments, *more))

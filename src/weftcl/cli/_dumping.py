"""`weftcl run --dump`: have the service save the programs that an application builds."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from weftcl.cli import CommandError


class Dumper:
    def __init__(self, destination: Path) -> None:
        self._destination = destination
        try:  # A bad path should fail now, not after the run.
            destination.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=destination).close()
        except OSError as error:
            raise CommandError(f"cannot write to {destination}: {error.strerror}") from None

    def variables(self, folder: Path) -> Mapping[str, str]:
        return {"WEFTCL_DUMP": str(self._destination.absolute())}

    def report(self, folder: Path) -> int:
        count = sum(path.suffix in (".cl", ".spv") for path in self._destination.iterdir())
        advice = (
            "each has a script that gives it to `weftcl build`"
            if count
            else "the program built none from source on WeftCL, or took binaries from its own cache"
        )
        programs = f"{count} program{'s' * (count != 1)}"
        print(f"weftcl: {self._destination} holds {programs}; {advice}", file=sys.stderr)
        return 0

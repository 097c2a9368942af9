"""`weftcl run --check`: gather the findings of all of a program's processes."""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from weftcl.cli import CommandError
from weftcl.protocol.findings import (
    FORMAT_VERSION,
    IGNORE_VARIABLE,
    LOG_VARIABLE,
    Finding,
    parse_ignored,
    summary,
)

_LOG = "findings"


class Checker:
    def __init__(
        self, mode: str, ignored: Sequence[str], destination: Path | None, advice: str
    ) -> None:
        """`mode` is a value of WEFTCL_CHECK. `advice` is for a program that runs no kernel here."""
        self._mode, self._destination, self._advice = mode, destination, advice
        self._ignored = ",".join([os.environ.get(IGNORE_VARIABLE, ""), *ignored])
        try:
            parse_ignored(self._ignored)
        except ValueError as error:
            raise CommandError(str(error)) from None
        self._save("")  # A bad path should fail now, not after the run.

    def variables(self, folder: Path) -> Mapping[str, str]:
        (folder / _LOG).touch()
        return {
            "WEFTCL_CHECK": self._mode,
            IGNORE_VARIABLE: self._ignored,
            LOG_VARIABLE: str(folder / _LOG),
        }

    def report(self, folder: Path) -> int:
        kernels: set[str] = set()
        lost: set[str] = set()
        by_key: dict[str, Finding] = {}
        has_failed_call = False
        for entry in _entries(folder / _LOG):
            if "kernel" in entry:
                kernels.add(entry["kernel"])
            elif "lost" in entry:
                lost.add(entry["lost"])
            elif "call" in entry:
                has_failed_call = True
            elif entry["key"] in by_key:
                by_key[entry["key"]]["count"] += entry["count"]
            elif "finding" in entry:
                by_key[entry["key"]] = entry["finding"]
        findings = list(by_key.values())
        if findings:
            verdict = summary(findings)
        elif lost:
            names = ", ".join(sorted(lost))
            verdict = f"faults in {names} could not be described; see the internal error above"
        elif kernels:
            verdict = f"no findings in {len(kernels)} kernel{'s' * (len(kernels) != 1)}"
        else:
            advice = "see the failed calls above" if has_failed_call else self._advice
            verdict = f"nothing was checked, as no kernel ran on WeftCL; {advice}"
        print(f"weftcl: {verdict}", file=sys.stderr)
        document = {"format_version": FORMAT_VERSION, "kernels": sorted(kernels)}
        self._save(json.dumps(document | {"findings": findings}, indent=2) + "\n")
        return 1 if findings or lost else 0

    def _save(self, text: str) -> None:
        try:
            if self._destination:
                self._destination.write_text(text)
        except OSError as error:
            raise CommandError(f"cannot write {self._destination}: {error.strerror}") from None


def _entries(log: Path) -> Iterator[dict[str, Any]]:
    try:
        with log.open("rb") as lines:
            for line in lines:
                try:
                    yield json.loads(line)
                except ValueError:  # Its process was killed while it wrote.
                    continue
    except OSError as error:
        raise CommandError(f"the findings are lost: {log}: {error.strerror}") from None

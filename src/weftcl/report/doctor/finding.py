"""What a check finds."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from weftcl.report.controls import one_line
from weftcl.report.model import Device, Platform, Section
from weftcl.report.printing.text import human_rows
from weftcl.report.properties.table import DEVICE_ROWS, LOADER_ROWS, PLATFORM_ROWS

Severity = Literal["error", "warning", "note"]

EXAMINE = "weftcl doctor"
"""The next command for what only the machine itself can tell."""

_ORDER = ("error", "warning", "note")
_MOST_LINES = 12
_LONGEST_LINE = 300


@dataclass(frozen=True)
class Finding:
    id: str
    severity: Severity
    verdict: str
    evidence: tuple[str, ...]
    """The lines that prove it."""
    command: str
    """What to run next."""


def finding(
    id: str, severity: Severity, verdict: str, evidence: Iterable[str], command: str
) -> Finding:
    """Others' text becomes safe to print here. Quote it for a command with `shlex.quote`."""
    lines = (one_line(line) for line in islice(evidence, _MOST_LINES))
    shortened = (line[:_LONGEST_LINE] + "..." * (len(line) > _LONGEST_LINE) for line in lines)
    return Finding(id, severity, one_line(verdict), tuple(shortened), one_line(command))


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda found: _ORDER.index(found.severity))


def quote(section: Section, *names: str) -> list[str]:
    """The lines in which the human form states these properties."""
    rows = (
        row
        for row in (*PLATFORM_ROWS, *DEVICE_ROWS, *LOADER_ROWS)
        if any(prop.name in names for prop in row.properties)
    )
    return [one_line(line) for line in human_rows(rows, section)]


def title(section: Platform | Device) -> str:
    kind = "platform" if isinstance(section, Platform) else "device"
    if section.name:
        return f'the {kind} "{section.name}"'
    vendor = section.text("CL_PLATFORM_VENDOR")
    return f'the {kind} of "{vendor}"' if vendor else f"a {kind} without a name"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]

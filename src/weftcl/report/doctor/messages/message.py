"""A row of the tables of messages."""

from typing import NamedTuple

from weftcl.report.doctor.finding import EXAMINE, Severity


class Message(NamedTuple):
    id: str
    pattern: str
    verdict: str
    """Names in braces are groups of the pattern, as the first line that matches has them."""
    command: str = EXAMINE
    severity: Severity = "error"
    beside_devices: Severity | None = None
    """The severity if the paste lists a device all the same."""

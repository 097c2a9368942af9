"""Explain the messages around a report, and show the error lines that nothing explains."""

import re
from collections.abc import Iterable, Iterator

from weftcl.report.controls import one_line
from weftcl.report.doctor.finding import EXAMINE, Finding, finding
from weftcl.report.doctor.hardware import ROCMINFO_GPU
from weftcl.report.doctor.messages import applications, calls, drivers
from weftcl.report.doctor.messages.message import Message
from weftcl.report.doctor.paste import Paste

_MESSAGES = (*drivers.MESSAGES, *applications.MESSAGES, *calls.MESSAGES)
"""A line counts for the first row that it matches."""

# These are the shapes of a program's complaint, which a person's "I get an error" does not have.
_ERROR = (
    r"\b(?:ERROR|FATAL|FAILED|FAILURE)\b"
    r"|(?i:\b(?:error|fatal|failure|failed)\b ?(?:[:(#\[=!]|-?\d))"
    r"|\w(?:Error|Exception): |\b[A-Z]+_ERROR_[A-Z_]+|(?i:\berror code\b)|\(\):? (?i:error|failed)"
    r"|(?:^|[:\]] )(?i:failed to|unable to|could not|couldn.t|cannot|can.t open|error \w+ing)\b"
    r"|\w\w failed (?:with|to|at|in|for)\b|^\w*[a-z][A-Z_]\w* failed\b"
    r"|: (?:Permission denied|No such file|Operation not|Invalid argument|command not found)"
    r"|^what\(\): |\) = -1 E(?!NOENT|AGAIN|INTR)[A-Z]+\b"
    r"|^(?:\[[^\]]*\] ?)*[\w./()-]+: .*\b(?i:mismatch|incompatible|not compatible|unsupported)\b"
)
_HARMLESS = (
    r"could not find (?:default )?opencl runtime library|\b(?:errors?|failed):? 0\b(?!x)"
    r"|could not load cached binary|no such file.*(?:cache|\.bin\b)"
    r"|error correction|^(?:raise|except) |^\|.*\|$|^(?i:edit|note|update|ps): "
)
_EXPLAINED_BY = {
    "cannot-compile": r"error",
    "test-whitespace": r"assert|tester\.errors",
    "wrong-result": r"assert|tester\.errors",
}
"""The further error lines that come with a finding."""


def check_messages(paste: Paste, known: list[Finding]) -> Iterator[Finding]:
    """`known` has the findings of the other checks. What they say is not said again."""
    # The evidence for a missing platform has lines that merely bear on it.
    taken = {line for found in known if found.id != "no-platform" for line in found.evidence}
    said = {found.id for found in known}
    if paste.grep(ROCMINFO_GPU):  # rocminfo misses an amdgpu that is built into the kernel.
        taken.update(paste.grep("^ROCk module is NOT"))
    found = [each for each in _explain(paste, _MESSAGES, taken) if each.id not in said]
    outcomes = list(_explain(paste, applications.OUTCOMES, taken))
    if all(each.severity != "error" for each in (*known, *found)):
        found += outcomes
    yield from found
    harmless = "|".join([_HARMLESS, *_side_effects([*known, *found])])
    shown = {line[:200] for line in taken}
    errors = [
        line
        for line in paste.grep(_ERROR)
        if one_line(line)[:200] not in shown and not re.search(harmless, line[:1000], re.IGNORECASE)
    ]
    if errors:
        verdict = f'The paste has an error that the doctor cannot explain: "{errors[0][:200]}".'
        yield finding("unexplained", "warning", verdict, errors, EXAMINE)


def _explain(paste: Paste, messages: Iterable[Message], taken: set[str]) -> Iterator[Finding]:
    """Adds the lines that it explains to `taken`."""
    has_devices = any(run.report.devices for run in paste.runs)
    for message in messages:
        if matches := [m for m in paste.matches(message.pattern) if m.string not in taken]:
            lines = [match.string for match in matches]
            taken.update(lines)
            severity = (has_devices and message.beside_devices) or message.severity
            verdict = message.verdict.format_map(matches[0].groupdict(""))
            yield finding(message.id, severity, verdict, lines, message.command)


def _side_effects(findings: list[Finding]) -> set[str]:
    return {_EXPLAINED_BY[found.id] for found in findings if found.id in _EXPLAINED_BY}

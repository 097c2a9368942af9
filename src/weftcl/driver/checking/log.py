"""Print each finding once, count its repeats, and tell `weftcl run` of both."""

import json
import os
from fnmatch import fnmatchcase
from functools import cache

from weftcl.driver.settings import say
from weftcl.protocol import findings
from weftcl.protocol.findings import Finding

_PATH = os.environ.get(findings.LOG_VARIABLE)
_seen: dict[str, Finding] = {}
os.register_at_fork(after_in_child=_seen.clear)


@cache
def note_kernel(name: str, omission: str) -> None:
    if omission:
        say(f"in kernel {name}, {omission}")
    _append({"kernel": name})


def is_ignored(kind: str, kernel: str) -> bool:
    return any(kind == each and fnmatchcase(kernel, kernels) for each, kernels in _ignored())


def add(finding: Finding) -> None:
    if is_ignored(finding["kind"], finding["kernel"]):
        return
    key, count = findings.key_of(finding), finding["count"]
    first = _seen.setdefault(key, finding)
    if first is finding:
        say(finding["message"])
        _append({"key": key, "count": count, "finding": finding})
    else:
        first["count"] += count
        _append({"key": key, "count": count})


def sum_up() -> None:
    """`weftcl run` does this for all of a program's processes together."""
    if _seen and not _PATH:
        say(findings.summary(list(_seen.values())))


@cache
def _ignored() -> list[tuple[str, str]]:
    try:
        return findings.parse_ignored(os.environ.get(findings.IGNORE_VARIABLE, ""))
    except ValueError as error:
        say(f"{findings.IGNORE_VARIABLE} has no effect: {error}")
        return []


def _append(entry: object) -> None:
    """In one write, since processes share the file. Programs close descriptors, so none is kept."""
    if not _PATH:
        return
    try:
        with open(_PATH, "ab", buffering=0) as file:
            file.write(f"\n{json.dumps(entry)}".encode())
    except OSError as error:
        _complain(error.strerror)


@cache
def _complain(reason: str) -> None:
    say(f"findings cannot be passed on to `weftcl run`: {reason}")

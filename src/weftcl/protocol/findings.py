"""The findings of the checking mode, as docs/checking.md describes their JSON.

The service of each process appends lines of JSON to the file that `LOG_VARIABLE` names:
`{"kernel"}` for a kernel that is checked, `{"call"}` for an API call that has failed, and
`{"key", "count"}` for a fault, with `"finding"` too the first time.
"""

from collections.abc import Sequence
from typing import TypedDict

FORMAT_VERSION = 1
LOG_VARIABLE = "_WEFTCL_CHECK_LOG"
IGNORE_VARIABLE = "WEFTCL_CHECK_IGNORE"
KINDS = (
    *("out-of-bounds", "null-access", "misaligned-access", "read-only-write"),
    *("write-only-read", "mapped-access"),
    *("division-by-zero", "barrier-divergence", "uninitialized-read", "data-race"),
)


class Access(TypedDict):
    file: str
    line: int
    column: int
    text: str
    work_item: list[int]
    action: str | None
    bytes: int | None


class Memory(TypedDict):
    space: str | None
    name: str | None
    argument: int | None
    offset: int | None
    bytes: int | None
    index: int | None
    length: int | None


class Finding(Access):
    kind: str
    kernel: str
    memory: Memory | None
    other: Access | None
    count: int
    message: str


def parse_ignored(text: str) -> list[tuple[str, str]]:
    """Kinds and patterns of kernels' names, from `KIND[:KERNEL],...`. Raises ValueError."""
    rules = [rule.strip().partition(":") for rule in text.split(",") if rule.strip()]
    for kind, _, _ in rules:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is no kind of finding; there are: {', '.join(KINDS)}")
    return [(kind, kernels or "*") for kind, _, kernels in rules]


def key_of(finding: Finding) -> str:
    """Equal for repeats. A race is the same one whichever of its accesses came first."""
    accesses = [finding, finding["other"]] if finding["other"] else [finding]
    places = sorted(f"{place_of(each)} {each['text']}" for each in accesses)
    name = finding["memory"] and finding["memory"]["name"]
    action = None if finding["other"] else finding["action"]
    return repr((finding["kind"], finding["kernel"], name, action, places))


def place_of(access: Access) -> str:
    column = f":{access['column']}" if access["column"] else ""
    return f"{access['file']}:{access['line']}{column}" if access["line"] else "?"


def summary(findings: Sequence[Finding]) -> str:
    lines = [f"{len(findings)} finding{'s' * (len(findings) != 1)}"]
    for finding in findings:
        times = "once" if finding["count"] == 1 else f"{finding['count']:,} times"
        lines.append(f"  {place_of(finding)}: {finding['kind']} in {finding['kernel']}, {times}")
    return "\n".join(lines)

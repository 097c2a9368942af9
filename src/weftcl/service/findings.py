"""Word each finding of the checking mode once, count its repeats, and tell `weftcl run` of both."""

import json
from collections.abc import Iterator
from fnmatch import fnmatchcase

from weftcl.protocol import findings
from weftcl.protocol.check_messages import Bounds, Briefing, Fault, Scene, ShadowNeed, Watch
from weftcl.protocol.checks import RECORD, Record, read_sites
from weftcl.protocol.encoding import decode, encode
from weftcl.protocol.findings import Finding
from weftcl.service.wording import describe

_MOST_FAILED_CALLS = 50


class _Log:
    """That of one process of the program."""

    def __init__(self, watch: Watch) -> None:
        self._file = watch.log_file
        self._seen: dict[str, Finding] = {}
        self._kernels: set[str] = set()
        self._failed_calls: set[str] = set()
        self._lines: list[str] = []
        self._ignored: list[tuple[str, str]] = []
        try:
            self._ignored = findings.parse_ignored(watch.ignored.decode(errors="replace"))
        except ValueError as error:
            self._lines.append(f"{findings.IGNORE_VARIABLE} has no effect: {error}")

    def take_lines(self) -> tuple[str, ...]:
        lines, self._lines = self._lines, []
        return tuple(lines)

    def introduce(self, kernel: str, omission: str) -> None:
        if kernel not in self._kernels:
            self._kernels.add(kernel)
            self._lines += [f"in kernel {kernel}, {omission}"] if omission else []
            self._append({"kernel": kernel})

    def add(self, finding: Finding) -> None:
        kind, kernel = finding["kind"], finding["kernel"]
        if any(kind == each and fnmatchcase(kernel, names) for each, names in self._ignored):
            return
        key, count = findings.key_of(finding), finding["count"]
        first = self._seen.setdefault(key, finding)
        if first is finding:
            self._lines.append(finding["message"])
            self._append({"key": key, "count": count, "finding": finding})
        else:
            first["count"] += count
            self._append({"key": key, "count": count})

    def add_failed_call(self, sentence: str) -> None:
        if sentence not in self._failed_calls and len(self._failed_calls) < _MOST_FAILED_CALLS:
            self._failed_calls.add(sentence)
            self._lines.append(sentence)
            self._append({"call": sentence})

    def add_loss(self, kernel: str) -> None:
        """A run whose faults we fail to describe must not pass for a clean one."""
        self._append({"lost": kernel})

    def sum_up(self) -> None:
        """`weftcl run` does this for all of a program's processes together."""
        if self._seen and not self._file:
            self._lines.append(findings.summary(list(self._seen.values())))

    def _append(self, entry: object) -> None:
        """Each entry is one write, since processes share the file."""
        if not self._file:
            return
        try:
            with open(self._file, "ab", buffering=0) as file:
                file.write(f"\n{json.dumps(entry)}".encode())
        except OSError as error:
            self._lines.append(f"findings cannot be passed on to `weftcl run`: {error.strerror}")
            self._file = b""


_logs: dict[Watch, _Log] = {}


def handle(payload: bytes) -> bytes:
    """Answer a request of `protocol/check_messages.py`."""
    name, (fields, *details) = decode(payload)
    watch = Watch(*fields)
    log = _logs.get(watch) or _logs.setdefault(watch, _Log(watch))
    match name, details:
        case "Introduction", [kernel, text]:
            sites = read_sites(text)
            log.introduce(kernel, sites.omission)
            return encode(Briefing(log.take_lines(), len(sites.sites), tuple(_shadows(text))))
        case "Faults", [fields, faults]:
            scene = Scene(*fields)
            try:
                scene = scene._replace(bounds=tuple((n, Bounds(*each)) for n, each in fields[2]))
                for site, record, repeats in map(Fault._make, faults):
                    log.add(describe(scene, site, Record(*RECORD.unpack(record)), repeats))
            except Exception:
                log.add_loss(scene.kernel)
                raise
        case "FailedCall", [sentence]:
            log.add_failed_call(sentence.decode(errors="replace"))
        case "Farewell", []:
            log.sum_up()
    return encode(log.take_lines())


def _shadows(sites: str) -> Iterator[ShadowNeed]:
    for each in read_sites(sites).allocations:
        if each.argument is not None and each.cell_bytes:
            yield ShadowNeed(each.argument, each.granule, each.cell_bytes, each.is_written)

"""`weftcl run --profile`: tables of a program's kernels and transfers."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from weftcl.cli import CommandError
from weftcl.cli._trace import write_trace
from weftcl.protocol import profile
from weftcl.protocol.profile import Span

_FILE = "profile"
_TRACED_SPANS = 1_000_000
_TIME_UNITS = ("ns", "us", "ms", "s")
_SIZE_UNITS = ("B", "kB", "MB", "GB", "TB")


class Profiler:
    def __init__(self, trace: Path | None, advice: str) -> None:
        """`advice` is for a program that runs nothing on WeftCL."""
        self._advice = advice
        try:  # Now, and not after an hour's run.
            self._trace = trace and trace.open("w", encoding="utf-8")
        except OSError as error:
            raise CommandError(f"cannot write {trace}: {error.strerror}") from None

    def variables(self, folder: Path) -> Mapping[str, str]:
        (folder / _FILE).touch()
        return {"WEFTCL_PROFILE": str(folder / _FILE)}

    def report(self, folder: Path) -> int:
        with (folder / _FILE).open("rb") as file:
            print("", *summary(profile.read(file), self._advice), sep="\n", file=sys.stderr)
            if self._trace:
                file.seek(0)
                spans = profile.read(file)
                try:
                    with self._trace:
                        write_trace(islice(spans, _TRACED_SPANS), self._trace)
                except OSError as error:
                    name = self._trace.name
                    raise CommandError(f"cannot write {name}: {error.strerror}") from None
                part = f" of the first {_TRACED_SPANS:,} events" if next(spans, None) else ""
                print(f"Wrote a trace{part} to {self._trace.name}", file=sys.stderr)
        return 0


@dataclass
class _Total:
    count: int = 0
    nanoseconds: int = 0
    bytes: int = 0
    widths: set[int] = field(default_factory=set)


_Totals = Mapping[str, _Total]


def summary(spans: Iterable[Span], advice: str = "") -> Iterator[str]:
    """Kernels that share a name share a row."""
    totals: dict[tuple[str, str], dict[str, _Total]] = defaultdict(lambda: defaultdict(_Total))
    for span in spans:
        total = totals[span.device, span.kind][span.name]
        total.count += 1
        total.nanoseconds += span.end - span.start
        total.bytes += span.bytes
        total.widths.add(span.width)
    devices = [device for device in dict(totals.keys()) if device]
    if not devices:
        yield f"weftcl: nothing ran on WeftCL; {advice}"
    for device in devices:
        yield f"Profile of {device}"
        yield from _table(_kernel_rows(totals[device, "kernel"], totals["", "generation"]))
        yield from _table(_transfer_rows(totals[device, "transfer"]))
        yield ""
    sources, code = (_sum(totals["", kind]) for kind in ("translation", "generation"))
    if sources or code:
        yield f"Building took {_time(sources)} for sources, and {_time(code)} for kernels' code."


def _sum(totals: _Totals) -> int:
    return sum(total.nanoseconds for total in totals.values())


def _longest_first(totals: _Totals) -> list[tuple[str, _Total]]:
    return sorted(totals.items(), key=lambda item: -item[1].nanoseconds)


def _kernel_rows(kernels: _Totals, builds: _Totals) -> Iterator[Sequence[str]]:
    yield "kernel", "launches", "time", "share", "mean", "build", "width"
    whole = _sum(kernels) or 1
    for name, total in _longest_first(kernels):
        yield (
            name,
            f"{total.count:,}",
            _time(total.nanoseconds),
            f"{total.nanoseconds / whole:.0%}",
            _time(total.nanoseconds / total.count),
            _time(builds[name].nanoseconds) if name in builds else "cached",
            ",".join(map(str, sorted(total.widths))),
        )


def _transfer_rows(transfers: _Totals) -> Iterator[Sequence[str]]:
    yield "transfer", "count", "time", "size"
    for name, total in _longest_first(transfers):
        yield name, f"{total.count:,}", _time(total.nanoseconds), _scaled(total.bytes, _SIZE_UNITS)


def _table(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Nothing, if there is only a heading."""
    cells = list(rows)
    if len(cells) > 1:
        yield ""
        first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
        for name, *figures in cells:
            yield "  ".join([name.ljust(first), *map(str.rjust, figures, others)])


def _time(nanoseconds: float) -> str:
    return _scaled(nanoseconds, _TIME_UNITS)


def _scaled(value: float, units: Sequence[str]) -> str:
    """Three digits, in the first unit that needs no more."""
    if value >= 999.5 and len(units) > 1:
        return _scaled(value / 1000, units[1:])
    return f"{value:.3g} {units[0]}" if value < 999.5 else f"{value:,.0f} {units[0]}"

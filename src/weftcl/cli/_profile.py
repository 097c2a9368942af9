"""`weftcl run --profile`: tables of a program's kernels and transfers."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from weftcl.cli import CommandError
from weftcl.cli._profile_lines import KernelLines, by_kernel
from weftcl.cli._trace import write_trace
from weftcl.protocol import profile
from weftcl.protocol.profile import Span

_FILE = "profile"
_SAMPLES = _FILE + profile.SAMPLES_SUFFIX
_KERNELS_BY_LINE, _HOT_LINES = 5, 10
_FEWEST_SAMPLES = 20
_LONGEST_TEXT = 80
_TRACED_SPANS = 1_000_000
_TIME_UNITS = ("ns", "us", "ms", "s")
_SIZE_UNITS = ("B", "kB", "MB", "GB", "TB")


class Profiler:
    def __init__(self, trace: Path | None, advice: str) -> None:
        """`advice` is for a program that runs nothing on WeftCL."""
        self._advice = advice
        try:  # A bad path should fail now, not after the run.
            self._trace = trace and trace.open("w", encoding="utf-8")
        except OSError as error:
            raise CommandError(f"cannot write {trace}: {error.strerror}") from None

    def variables(self, folder: Path) -> Mapping[str, str]:
        (folder / _FILE).touch()
        (folder / _SAMPLES).touch()
        return {"WEFTCL_PROFILE": str(folder / _FILE)}

    def report(self, folder: Path) -> int:
        with (folder / _SAMPLES).open("rb") as file:
            lines = by_kernel(profile.read_samples(file))
        with (folder / _FILE).open("rb") as file:
            print("", *summary(profile.read(file), self._advice, lines), sep="\n", file=sys.stderr)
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
    gpu: tuple[int, int, int] | None = None
    """That of the last launch, whose code is the most specialized."""


_Totals = Mapping[str, _Total]


def summary(
    spans: Iterable[Span], advice: str = "", lines: Mapping[str, KernelLines] | None = None
) -> Iterator[str]:
    """Kernels that share a name share a row."""
    totals: dict[tuple[str, str], dict[str, _Total]] = defaultdict(lambda: defaultdict(_Total))
    for span in spans:
        total = totals[span.device, span.kind][span.name]
        total.count += 1
        total.nanoseconds += span.end - span.start
        total.bytes += span.bytes
        total.widths.add(span.width)
        total.gpu = span.gpu
    devices = [device for device in dict(totals.keys()) if device]
    if not devices:
        yield f"weftcl: nothing ran on WeftCL; {advice}"
    for device in devices:
        yield f"Profile of {device}"
        yield from _table(_kernel_rows(totals[device, "kernel"], totals["", "generation"]))
        yield from _table(_transfer_rows(totals[device, "transfer"]))
        yield ""
    sampled = sorted((lines or {}).items(), key=lambda item: -item[1].samples.total())
    for name, kernel in sampled[:_KERNELS_BY_LINE]:
        if kernel.samples.total() >= _FEWEST_SAMPLES:
            yield from _by_line(name, kernel)
    sources, code = (_sum(totals["", kind]) for kind in ("translation", "generation"))
    if sources or code:
        yield f"Building took {_time(sources)} for sources, and {_time(code)} for kernels' code."


def _sum(totals: _Totals) -> int:
    return sum(total.nanoseconds for total in totals.values())


def _longest_first(totals: _Totals) -> list[tuple[str, _Total]]:
    return sorted(totals.items(), key=lambda item: -item[1].nanoseconds)


def _kernel_rows(kernels: _Totals, builds: _Totals) -> Iterator[Sequence[str]]:
    is_gpu = any(total.gpu for total in kernels.values())
    on_gpu = ("registers", "spills", "occupancy") if is_gpu else ()
    yield "kernel", "launches", "time", "share", "mean", "build", "width", *on_gpu
    whole = _sum(kernels) or 1
    for name, total in _longest_first(kernels):
        registers, spills, occupancy = total.gpu or (0, 0, 0)
        on_gpu = (str(registers), _scaled(spills, _SIZE_UNITS), f"{occupancy}%") if is_gpu else ()
        yield (
            name,
            f"{total.count:,}",
            _time(total.nanoseconds),
            f"{total.nanoseconds / whole:.0%}",
            _time(total.nanoseconds / total.count),
            _time(builds[name].nanoseconds) if name in builds else "cached",
            ",".join(map(str, sorted(total.widths))),
            *on_gpu,
        )


def _transfer_rows(transfers: _Totals) -> Iterator[Sequence[str]]:
    yield "transfer", "count", "time", "size"
    for name, total in _longest_first(transfers):
        yield name, f"{total.count:,}", _time(total.nanoseconds), _scaled(total.bytes, _SIZE_UNITS)


def _by_line(name: str, kernel: KernelLines) -> Iterator[str]:
    """The hottest lines and those with remarks, in the order of the source."""
    whole = kernel.samples.total()
    hot = [line for line, count in kernel.samples.most_common(_HOT_LINES) if 100 * count >= whole]
    remarked = sorted(kernel.remarks, key=lambda line: -kernel.samples[line])[:_HOT_LINES]
    shown = sorted({*hot, *remarked}, key=lambda line: (not line.number, line))
    places = [f"{line.file}:{line.number}" if line.number else "" for line in shown]
    width = max(map(len, places), default=0)
    yield f"Time in {name} by line, from {whole:,} samples\n"
    for line, place in zip(shown, places, strict=True):
        text = "".join(letter if letter.isprintable() else " " for letter in line.text)
        text = (
            text[:_LONGEST_TEXT] if line.number else "(the loops over work-items, and shared code)"
        )
        yield f"{kernel.samples[line] / whole:5.0%}  {place:{width}}  {text}"
        yield from (f"{'':{width + 9}}^ {remark}" for remark in kernel.remarks.get(line, ()))
    yield ""


def _table(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """A table that has only its heading is left out."""
    cells = list(rows)
    if len(cells) > 1:
        yield ""
        first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
        for name, *figures in cells:
            yield "  ".join([name.ljust(first), *map(str.rjust, figures, others)])


def _time(nanoseconds: float) -> str:
    return _scaled(nanoseconds, _TIME_UNITS)


def _scaled(value: float, units: Sequence[str]) -> str:
    """Format with three digits, in the smallest unit for which those are enough."""
    if value >= 999.5 and len(units) > 1:
        return _scaled(value / 1000, units[1:])
    return f"{value:.3g} {units[0]}" if value < 999.5 else f"{value:,.0f} {units[0]}"

"""A profile in the Trace Event Format, which Perfetto and chrome://tracing open."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TextIO

from weftcl.protocol.profile import Span

_DETAILS = ("bytes", "width", "global_size", "local_size")


def write_trace(spans: Iterable[Span], file: TextIO) -> None:
    file.write('{"displayTimeUnit": "ns", "traceEvents": [')
    for index, event in enumerate(_events(spans)):
        file.write(f"{',' * bool(index)}\n{json.dumps(event)}")
    file.write("\n]}\n")


def _events(spans: Iterable[Span]) -> Iterator[dict[str, object]]:
    ordered = sorted(spans, key=lambda span: (span.start, -span.end))
    # Viewers need a track's spans to nest. An out-of-order queue's overlap, and get several rows.
    row_ends: dict[tuple[int, str], list[int]] = defaultdict(list)
    numbers: dict[tuple[int, str, int], int] = {}
    for span in ordered:
        row = _free_row(row_ends[span.process, span.track], span) if span.device else 0
        key = span.process, span.track, row
        place = {"pid": span.process, "tid": numbers.get(key, len(numbers) + 1)}
        if key not in numbers:
            numbers[key] = place["tid"]
            title = f"{span.track} ({span.device})" if span.device else span.track
            yield {"ph": "M", "name": "thread_name", **place, "args": {"name": title}}
        yield {
            "ph": "X",
            "cat": span.kind,
            "name": f"generate {span.name}" if span.kind == "generation" else span.name,
            "ts": (span.start - ordered[0].start) / 1000,
            "dur": (span.end - span.start) / 1000,
            **place,
            "args": {name: value for name in _DETAILS if (value := getattr(span, name))},
        }


def _free_row(ends: list[int], span: Span) -> int:
    row = next((row for row, end in enumerate(ends) if end <= span.start), len(ends))
    ends[row : row + 1] = [span.end]
    return row

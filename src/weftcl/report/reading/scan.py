"""Find the labelled entries in lines, by words alone: a paste may have lost all its layout."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from weftcl.report.properties.kinds import Number
from weftcl.report.properties.rows import QUERY_ERROR, Line
from weftcl.report.reading.labels import Label, Role, label_at

_TAG = re.compile(r"(?<!\S)\[([^\s/\[\]]{0,32}/(?:\*|-?\d{1,4}))\](?=\s+(?:CL_|#))")
_WORD = re.compile(rf"{QUERY_ERROR.pattern}|\S+")
_LIST_ITEM = re.compile(r"\s(?=Platform #\d+: |[`+]?-- (?:Offline )?Device #\d+: )")


class Piece(NamedTuple):
    """A line, or a part of a line into which several were run together."""

    text: str
    line: int
    indent: int = 0
    tag: str | None = None
    """In raw output, what stands in brackets before the label: "POCL/0"."""
    label: Label | None = None

    def __str__(self) -> str:
        return " ".join((f"[{self.tag}] {self.text}" if self.tag else self.text).split())


class Entry(NamedTuple):
    """A label and its value. `parts` has the value's text by the index of each piece."""

    label: Label
    first: Piece
    parts: dict[int, str]

    @property
    def text(self) -> str:
        return " ".join([self.label.value, *self.parts.values()]).strip()

    @property
    def name(self) -> str | None:
        """The CL_* name of the first property."""
        row = self.label.row
        return row.properties[0].name if row and row.properties else None

    def without_last_line(self) -> "Entry":
        return Entry(self.label, self.first, dict(list(self.parts.items())[:-1]))


def starts_with_label(line: str) -> bool:
    words = line[:120].split()
    return bool(words and (label_at(words, 0) or _TAG.match(line.lstrip())))


def split_pieces(lines: list[str], foreign: Container[int] = ()) -> list[Piece]:
    """The `foreign` lines are another program's, so no word in them is a label."""
    pieces = []
    for number, line in enumerate(lines):
        if number in foreign:
            pieces += [Piece(line.strip(), number)] if line.strip() else []
            continue
        indent = len(line) - len(line.lstrip())
        untagged, *tagged = _TAG.split(line)
        for tag, part in ((None, untagged), *zip(tagged[::2], tagged[1::2], strict=True)):
            for item in _LIST_ITEM.split(part):
                labelled = _split_line(item)
                pieces += [Piece(text, number, indent, tag, label) for text, label in labelled]
    return pieces


def find_entries(pieces: list[Piece]) -> list[Entry]:
    """A line that a driver prints in the middle of a value does not end the value."""
    entries: list[Entry] = []
    continuation = None
    for index, piece in enumerate(pieces):
        if continuation and re.fullmatch(continuation, piece.text):
            entries[-1].parts[index] = piece.text
        elif piece.label:
            length = len(piece.label.text.split())
            value = "".join(piece.text.split(None, length)[length:])
            entries.append(Entry(piece.label, piece, {index: value}))
            continuation = piece.label.continuation
        elif entries and entries[-1].parts == {index - 1: ""} and _needs_value(entries[-1].label):
            entries[-1].parts[index] = piece.text  # A mail program wrapped the line.
    return entries


def _needs_value(label: Label) -> bool:
    row = label.row
    return isinstance(row, Line) and (isinstance(row.kind, Number) or row.name.endswith("_NAME"))


def _split_line(line: str) -> Iterator[tuple[str, Label | None]]:
    matches = list(_WORD.finditer(line))
    if not matches:
        return
    labels = dict(_find_labels([match[0] for match in matches]))
    if 0 not in labels and len(labels) < 3:  # Prose, unless a label is unmistakable.
        labels = {i: label for i, label in labels.items() if _stands_out(label, matches, i)}
    starts = sorted({0, *labels})
    ends = [*(matches[start].start() for start in starts[1:]), len(line)]
    for start, end in zip(starts, ends, strict=True):
        yield line[matches[start].start() : end].rstrip(), labels.get(start)


def _find_labels(words: list[str]) -> Iterator[tuple[int, Label]]:
    """Labels of one style: "Version:" is one of AMD's, and only a word in another's value."""
    index, style = 0, None
    while index < len(words):
        label = label_at(words, index)
        if label and style in (None, label.style):
            yield index, label
            index, style = index + len(label.text.split()), label.style
        else:
            index += 1


def _stands_out(label: Label, words: list[re.Match[str]], start: int) -> bool:
    end = start + len(label.text.split())
    is_aligned = end < len(words) and words[end].start() - words[end - 1].end() > 3
    return label.role is Role.PLATFORM_COUNT or (is_aligned and end - start > 1)

"""From a saved or pasted file to plain lines."""

import os
import re
import sys
import unicodedata
from collections import Counter
from itertools import pairwise
from math import inf

from weftcl.report.controls import printable
from weftcl.report.model import ReportError
from weftcl.report.reading.scan import starts_with_label

MAX_BYTES = 16 * 2**20
TOO_LARGE = "the input is over 16 MiB, which no clinfo report is"

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
"""Of those that fit, the first counts. UTF-16 without a mark loses its zero bytes later."""
_NARROWEST_TERMINAL = 60
_VERSIONED_ITEM = re.compile(r"\(\d+\.\d+\.\d+\)$")
_QUOTES = re.compile(r"(?:\s*>)+")
_FENCE = re.compile(r"\s*(?:```+|~~~+)[\w+-]*")
_MARKUP = re.compile(
    r"</?(?:pre|code|p|details|summary|blockquote|div|span|b|strong)(?: [^<>]{0,200})?>"
    r"|\[/?(?i:code|quote|spoiler)(?:=[^\[\]]{0,80})?\]"
    r"|```+|\*\*|\\(?=[_#*<>`\[\]])|\\n\",?$"
)
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|nbsp|#\d{2,3}|#x\w{2});")
_ANCHOR = re.compile(
    r"(?:Number of (?:platforms|devices)|Platform (?:Name|Vendor|Version|#\d+:)"
    r"|Device (?:Name|Vendor|Type)|#PLATFORMS|CL_PLATFORM_(?:VENDOR|VERSION|PROFILE))[:\s]"
)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """The file's content, or standard input's for "-". It stops reading just past the limit."""
    try:
        if path == "-":
            return sys.stdin.buffer.read(MAX_BYTES + 1)
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ReportError(f"cannot read it: {error.strerror}") from error


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes  # Slow to import, and a live report needs none.

    if len(data) > MAX_BYTES:
        raise ReportError(TOO_LARGE)
    # A report is mostly symbols and spaces, which the default threshold takes for noise.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=""))


def plain_lines(text: str) -> list[str]:
    """The lines without control characters, quotation marks of replies, or code fences."""
    lines = []
    text = unicodedata.normalize("NFC", text)
    for line in printable("\n".join(text.splitlines())).replace("\xa0", " ").split("\n"):
        quotes = _QUOTES.match(line)
        line = line[quotes.end() if quotes else 0 :].rstrip()
        lines.append("" if _FENCE.fullmatch(line) else line)
    return lines


def unwrap(lines: list[str]) -> list[str]:
    """The lines without the markup of forums and the prefixes of logs."""
    unmarked = []
    for line in lines:
        for part in re.split(r"<br ?/?>", line):
            part = _ENTITY.sub(_unescape, _MARKUP.sub("", part))
            unmarked.append(printable(part).replace("\xa0", " ").strip("`").rstrip("` \t"))
    prefix = _log_prefix(unmarked)
    return _rejoin([prefix.sub("", line) for line in unmarked] if prefix else unmarked)


def _unescape(entity: re.Match[str]) -> str:
    from html import unescape  # Its table is slow to import, and few pastes need it.

    return unescape(entity[0])


def _rejoin(lines: list[str]) -> list[str]:
    """Undo a terminal's wrapping, which cuts long lines at one column, also inside a word."""
    width = max((len(line) for line in lines if starts_with_label(line)), default=0)
    cuts = {
        index
        for index, (line, following) in enumerate(pairwise(lines))
        # A line that is one short has lost the space at which it was cut.
        if width - 1 <= len(line) <= width and following and not starts_with_label(following)
        if not _VERSIONED_ITEM.search(line[-30:])
    }
    if width < _NARROWEST_TERMINAL or sum(len(lines[index]) == width for index in cuts) < 3:
        return lines
    ended = (line.ljust(width) if i in cuts else f"{line}\n" for i, line in enumerate(lines))
    return "".join(ended).split("\n")


def _log_prefix(lines: list[str]) -> re.Pattern[str] | None:
    """What stands before the best-known labels again and again, apart from its numbers."""
    anchors = (_ANCHOR.search(line, 0, 160) for line in lines)
    shapes = Counter(
        " ".join(re.sub(r"\d+", "0", anchor.string[: anchor.start()]).split())
        for anchor in anchors
        if anchor
    )
    for shape, count in shapes.most_common(1):
        if shape not in ("", "OpenCL") and count >= 2:  # hashcat says "OpenCL Platform #1:".
            words = (re.escape(word).replace("0", r"\d+") for word in shape.split())
            return re.compile(r"^\s*" + r"\s+".join(words))
    return None

"""Find a JSON report among other lines, and mend what clinfo or a cut has broken in it."""

import json
import re
from typing import Any, NamedTuple

from weftcl.report.model import ReportError

_START = re.compile(
    r'\{\s*"(?:format_version|platform_count|platforms|devices|null_platform|(?:icd_)?loader|cut'
    r'|failures|unparsed)"\s*:'
)
_STRING = r'"(?:[^"\\]|\\.)*(?:"|\\?\Z)'
# Debian's clinfo puts lines of --list inside braces, handles in bare hexadecimal, and with
# --device a comma before the first item. A string is matched only so that it is skipped.
_FAULT = re.compile(
    rf"{_STRING}|\{{\d+[.*]\d+: (?P<name>[^\n{{}}]*)\}}?|(?P<handle>0x\w+)|(?P<comma>\[\s*,)", re.S
)
_TOKEN = re.compile(rf"{_STRING}|[][{{}},]", re.S)
_MOST_DEPTH = 8


class Pairs(list[tuple[str, Any]]):
    """A JSON object. clinfo repeats keys, which a dict would lose."""


class Found(NamedTuple):
    document: Pairs
    is_cut: bool
    around: str


def find_json(text: str) -> Found | None:
    start = _START.search(text)
    if not start:
        return None
    before, body = text[: start.start()], _FAULT.sub(_mend, text[start.start() :])
    decoder = json.JSONDecoder(object_pairs_hook=Pairs, strict=False)
    try:
        try:
            document, end = decoder.raw_decode(body)
            return Found(document, False, f"{before}\n{body[end:]}")
        except json.JSONDecodeError as error:
            whole, end = _close(body[: error.pos])
            return Found(decoder.decode(whole), True, f"{before}\n{body[end:]}")
    except (ValueError, RecursionError) as error:
        raise ReportError("its JSON is damaged before the first property") from error


def _mend(fault: re.Match[str]) -> str:
    if fault["name"] is not None:
        closing = "}" if fault[0].endswith("}") else ""
        return f'{{"CL_DEVICE_NAME": {json.dumps(fault["name"].strip())}{closing}'
    if fault["handle"]:
        return f'"{fault["handle"]}"'
    return "[" if fault["comma"] else fault[0]


def _close(text: str) -> tuple[str, int]:
    """The text up to its last whole property, with its brackets closed; and where that is."""
    closers: list[str] = []
    end, closing, value_depth = 0, "", None
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if mark.startswith('"CL_') and value_depth is None:
            value_depth = len(closers)
        elif mark in "[{":
            closers.append("]" if mark == "[" else "}")
        elif mark in "]}":
            closers.pop()
        if mark in ",]}" and (value_depth is None or len(closers) <= value_depth):
            value_depth = None
            if len(closers) <= _MOST_DEPTH:
                end = token.start() if mark == "," else token.end()
                closing = "".join(reversed(closers))
    return text[:end] + closing, end

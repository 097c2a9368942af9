"""Regular expressions that cost nothing until a text may need them.

Compiling one takes about a millisecond, and most programs have no use for most of ours.
"""

import functools
import re
from collections.abc import Callable
from typing import Any


class Pattern:
    """`^` and `$` match at each line. A text is searched only if it has one of the `clues`."""

    def __init__(self, source: str, *clues: str) -> None:
        self._source = source
        self._clues = clues or ("",)

    @functools.cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self._source, re.MULTILINE)

    def _may_match(self, text: str) -> bool:
        return any(map(text.__contains__, self._clues))

    def sub(self, replacement: str | Callable[[re.Match[str]], str], text: str) -> str:
        return self._compiled.sub(replacement, text) if self._may_match(text) else text

    def findall(self, text: str) -> list[Any]:
        return self._compiled.findall(text) if self._may_match(text) else []

    def search(self, text: str) -> re.Match[str] | None:
        return self._compiled.search(text) if self._may_match(text) else None

    def match(self, text: str) -> re.Match[str] | None:
        return self._compiled.match(text)

    def split(self, text: str) -> list[str]:
        return self._compiled.split(text)

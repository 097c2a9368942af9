"""The terms in which an application's output is described: a table of rules, one a kind of line."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from types import MappingProxyType
from typing import NamedTuple

SIZE = r"\d{1,9}(?:[.,]\d{1,3})? ?[KMGT]i?B"


class Scope(Enum):
    """What the lines at some point of the output describe."""

    PLATFORM = auto()
    DEVICE = auto()
    OTHER_API = auto()
    """Devices of CUDA, HIP or Metal, which are listed in the same words as OpenCL's."""


class Rule(NamedTuple):
    """A pattern for lines whose spaces are collapsed. Its named groups are facts.

    `listings.py` has the names of the facts. A device's `key` tells it from the others where
    several lines each name it.
    """

    pattern: str
    opens: Scope | None = None
    within: Scope | None = None
    """The rule holds only there."""
    is_unmistakable: bool = False
    """The line shows whose output this is, even if the banner was not pasted."""
    is_message: bool = False
    """The line is left for the doctor to explain."""
    facts: Mapping[str, str] = MappingProxyType({})
    """What the line says without a group."""


class Format:
    def __init__(
        self, tool: str, banner: str, *rules: Rule, shows_empty_platforms: bool = True
    ) -> None:
        self.tool = tool
        self.banner = re.compile(banner)
        """Each line that matches starts a run."""
        self.rules = [(re.compile(rule.pattern), rule) for rule in rules]
        self.shows_empty_platforms = shows_empty_platforms
        """Whether a platform with no device below it has none."""

"""Read the device lists of applications, which people paste more often than clinfo's.

To add a program, describe its lines in a file like `john.py` and list it in FORMATS.
"""

import re
from dataclasses import dataclass, field

from weftcl.report.reading.applications import darktable, hashcat, john, pyopencl, sycl_ls
from weftcl.report.reading.applications.listings import Listing
from weftcl.report.reading.applications.rules import Format, Rule, Scope

FORMATS = (hashcat.FORMAT, john.FORMAT, darktable.FORMAT, pyopencl.FORMAT, sycl_ls.FORMAT)

_LONGEST_LINE = 2000
_CLINFO = re.compile(r"Number of platforms|Platform Name\b|Platform #\d+: |#PLATFORMS")
_UNMISTAKABLE = [
    (pattern, form) for form in FORMATS for pattern, rule in form.rules if rule.is_unmistakable
]


@dataclass
class Output:
    """One run of an application, and where it stands in the paste."""

    listing: Listing
    lines: set[int] = field(default_factory=set)
    messages: set[int] = field(default_factory=set)


def find_outputs(lines: list[str]) -> list[Output]:
    outputs: list[Output] = []
    current = None
    for index, line in enumerate(lines):
        if not (text := " ".join(line[:_LONGEST_LINE].split())):
            continue
        if _CLINFO.match(text):
            current = None
        elif form := next((form for form in FORMATS if form.banner.search(text)), None):
            outputs.append(current := Output(Listing(form)))
        elif current and _read(current, index, text):
            continue
        elif form := _author(text):
            outputs.append(current := Output(Listing(form)))
            _read(current, index, text)
    return [output for output in outputs if output.lines or output.messages]


def _author(text: str) -> Format | None:
    return next((form for pattern, form in _UNMISTAKABLE if pattern.search(text)), None)


def _read(output: Output, index: int, text: str) -> bool:
    """Apply the first rule that fits the line. Return whether there was one."""
    listing = output.listing
    for pattern, rule in listing.form.rules:
        if rule.within not in (None, listing.scope) or not pattern.search(text):
            continue
        if _is_of_other_api(rule, listing):
            output.messages.add(index)
            return True
        for match in pattern.finditer(text):
            found = {name: value.strip() for name, value in match.groupdict().items() if value}
            listing.add(rule.opens, {**rule.facts, **found})
        (output.messages if rule.is_message else output.lines).add(index)
        return True
    return False


def _is_of_other_api(rule: Rule, listing: Listing) -> bool:
    return rule.opens is Scope.DEVICE and listing.scope is Scope.OTHER_API

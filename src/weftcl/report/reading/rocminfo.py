"""Find rocminfo's lines. Its agents are not OpenCL devices, yet have the labels of AMD's clinfo."""

import re

_START = re.compile(r"HSA (?:System Attributes|Agents)$|Agent \d+$|(?:Uuid|Marketing Name):")
_END = re.compile(r"\** ?Done ?\**$|Number of (?:platforms|devices)|Platform |Device Name|ERROR:")


def find_rocminfo(lines: list[str]) -> set[int]:
    found: set[int] = set()
    is_inside = False
    for index, line in enumerate(lines):
        text = " ".join(line[:200].split())
        is_inside = bool(_START.match(text) or (is_inside and not _END.match(text)))
        if is_inside:
            found.add(index)
    return found

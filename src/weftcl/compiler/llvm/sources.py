"""Find the text of source lines in the files that clang has embedded in a module."""

import re

from weftcl.compiler.ir.values import Module
from weftcl.compiler.llvm.strings import unescape

_FILE = re.compile(r'!DIFile\(filename: "([^"]*)"(?:.* source: "([^"]*)")?')
_DIRECTIVE = re.compile(r'\s*#\s*(?:line\s+)?(\d+)(?:\s+"(.*)")?')
_OCTAL = re.compile(r"\\([0-7]{3})")
_LONGEST_LINE = 200
_LAST_LINE = 1_000_000


class Sources:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._lines: dict[str, dict[int, str]] = {}

    def describe(self, place: int) -> tuple[str, int, int, str]:
        """File, line, column and text. A program that was built without checking has no text."""
        name, line, column = self._module.locate(place)
        node = self._module.file_of(place)
        if node not in self._lines:
            self._lines[node] = read_file(node)[1]
        text = self._lines[node].get(line, "").strip()
        return unescape(name), line, column, text[:_LONGEST_LINE]


def read_file(node: str) -> tuple[str, dict[int, str]]:
    """The name in a DIFile node, and the lines that count as that file's after any `#line`."""
    found = _FILE.match(node)
    name, source = map(unescape, found.groups("")) if found else ("", "")
    lines: dict[int, str] = {}
    current, number = name, 1
    for line in re.split(r"\r\n|\r|\n", source) if source else ():
        if directive := _DIRECTIVE.match(line):
            number = int(directive[1])
            current = _OCTAL.sub(lambda code: chr(int(code[1], 8)), directive[2] or current)
            continue
        if current == name and number <= _LAST_LINE:
            lines[number] = line
        number += 1
    return name, lines

"""Write the debug metadata of a finished module, by copying nodes of the one that it came from."""

import re
from collections import Counter
from collections.abc import Callable, Mapping

from weftcl.compiler.ir.values import Function
from weftcl.compiler.llvm.symbols import KERNEL_BODY

_REFERENCE = re.compile(r'"[^"]*"|!(\d+)')
# A linkage name would be that of a function which no longer exists.
_LEFT_OUT = re.compile(
    r'(?<=[(,]) ?(?:retainedNodes: !\d+|linkageName: "[^"]*"|dwarfAddressSpace: \d+|cc: \w+'
    r"|declaration: !\d+|flags: DIFlag[\w| ]*AllCallsDescribed),?"
)
_LOCAL = ("DISubprogram", "DILexicalBlock", "DILocalVariable")


class Metadata:
    """Each emitted function gets scopes of its own, since several may share a source function."""

    def __init__(self, nodes: Mapping[int, str], name_file: Callable[[str], str]) -> None:
        """`name_file` gives the name to use for a DIFile node, spelled for LLVM."""
        self._nodes, self._name_file = nodes, name_file
        self._lines: list[str] = []
        self._copies: dict[tuple[Function | None, int], int] = {}
        self._pending: list[tuple[Function | None, int]] = []
        self._locations: dict[tuple[Function, tuple[int, ...]], int] = {}
        self._chains: dict[int, tuple[int, ...]] = {}
        self._homes: dict[Function, int] = {}
        self._unit = self._add("")
        self._bodies = {_name_of(node) for node in nodes.values() if _is_body(node)}

    def enter(self, function: Function) -> int | None:
        """The function's subprogram: a copy of the one that most of its code is from, if any."""
        places = Counter(inst.place for inst in function.instructions() if inst.place)
        roots: Counter[int] = Counter()
        for place, count in places.items():
            if chain := self._chain(place):
                roots[self.subprogram_of(chain[-1])] += count
        if not roots:
            return None
        self._homes[function] = roots.most_common(1)[0][0]
        return self._copy(self._homes[function], function)

    def location(self, function: Function, place: int) -> int:
        """For place 0 it has line 0, which marks code that belongs to no line."""
        return self._location(function, self._chain(place))

    def opening_of(self, function: Function) -> int:
        home = self._homes[function]
        scope = self._copy(home, function)
        return self._add(f"!DILocation(line: {self.field(home, 'line')}, scope: !{scope})")

    def inlined_at(self, place: int) -> int:
        return (*self._chain(place), 0, 0)[1]

    def variables(self, subprogram: int) -> list[int]:
        listed = self._nodes.get(self.field(subprogram, "retainedNodes"), "")
        return [int(number) for number in re.findall(r"\d+", listed)]

    def variable(self, function: Function, variable: int, place: int) -> int:
        """The copy that goes with `location` of the same place."""
        return self._copy(variable, self._owner(function, self._chain(place)))

    def home_of(self, function: Function) -> int:
        return self._homes[function]

    def subprogram_of(self, node: int) -> int:
        while node and "!DISubprogram(" not in self._nodes[node][:30]:
            node = self.field(node, "scope")
        return node

    def field(self, node: int, name: str) -> int:
        found = re.search(rf"[( ]{name}: !?(\d+)", self._nodes.get(node, ""))
        return int(found[1]) if found else 0

    def to_text(self, has_variables: bool, is_optimized: bool) -> str:
        while self._pending:
            self._fill_in(*self._pending.pop())
        file = self._add('!DIFile(filename: "kernel", directory: "")')
        kind = "FullDebug" if has_variables else "LineTablesOnly"
        # Debuggers know more of C than of OpenCL C.
        self._lines[self._unit] = (
            f'distinct !DICompileUnit(language: DW_LANG_C11, file: !{file}, producer: "WeftCL", '
            f"isOptimized: {str(is_optimized).lower()}, emissionKind: {kind}, nameTableKind: None)"
        )
        flags = (
            self._add('!{i32 2, !"Debug Info Version", i32 3}'),
            self._add('!{i32 7, !"Dwarf Version", i32 4}'),
        )
        lines = [
            f"!llvm.dbg.cu = !{{!{self._unit}}}",
            f"!llvm.module.flags = !{{!{flags[0]}, !{flags[1]}}}",
            *(f"!{number} = {line}" for number, line in enumerate(self._lines)),
        ]
        return "\n".join(lines) + "\n"

    def _chain(self, place: int) -> tuple[int, ...]:
        """The place, and those of the calls that it was inlined at, without the kernel's stub."""
        if place not in self._chains:
            chain, caller = [], place
            while caller:
                chain.append(caller)
                caller = self.field(caller, "inlinedAt")
            is_in_stub = bool(chain) and self._is_stub(self.subprogram_of(chain[-1]))
            self._chains[place] = tuple(chain[:-1] if is_in_stub else chain)
        return self._chains[place]

    def _is_stub(self, subprogram: int) -> bool:
        """Clang makes a kernel a function that calls its body, which has the same name."""
        node = self._nodes[subprogram]
        return KERNEL_BODY not in node and _name_of(node) in self._bodies

    def _owner(self, function: Function, chain: tuple[int, ...]) -> Function | None:
        """The scopes of inlined code are shared among all functions."""
        is_home = len(chain) == 1 and self.subprogram_of(chain[0]) == self._homes[function]
        return function if is_home or not chain else None

    def _location(self, function: Function, chain: tuple[int, ...]) -> int:
        if (function, chain) not in self._locations:
            owner, place = self._owner(function, chain), chain[0] if chain else 0
            scope = self._copy(self.field(place, "scope") or self._homes[function], owner)
            fields = f"line: {self.field(place, 'line')}, column: {self.field(place, 'column')}"
            inlined = "" if owner else f", inlinedAt: !{self._location(function, chain[1:])}"
            node = f"distinct !DILocation({fields}, scope: !{scope}{inlined})"
            self._locations[function, chain] = self._add(node)
        return self._locations[function, chain]

    def _copy(self, node: int, owner: Function | None) -> int:
        head = self._nodes[node][:40]
        if "!DICompileUnit(" in head:
            return self._unit
        key = owner if any(kind in head for kind in _LOCAL) else None, node
        if key not in self._copies:
            self._copies[key] = self._add("")
            self._pending.append(key)
        return self._copies[key]

    def _fill_in(self, owner: Function | None, node: int) -> None:
        text = self._nodes[node]
        if text.startswith("!DIFile("):
            text = f'!DIFile(filename: "{self._name_file(text)}", directory: "")'
        else:
            text = _REFERENCE.sub(
                lambda word: f"!{self._copy(int(word[1]), owner)}" if word[1] else word[0],
                _LEFT_OUT.sub("", text).replace(",)", ")"),
            )
        self._lines[self._copies[owner, node]] = text

    def _add(self, text: str) -> int:
        self._lines.append(text)
        return len(self._lines) - 1


def _is_body(node: str) -> bool:
    return node.startswith("distinct !DISubprogram(") and KERNEL_BODY in node


def _name_of(subprogram: str) -> str:
    return subprogram.partition(",")[0]

"""LLVM's numbered nodes, among them the line tables."""

from weftcl.compiler.frontend.spirv.spelling import quoted


class Metadata:
    def __init__(self) -> None:
        self._numbers: dict[str, str] = {}
        self._nodes: list[str] = []
        self._unit = ""

    def node(self, text: str) -> str:
        """A reference to a node, which is shared unless it is `distinct`."""
        if text.startswith("distinct") or text not in self._numbers:
            self._numbers[text] = f"!{len(self._nodes)}"
            self._nodes.append(f"{self._numbers[text]} = {text}")
        return self._numbers[text]

    def loop(self, hint: str) -> str:
        return self.node(f'distinct !{{!{len(self._nodes)}, !{{!"llvm.loop.{hint}"}}}}')

    def subprogram(self, file: str) -> str:
        if not self._unit:
            self._unit = self.node(
                f"distinct !DICompileUnit(language: DW_LANG_OpenCL, file: {self._file(file)},"
                " emissionKind: LineTablesOnly)"
            )
        return self.node(
            f"distinct !DISubprogram(file: {self._file(file)}, spFlags: DISPFlagDefinition,"
            f" type: !DISubroutineType(types: !{{}}), unit: {self._unit})"
        )

    def location(self, subprogram: str, file: str, line: int, column: int) -> str:
        scope = self.node(
            f"!DILexicalBlockFile(scope: {subprogram}, file: {self._file(file)}, discriminator: 0)"
        )
        column = column if column < 2**16 else 0
        return self.node(f"!DILocation(line: {line}, column: {column}, scope: {scope})")

    def lines(self) -> list[str]:
        if not self._unit:
            return self._nodes
        version = self.node('!{i32 2, !"Debug Info Version", i32 3}')
        roots = f"!llvm.dbg.cu = !{{{self._unit}}}", f"!llvm.module.flags = !{{{version}}}"
        return [*roots, *self._nodes]

    def _file(self, name: str) -> str:
        return self.node(f'!DIFile(filename: {quoted(name)}, directory: "")')

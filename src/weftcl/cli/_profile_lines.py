"""Turn the samples of a profile into each kernel's time by source line."""

import io
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from weftcl.protocol.profile import SampledCode, Samples
from weftcl.protocol.program import Source

_REMARK = re.compile(r"^  (.+?):(\d+): (.*)", re.MULTILINE)
_WRITTEN_FOR_DEBUGGERS = re.compile(r"/weftcl-\d+/[0-9a-f]{16}\.cl$")


class Line(NamedTuple):
    """Line 0 stands for the code that belongs to none."""

    file: str = ""
    number: int = 0
    text: str = ""


class KernelLines(NamedTuple):
    samples: Counter[Line]
    remarks: dict[Line, list[str]]
    """Those of the code that has the most samples."""


def by_kernel(records: Iterable[SampledCode | Samples]) -> dict[str, KernelLines]:
    codes: dict[int, SampledCode] = {}
    samples: defaultdict[int, list[Samples]] = defaultdict(list)
    for record in records:
        if isinstance(record, SampledCode):
            codes[record.number] = record
        else:
            samples[record.code].append(record)
    kernels: dict[str, KernelLines] = {}
    for number in sorted(codes, key=lambda n: -sum(each.times for each in samples[n])):
        table = _LineTable(codes[number])
        kernel = kernels.setdefault(codes[number].kernel, KernelLines(Counter(), table.remarks()))
        for each in samples[number]:
            kernel.samples[table.line_of(each.addresses)] += each.times
    return kernels


class _LineTable:
    def __init__(self, code: SampledCode) -> None:
        self._code = code
        self._texts = {name: text.split("\n") for name, text in code.sources}
        rows = sorted(self._rows(), key=lambda row: (row[0], row[1] is not None))
        self._addresses = [address for address, _ in rows]
        self._lines = [line for _, line in rows]

    def line_of(self, addresses: Iterable[int]) -> Line:
        """Find the line of the first address that has one. Library functions have no lines."""
        for address in addresses:
            # A sampled address lies just after the slow instruction, or after the call.
            row = bisect_right(self._addresses, address - 1) - 1
            if row >= 0 and (line := self._lines[row]) is not None:
                return line
        return Line()

    def remarks(self) -> dict[Line, list[str]]:
        names = {_as_compiled(name): name for name in self._texts}
        remarks = defaultdict(list)
        for file, number, remark in _REMARK.findall(self._code.remarks):
            remarks[self._line(names.get(file, file), int(number))].append(remark)
        return remarks

    def _rows(self) -> Iterator[tuple[int, Line | None]]:
        """The address at which each run of instructions starts. None ends a function."""
        dwarf = ELFFile(io.BytesIO(self._code.image)).get_dwarf_info()
        for unit in dwarf.iter_CUs():
            if (program := dwarf.line_program_for_CU(unit)) is None:
                continue
            folders = [b"", *(folder + b"/" for folder in program["include_directory"])]
            files = [
                (folders[file.dir_index] + file.name).decode(errors="replace")
                for file in program["file_entry"]
            ]
            for state in filter(None, (entry.state for entry in program.get_entries())):
                ends = state.end_sequence
                yield state.address, None if ends else self._line(files[state.file - 1], state.line)

    def _line(self, file: str, number: int) -> Line:
        text = self._texts.get(file, [])[number - 1 : number]
        return Line(_as_compiled(file), number, "".join(text).strip()) if number else Line()


def _as_compiled(file: str) -> str:
    return Source._field_defaults["name"] if _WRITTEN_FOR_DEBUGGERS.search(file) else file

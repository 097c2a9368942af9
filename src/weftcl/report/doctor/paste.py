"""What the checks of a paste look at."""

import re
from dataclasses import dataclass
from functools import cached_property

from weftcl.report.model import Report
from weftcl.report.reading import is_blank
from weftcl.report.reading.assemble import Run

_SCANNED = 1000
_OPENCL = r"(?i:clinfo|opencl|rocminfo|nvidia-smi|sycl)|\bcl[A-Z]\w{6}|\bCL_[A-Z]{3}"


@dataclass
class Paste:
    lines: list[str]
    report: Report
    """That of the fullest run."""
    runs: list[Run]
    rest: list[str]
    """The lines that are in no run's report."""

    def grep(self, pattern: str) -> list[str]:
        """The lines outside the reports that match."""
        return [match.string for match in self.matches(pattern)]

    def matches(self, pattern: str) -> list[re.Match[str]]:
        expression = re.compile(pattern)
        return [match for line in self._distinct if (match := expression.search(line, 0, _SCANNED))]

    @cached_property
    def is_about_opencl(self) -> bool:
        return not is_blank(self.report) or bool(self.grep(_OPENCL))

    @cached_property
    def _distinct(self) -> list[str]:
        return list(dict.fromkeys(self.rest))

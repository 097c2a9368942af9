"""Debug information, for gdb, perf and `weftcl run --profile`.

Our passes keep only a `place` for each instruction, so the rest is put together again at the end,
from the metadata that clang wrote.
"""

from enum import IntEnum

from weftcl.compiler.frontend.clang import DEBUG_MARK
from weftcl.compiler.llvm.pattern import Pattern

_FLAGS = Pattern(rf'{DEBUG_MARK}([^"]*)"', DEBUG_MARK)


class DebugLevel(IntEnum):
    NONE = 0
    LINES = 1
    """For a profile. The code is as without, but each access stays on its own line."""
    ARGUMENTS = 2
    """With `-g`. The code is as fast as without."""
    VARIABLES = 3
    """With `-g -cl-opt-disable`. Work-items run one at a time, with their variables in memory."""


def debug_level(text: str) -> DebugLevel:
    """The highest that any unit of a linked module was translated with."""
    levels = [DebugLevel.NONE]
    for flags in map(str.split, _FLAGS.findall(text)):
        with_g = DebugLevel.VARIABLES if "-cl-opt-disable" in flags else DebugLevel.ARGUMENTS
        levels.append(with_g if "-g" in flags else DebugLevel.LINES)
    return max(levels)

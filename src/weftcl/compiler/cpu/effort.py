"""How much compile time to spend on a variant.

Most of it goes to LLVM's optimizer and code generator, in proportion to the code that they get.
"""

from weftcl.protocol.kernel import Variant
from weftcl.protocol.tuples import NamedTuple


class Effort(NamedTuple):
    interior_instructions: int
    """The most that a kernel may have to get interior versions, and that one may grow to."""
    scalar_interior_instructions: int
    """The same without lanes, where interleaving is all that can hide latency."""
    inlined_math_calls: int
    inlining_growth: int
    """The most instructions that copies of the program's own functions may add."""
    optimizes: bool
    """Whether LLVM optimizes the vectorized code, or only selects its instructions."""
    unrolls: bool
    """Whether loops are worked on: peeled, unrolled, and given to all of LLVM's passes."""
    outlines: bool
    """Whether parts of a large kernel become functions, which LLVM compiles sooner."""

    def interior_budget(self, width: int) -> int:
        return self.interior_instructions if width > 1 else self.scalar_interior_instructions


_EFFORTS = {
    "least": Effort(0, 0, 1, 300, optimizes=False, unrolls=False, outlines=False),
    "low": Effort(0, 0, 7, 1500, optimizes=True, unrolls=False, outlines=True),
    "normal": Effort(600, 16000, 7, 1500, optimizes=True, unrolls=False, outlines=True),
    "most": Effort(16000, 16000, 48, 20000, optimizes=True, unrolls=True, outlines=False),
}


def effort_for(variant: Variant) -> Effort:
    return _EFFORTS[variant.effort]

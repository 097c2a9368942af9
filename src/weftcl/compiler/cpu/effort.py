"""How much compile time to spend on a variant.

The general variant is built while the program waits. A specialized one is known to be hot, and is
built on the side.
"""

from typing import NamedTuple

from weftcl.protocol.kernel import Variant


class Effort(NamedTuple):
    interior_instructions: int
    """The most that a kernel may have to get interior versions, and that one may grow to."""
    scalar_interior_instructions: int
    """The same without lanes, where interleaving is all that can hide latency."""
    inlined_math_calls: int
    unrolls: bool
    outlines: bool
    """Whether a very large kernel is cut into functions, which LLVM compiles sooner."""


def effort_for(variant: Variant) -> Effort:
    promises = (variant.local_size, variant.global_size, variant.integers)
    is_hot = any(promises) or variant.zero_offset or variant.disjoint
    if is_hot:
        return Effort(16000, 16000, 48, unrolls=True, outlines=False)
    return Effort(600, 16000, 8, unrolls=False, outlines=True)

"""Keep LLVM from unrolling a sum of floats whose length is not known.

Each step waits for the one before, so unrolling gains nothing. But it adds a loop for the
remainder, and with it a second branch that the short rows of a sparse matrix mispredict.
Needs: scalar code with normalized loops.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.induction import is_float_sum, trip_counts
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.loop_hints import KEEP_ROLLED
from weftcl.compiler.ir.values import Function


def keep_sums_rolled(function: Function, graph: Graph, addresses: Addresses) -> bool:
    """Return whether anything changed."""
    changed = False
    for loop in (loop for loop in graph.loops if loop.is_innermost):
        (latch,) = loop.latches
        if any(is_float_sum(phi, loop) for phi in loop.header.phis()):
            trips = trip_counts(loop, addresses.affine, addresses.ranges)
            if not trips or trips.low < trips.high:
                latch.terminator.detail, changed = KEEP_ROLLED, True
    return changed

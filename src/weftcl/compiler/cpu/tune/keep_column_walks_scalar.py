"""Keep LLVM from vectorizing a light loop that walks down a column of a matrix.

It would move each address out of a vector and each element into one, which takes longer than the
scalar loop.
Needs: scalar code with normalized loops.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.cpu.machines import LINE_BYTES
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.loop_hints import KEEP_SCALAR
from weftcl.compiler.ir.values import Function

_INSTRUCTIONS_THAT_REPAY = 16
"""For each access to a column. With more arithmetic than this, vectors may still win."""


def keep_column_walks_scalar(function: Function, graph: Graph, addresses: Addresses) -> bool:
    """Return whether anything changed."""
    changed = False
    for loop in (loop for loop in graph.loops if loop.is_innermost):
        code = list(loop.instructions())
        accesses = filter(ops.is_plain_access, code)
        walks = sum(abs(addresses.step(loop, access)) >= LINE_BYTES for access in accesses)
        if len(code) <= walks * _INSTRUCTIONS_THAT_REPAY:
            for latch in loop.latches:
                latch.terminator.detail = KEEP_SCALAR
            changed = True
    return changed

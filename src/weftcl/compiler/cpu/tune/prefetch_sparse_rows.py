"""Prefetch the arrays of a sparse matrix, whose rows lie end to end, before each row.

The hardware's prefetcher falls behind while the cache is busy with the elements that the rows
point to. A matrix that fits the cache would lose by this.
Needs: scalar code with normal loops.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.affine import add_up
from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.cpu.machines import LINE_BYTES
from weftcl.compiler.cpu.tune.prefetch import DENSE_STRIDE, STREAM_AHEAD_BYTES
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import before_terminator
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import incoming
from weftcl.compiler.ir.types import GLOBAL, I64, space_of
from weftcl.compiler.ir.values import Function, Instruction, Parameter, Value

_LINES_PER_ROW = 2


def prefetch_sparse_rows(function: Function, graph: Graph, addresses: Addresses) -> bool:
    """Return whether anything changed."""
    changed = False
    for loop in (loop for loop in graph.loops if loop.is_innermost and not loop.parent):
        before = graph.idom[loop.header]
        starts: dict[Value, Value] = {phi: incoming(phi, before) for phi in find_counters(loop)}
        streams = {}
        for load in (inst for inst in loop.instructions() if inst.op == "load"):
            root, (terms, offset) = addresses.of(load)
            is_buffer = isinstance(root, Parameter) and space_of(root.type) == GLOBAL
            if is_buffer and len(terms) == 1 and 0 < addresses.step(loop, load) <= DENSE_STRIDE:
                ((counter, factor),) = terms.items()
                if counter in starts and _is_loaded(starts[counter], addresses):
                    streams[root, starts[counter], factor] = offset
        with before_terminator(function, before) as build:
            for (root, start, factor), offset in streams.items():
                ahead = build.gep(root, add_up(build, [(start, factor)], offset, I64))
                for line in range(_LINES_PER_ROW):
                    address = build.gep(ahead, STREAM_AHEAD_BYTES + line * LINE_BYTES)
                    build.append(Instruction("prefetch", operands=[address]))
        changed |= bool(streams)
    return changed


def _is_loaded(start: Value, addresses: Addresses) -> bool:
    terms = addresses.affine.of(start, 32).terms
    return any(isinstance(term, Instruction) and ops.is_plain_access(term) for term in terms)

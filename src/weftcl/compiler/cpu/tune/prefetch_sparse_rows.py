"""In scalar code, prefetch the arrays that a sum over a sparse row walks through.

Its scattered loads fill the queue of cache misses, so the processor's own prefetching falls behind.
Needs: normal loops.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.types import GLOBAL, space_of
from weftcl.compiler.ir.values import Function, Instruction

_AHEAD_BYTES = 1024
_LONGEST_STEP = 16


def prefetch_sparse_rows(
    function: Function, graph: Graph, addresses: Addresses, machine: Machine
) -> bool:
    """Return whether anything changed."""
    walks = {load for loop in graph.loops if loop.is_innermost for load in _walks(loop, addresses)}

    def expand(build: Builder, inst: Instruction) -> None:
        if inst in walks:
            ahead = build.gep(ops.address(inst), machine.prefetch_reach * _AHEAD_BYTES)
            build.append(Instruction("prefetch", operands=[ahead]))

    if walks:
        rewrite(function, expand)
    return bool(walks)


def _walks(loop: Loop, addresses: Addresses) -> list[Instruction]:
    accesses = filter(ops.is_plain_access, loop.instructions())
    loads = [i for i in accesses if i.op == "load" and space_of(ops.address(i).type) == GLOBAL]
    walks = [load for load in loads if 0 < addresses.step(loop, load) <= _LONGEST_STEP]
    is_indirect = any(term in walks for load in loads for term in addresses.of(load).bytes.terms)
    has_sum = len(loop.header.phis()) > len(find_counters(loop))
    return walks if is_indirect and has_sum else []

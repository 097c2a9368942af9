"""Make the sieve of a scalar region: the test, for a whole vector, of which work-items have work.

A graph kernel starts with a guard such as `if (depth[v] != level) return`. One work-item at a time,
that is a long walk through a thin frontier, and a mispredicted branch in a thick one. The sieve is
the code up to that guard. Only the work-items that pass it run the region, from its start.
Needs: a copy of the region, which becomes the sieve if the result is true.
"""

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.data_branches import decided_by_ids, depth_under_data_branches
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import Hub
from weftcl.compiler.ir.types import I1, StructType, VectorType
from weftcl.compiler.ir.values import Block, Function, Instruction, Value, constant
from weftcl.compiler.lower.simplify import simplify

SIEVE_LANES = 32
_MAX_INSTRUCTIONS = 24
"""The work-items that pass run them a second time."""


def sift_items(
    function: Function, graph: Graph, addresses: Addresses, private_memory: Value
) -> bool:
    """Return whether the region has a guard on its work-items' data."""
    idle, opening = _idle_blocks(graph), _opening(graph, addresses, private_memory)
    exits = [(block, to) for block in opening for to in block.successors if to not in opening]
    guards = [value for block, to in exits if to in idle for value in block.terminator.operands]
    if not _has_selective_guard(graph, addresses.divergence, guards):
        return False
    hub = Hub(function, exits)
    has_work = hub.phi(constant(I1, to not in idle) for _, to in exits)
    hub.build.ret(hub.build.freeze(has_work))
    function.result = I1
    simplify(function)
    return sum(1 for _ in function.instructions()) <= _MAX_INSTRUCTIONS


def _has_selective_guard(graph: Graph, divergence: Divergence, guards: list[Value]) -> bool:
    """Nearly all work-items pass a test of ids, and the test that a loop of theirs is not empty."""
    on_ids = decided_by_ids(graph, divergence)
    in_loops = (inst for loop in graph.loops for inst in loop.instructions())
    bounds = {v for i in in_loops if i.op in ("phi", "icmp") for v in i.operands if divergence[v]}
    return any(
        divergence[guard] and guard not in on_ids and bounds.isdisjoint(guard.operands)
        for guard in guards
        if isinstance(guard, Instruction)
    )


def _idle_blocks(graph: Graph) -> set[Block]:
    """Those from which a work-item goes to the end without an effect."""
    idle: set[Block] = set()
    for block in reversed(graph.order):
        has_effect = any(map(ops.has_effect, block.instructions[:-1]))
        if not has_effect and idle.issuperset(block.successors):
            idle.add(block)
    return idle


def _opening(graph: Graph, addresses: Addresses, private_memory: Value) -> dict[Block, None]:
    """The blocks from the entry on that only load whole vectors, and compute."""

    def is_cheap(inst: Instruction) -> bool:
        types = (value.type for value in (inst, *inst.operands))
        is_scalar = not any(isinstance(type, VectorType | StructType) for type in types)
        if not is_scalar or private_memory in inst.operands or ops.has_effect(inst):
            return False
        if inst.op == "load":
            return addresses.stride(inst) in (0, inst.type.size)
        return inst.op == "phi" or ops.is_speculatable(inst)

    depths = depth_under_data_branches(graph, addresses.divergence)
    opening: dict[Block, None] = {}
    for block in graph.order:
        is_reached = all(source in opening for source in graph.predecessors[block])
        is_candidate = is_reached and block.successors and not depths[block]
        if is_candidate and all(map(is_cheap, block.instructions[:-1])):
            opening[block] = None
    return opening

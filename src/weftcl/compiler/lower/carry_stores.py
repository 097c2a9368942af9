"""Keep in a register what one iteration stores and the next one loads, as in `x[j] += x[j - 1]`.

That saves an access, which may be a gather, and shows the cost model the chain that holds the loop
up.
Needs: normal loops.
"""

from collections.abc import Iterator

from weftcl.compiler.analysis.addresses import Addresses, are_separate
from weftcl.compiler.analysis.early import early_costs, recompute
from weftcl.compiler.analysis.induction import steady_counters
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import before_terminator
from weftcl.compiler.ir.cfg import Graph, Loop
from weftcl.compiler.ir.edges import incoming
from weftcl.compiler.ir.values import Function, Instruction, Value, signed
from weftcl.compiler.lower.simplify import remove_dead_code

_MAX_INSTRUCTIONS = 400
_MAX_ADDRESS_INSTRUCTIONS = 16


def carry_stores(function: Function, graph: Graph, addresses: Addresses) -> bool:
    """Return whether anything changed."""
    found = [(loop, *pair) for loop in graph.loops for pair in _find_pairs(loop, addresses)]
    carried: dict[Value, Value] = {}
    for loop, load, store in found:
        header, before = loop.header, graph.idom[loop.header]
        inside = set(header.instructions)
        known = {each: each for inst in inside for each in inst.operands if each not in inside}
        known |= {phi: incoming(phi, before) for phi in header.phis()}
        with before_terminator(function, before) as build:
            first = build.append(load.copy([recompute(build, ops.address(load), known)]))
        phi = Instruction("phi", load.type, [first, store.operands[0]], blocks=[before, header])
        header.instructions.insert(0, phi)
        carried[load] = phi
    if carried:
        function.replace(carried)
        remove_dead_code(function)
    return bool(carried)


def _find_pairs(loop: Loop, addresses: Addresses) -> Iterator[tuple[Instruction, Instruction]]:
    """Each load, with the store that has written its bytes one iteration earlier."""
    code = loop.header.instructions
    stores = [inst for inst in code[:-1] if ops.has_effect(inst)]
    if len(loop.blocks) > 1 or len(code) > _MAX_INSTRUCTIONS or not stores:
        return
    if not all(inst.op == "store" and ops.is_plain_access(inst) for inst in stores):
        return
    inside, steady = set(code), steady_counters(loop, addresses.bits)
    early = early_costs(code, _MAX_ADDRESS_INSTRUCTIONS, lambda v: v in steady or v not in inside)
    for load in (inst for inst in code if inst.op == "load" and ops.address(inst) in early):
        root, place = addresses.of(load)
        rivals = [each for each in stores if not are_separate(root, addresses.of(each).root)]
        if len(rivals) != 1 or not inside.intersection([root, *place.terms]) <= steady:
            continue
        (store,), step = rivals, addresses.motion(loop, load)
        store_root, store_place = addresses.of(store)
        if (
            (store_root, store_place.terms, step.terms) == (root, place.terms, {})
            and signed(store_place.offset - place.offset - step.offset, addresses.bits) == 0
            and abs(signed(step.offset, addresses.bits)) >= load.type.size
            and store.operands[0].type is load.type
        ):
            yield load, store

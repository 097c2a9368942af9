"""Loops in which each work-item walks along a row of its own, far from those of its neighbours.

Needs: normal loops.
"""

from weftcl.compiler.analysis.addresses import Addresses, are_separate
from weftcl.compiler.analysis.data_branches import decided_by_ids
from weftcl.compiler.analysis.early import early_costs
from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Loop
from weftcl.compiler.ir.values import Instruction, Value
from weftcl.protocol.tuples import NamedTuple

_MAX_INSTRUCTIONS = 500
_MAX_COPIES = 8
_MAX_EARLY_COST = 16
_LONGEST_STEP_BYTES = 64


class RowWalk(NamedTuple):
    copies: int
    """How many iterations are to run as one."""
    accesses: list[Instruction]
    """Those whose copies can then move as one piece."""
    is_ragged: bool
    """Whether data ends the rows, as in a sparse matrix. Then some lane is mostly near its end."""


def find_row_walk(loop: Loop, addresses: Addresses, piece_bytes: int) -> RowWalk | None:
    divergence, code, latch = addresses.divergence, list(loop.instructions()), loop.latches[0]
    if not (loop.is_innermost and latch.terminator.operands) or 2 * len(code) > _MAX_INSTRUCTIONS:
        return None
    certain = (block for block in loop.blocks if divergence.graph.dominates(block, latch))
    steps = {
        inst: step
        for block in certain
        for inst in filter(ops.is_plain_access, block.instructions)
        if 0 < (step := abs(addresses.step(loop, inst))) <= _LONGEST_STEP_BYTES
        and _lanes_are_far_apart(inst, addresses, piece_bytes)
    }
    if not steps:
        return None
    inside, counters, (test,) = set(code), _counters(loop), latch.terminator.operands

    def is_steady(value: Value) -> bool:
        return value not in inside or value in counters

    foreseeable = counters | early_costs(code, _MAX_EARLY_COST, is_steady).keys()
    is_ragged = bool(divergence[test]) and test not in decided_by_ids(divergence.graph, divergence)
    is_pinned = is_ragged or any(map(_pins_accesses, code))
    plain = list(filter(ops.is_plain_access, code))

    def may_move(access: Instruction) -> bool:
        root, total = addresses.of(access)
        spacing = steps[access] if all(map(is_steady, (root, *total.terms))) else 0
        is_known = ops.address(access) in foreseeable
        return is_known and not is_pinned and _may_pass_branches(access, spacing, plain, addresses)

    accesses = [access for access in steps if len(loop.blocks) == 1 or may_move(access)]
    shortest = min((steps[access] for access in accesses), default=piece_bytes)
    copies = min(_MAX_COPIES, piece_bytes // shortest)
    if copies < 2 or copies * len(code) > _MAX_INSTRUCTIONS or test not in foreseeable:
        return None
    return RowWalk(copies, accesses, is_ragged)


def _counters(loop: Loop) -> set[Value]:
    """Those whose next values are known. A narrow one could come round within a few iterations."""
    return {
        phi
        for phi, counter in find_counters(loop).items()
        if counter.step and counter.at_latch is counter.advance and phi.type.bits > 8
    }


def _lanes_are_far_apart(access: Instruction, addresses: Addresses, piece_bytes: int) -> bool:
    root, _ = addresses.of(access)
    if isinstance(root, Instruction) and root.op == "alloca":
        return False
    stride = addresses.likely_stride(access)
    return stride is None or abs(stride) > piece_bytes


def _may_pass_branches(
    access: Instruction, spacing: int, accesses: list[Instruction], addresses: Addresses
) -> bool:
    """Whether a load may come ahead of some iterations, or a store behind them.

    `spacing` is the least distance between its addresses in any two iterations.
    """
    index = accesses.index(access)
    pairs = [(other, access) for other in accesses[:index]]
    pairs += [(access, other) for other in accesses[index + 1 :]]
    return all(_are_independent(first, second, spacing, addresses) for first, second in pairs)


def _pins_accesses(inst: Instruction) -> bool:
    is_slow_math = inst.detail.startswith("__weft_math_")
    is_harmless = inst.op == "br" or is_slow_math or ops.is_plain_access(inst)
    return ops.has_effect(inst) and not is_harmless


def _are_independent(
    first: Instruction, second: Instruction, spacing: int, addresses: Addresses
) -> bool:
    """As they are if each iteration loads an element of its own, and then stores it."""
    places = addresses.of(first), addresses.of(second)
    if first.op == second.op == "load" or are_separate(places[0].root, places[1].root):
        return True
    size = max(ops.accessed_value(each).type.size for each in (first, second))
    return first.op == "load" and ops.address(first) is ops.address(second) and size <= spacing

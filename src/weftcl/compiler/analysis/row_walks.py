"""Loops in which each work-item walks along a row of its own, far from those of its neighbours.

Needs: normal loops.
"""

from typing import NamedTuple

from weftcl.compiler.analysis.addresses import Addresses, are_separate
from weftcl.compiler.analysis.data_branches import decided_by_ids
from weftcl.compiler.analysis.early import early_costs
from weftcl.compiler.analysis.induction import find_counters
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.cfg import Loop
from weftcl.compiler.ir.values import Instruction, Value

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
    graph, code, latch = addresses.divergence.graph, list(loop.instructions()), loop.latches[0]
    if not (loop.is_innermost and latch.terminator.operands) or 2 * len(code) > _MAX_INSTRUCTIONS:
        return None
    certain = (i for b in loop.blocks if graph.dominates(b, latch) for i in b.instructions)
    steps = {
        inst: step
        for inst in filter(ops.is_plain_access, certain)
        if 0 < (step := abs(addresses.step(loop, inst))) <= _LONGEST_STEP_BYTES
        and _lanes_are_far_apart(inst, addresses, piece_bytes)
    }
    if not steps:
        return None
    foreseeable = _foreseeable(loop, code)
    divergence, (test,) = addresses.divergence, latch.terminator.operands
    is_ragged = bool(divergence[test]) and test not in decided_by_ids(graph, divergence)
    if len(loop.blocks) > 1:
        steps = {
            access: step
            for access, step in steps.items()
            if not is_ragged
            and ops.address(access) in foreseeable
            and _may_pass_branches(access, step, code, addresses)
        }
    copies = min(_MAX_COPIES, piece_bytes // min(steps.values(), default=piece_bytes))
    is_worthwhile = copies > 1 and copies * len(code) <= _MAX_INSTRUCTIONS
    return (
        RowWalk(copies, list(steps), is_ragged) if is_worthwhile and test in foreseeable else None
    )


def _foreseeable(loop: Loop, code: list[Instruction]) -> set[Value]:
    """What the counters decide, so that it can be computed some iterations ahead."""
    inside = set(code)
    counters = {
        phi
        for phi, counter in find_counters(loop).items()
        if counter.step and counter.at_latch is counter.advance
    }
    costs = early_costs(code, _MAX_EARLY_COST, lambda v: v not in inside or v in counters)
    return {*counters, *costs}


def _lanes_are_far_apart(access: Instruction, addresses: Addresses, piece_bytes: int) -> bool:
    root, _ = addresses.of(access)
    if isinstance(root, Instruction) and root.op == "alloca":
        return False
    stride = addresses.likely_stride(access)
    return stride is None or abs(stride) > piece_bytes


def _may_pass_branches(
    access: Instruction, step: int, code: list[Instruction], addresses: Addresses
) -> bool:
    """Whether a load may come ahead of some iterations, or a store behind them."""
    if any(map(_pins_accesses, code)):
        return False
    accesses = list(filter(ops.is_plain_access, code))
    index = accesses.index(access)
    pairs = [(other, access) for other in accesses[:index]]
    pairs += [(access, other) for other in accesses[index + 1 :]]
    return all(_are_independent(first, second, step, addresses) for first, second in pairs)


def _pins_accesses(inst: Instruction) -> bool:
    is_slow_math = inst.detail.startswith("__weft_math_")
    return ops.has_effect(inst) and not (
        inst.op == "br" or is_slow_math or ops.is_plain_access(inst)
    )


def _are_independent(
    first: Instruction, second: Instruction, step: int, addresses: Addresses
) -> bool:
    """As they are if each iteration loads an element of its own, and then stores it."""
    places = addresses.of(first), addresses.of(second)
    if first.op == second.op == "load" or are_separate(places[0].root, places[1].root):
        return True
    size = max(ops.accessed_value(each).type.size for each in (first, second))
    return first.op == "load" and ops.address(first) is ops.address(second) and size <= step

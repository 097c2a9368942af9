"""Divide once for a vector where a kernel decodes a flat index into rows and columns.

Nearly always a vector's lanes have the same `i / n`, and neighbouring `i % n`. The code behind such
a division gets a copy for that case, in which rows are uniform and columns are contiguous.
Needs: normal loops. Leaves: loops that are no longer normal.
"""

from typing import Literal

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import add_incoming, clone_blocks, incoming, split_block
from weftcl.compiler.ir.types import I1, I32, I64
from weftcl.compiler.ir.values import (
    FALSE,
    Block,
    Function,
    Instruction,
    Value,
    constant,
    number_of,
)

_MAX_INSTRUCTIONS = 1500
_REMAINDERS = ("urem", "srem", "and")


def share_quotients(
    function: Function, graph: Graph, addresses: Addresses, width: int, axes: int
) -> int | Literal[False]:
    """Return the shortest row that is known, the width if none is, or False for no change."""
    indices = _feeding_addresses(graph, addresses.divergence)
    for block in sorted(graph.order, key=graph.depth, reverse=True):
        divisors = {
            inst: divisor
            for inst in block.instructions
            if inst in indices and (divisor := _row_length(inst, addresses, width))
        }
        if not divisors:
            continue
        loop = graph.loop_of.get(block)
        behind = [b for b in graph.dominated(block)[1:] if not loop or graph.contains(loop, b)]
        if sum(len(each.instructions) for each in (block, *behind)) <= _MAX_INSTRUCTIONS:
            _version(function, block, behind, divisors, axes)
            return min(number_of(divisor) or width for divisor in divisors.values())
    return False


def _feeding_addresses(graph: Graph, divergence: Divergence) -> set[Value]:
    """Behind a choice that differs between lanes, an address would gain nothing."""
    rare = graph.rare_blocks()
    usual = (inst for block in graph.order if block not in rare for inst in block.instructions)
    pending = [ops.address(inst) for inst in usual if ops.is_plain_access(inst)]
    found = set(pending)
    for value in pending:
        if not isinstance(value, Instruction) or value.op == "load":
            continue
        if value.op != "select" or not divergence[value.operands[0]] & LANE:
            fresh = [operand for operand in value.operands if operand not in found]
            found.update(fresh)
            pending += fresh
    return found


def _row_length(inst: Instruction, addresses: Addresses, width: int) -> Value | None:
    """The divisor, if an instruction divides neighbouring positions into rows of many lanes."""
    if inst.op not in {*ops.DIVISIONS, "lshr", "ashr", "and"} or inst.type not in (I32, I64):
        return None
    position, divisor = inst.operands
    number = number_of(divisor)
    if inst.op not in ops.DIVISIONS:
        if number is None or not 0 < number < (2**30 if inst.op == "and" else 30):
            return None
        number = number + 1 if inst.op == "and" else 1 << number
        divisor = constant(inst.type, number)
        if number.bit_count() > 1:
            return None
    if addresses.divergence[divisor] & LANE or (number is not None and number < width):
        return None
    if isinstance(position, Instruction) and position.op == "select":
        position = position.operands[2]  # A safe division negates its dividend to divide by -1.
    step = addresses.lane_step(addresses.affine.of(position, 32))
    return divisor if step and 0 < step * width <= (number or width) else None


def _version(
    function: Function,
    block: Block,
    behind: list[Block],
    divisors: dict[Instruction, Value],
    axes: int,
) -> None:
    rest = _split_before(function, block, divisors)
    later = set(rest.instructions)
    build, shared = Builder(function, block), dict[Value, Value]()
    straddles: Value = FALSE
    for inst, divisor in divisors.items():
        if later.isdisjoint(inst.operands):
            build.place = inst.place
            quotient, remainder, fails = _divide_first_lane(build, inst.operands[0], divisor)
            shared[inst] = remainder if inst.op in _REMAINDERS else quotient
            straddles = build.binary("or", straddles, fails)

    copies: dict[Value, Value] = {}
    twins = clone_blocks([rest, *behind], copies)
    function.blocks += twins.values()
    for source, twin in twins.items():
        for target in (target for target in source.successors if target not in twins):
            for phi in target.phis():
                value = incoming(phi, source)
                add_incoming(phi, copies.get(value, value), twin)
    some_straddle = build.append(Instruction("any", I1, [straddles], numbers=(axes,)))
    build.branch(some_straddle, twins[rest], rest, likely=False)
    function.replace(shared)


def _split_before(function: Function, block: Block, divisions: dict[Instruction, Value]) -> Block:
    """Cut at the first division, and keep above the cut all that can be computed there."""
    rest = split_block(function, block, block.instructions.index(next(iter(divisions))))
    later: dict[Instruction, None] = {}
    for inst in rest.instructions:
        is_ready = ops.is_speculatable(inst) and later.keys().isdisjoint(inst.operands)
        if is_ready and inst not in divisions:
            block.instructions.append(inst)
        else:
            later[inst] = None
    rest.instructions = list(later)
    return rest


def _divide_first_lane(build: Builder, dividend: Value, divisor: Value) -> tuple[Value, ...]:
    """The quotient and remainder if all lanes have lane 0's quotient, and where they do not."""
    first = build.append(Instruction("first_lane", dividend.type, [build.freeze(dividend)]))
    quotient = build.binary("udiv", first, divisor)
    remainder = build.binary("sub", dividend, build.mul(quotient, divisor))
    # With no sign bit set nothing wraps, and signed and unsigned results agree.
    signs = build.binary("or", dividend, build.binary("or", first, divisor))
    fails = build.binary("or", build.icmp("uge", remainder, divisor), build.icmp("slt", signs, 0))
    return quotient, remainder, build.freeze(fails)

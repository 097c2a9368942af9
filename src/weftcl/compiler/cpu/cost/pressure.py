"""The two limits on straight code beside its count of operations: dependences and registers."""

from collections import defaultdict
from collections.abc import Mapping

from weftcl.compiler.analysis.lanes import COLUMN, ROW
from weftcl.compiler.cpu.cost.instructions import Pattern, Prices
from weftcl.compiler.ir.cfg import Loop
from weftcl.compiler.ir.values import Instruction, Value

_BRIEF_INSTRUCTIONS = 4
"""A value that is used up within so many is never spilled."""
_SHARED_REGISTERS = 3


def longest_path(latencies: dict[Instruction, int], phis: list[Instruction] | None) -> int:
    """Cycles along dependent instructions: any, or from a loop's phis round to them again."""
    finish: dict[Value, int] = dict.fromkeys(phis or (), 0)
    for inst, latency in latencies.items():
        ready = 0 if phis is None else -1
        for operand in inst.operands:
            if operand in finish and finish[operand] > ready:
                ready = finish[operand]
        if ready >= 0 and inst not in finish:
            finish[inst] = ready + latency
    ends = [operand for phi in phis for operand in phi.operands] if phis else latencies
    return max((finish.get(end, 0) for end in ends), default=0)


def lasting_registers(code: list[Instruction], prices: Prices) -> int:
    """The registers of all values that a lack of registers could send to the stack."""
    last_use = {operand: n for n, inst in enumerate(code) for operand in inst.operands}
    return sum(
        prices.registers(inst)
        for n, inst in enumerate(code)
        if not 0 <= last_use.get(inst, n) - n <= _BRIEF_INSTRUCTIONS
    )


def peak_registers(
    code: list[Instruction],
    loop: Loop | None,
    prices: Prices,
    patterns: Mapping[Instruction, Pattern],
) -> defaultdict[int, int]:
    """By axes, at the point where most are live.

    Values from outside a loop do not count: instructions can read them from the stack.
    """
    inside, divergence = set(code), prices.divergence
    phis = loop.header.phis() if loop else []
    live = {operand for phi in phis for operand in phi.operands if operand in inside}
    now = defaultdict(int, {0: _SHARED_REGISTERS})
    for value in live:
        now[divergence[value] & (COLUMN | ROW)] += prices.registers(value)
    peak = now.copy()
    for inst in reversed(code):
        if inst.op == "phi":
            continue
        if inst in live:
            live.remove(inst)
            now[divergence[inst] & (COLUMN | ROW)] -= prices.registers(inst)
        for operand in inst.operands:
            if operand in inside and operand not in live:
                assert isinstance(operand, Instruction)
                # A plain load can be an instruction's memory operand.
                if operand.op != "load" or patterns[operand] is not Pattern.TOGETHER:
                    live.add(operand)
                    now[divergence[operand] & (COLUMN | ROW)] += prices.registers(operand)
        if now[COLUMN | ROW] + now[COLUMN] > peak[COLUMN | ROW] + peak[COLUMN]:
            peak = now.copy()
    return peak

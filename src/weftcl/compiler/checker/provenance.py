"""Carry beside each pointer the allocation that it came from, and how far it has moved.

A pointer that comes out of memory or from an integer is `ANYWHERE`, and is looked up when used.
Needs: blocks with definitions before uses.
"""

from weftcl.compiler.checker.allocations import Allocations
from weftcl.compiler.ir.builder import Builder, before_terminator
from weftcl.compiler.ir.types import I32, I64, PointerType
from weftcl.compiler.ir.values import (
    Constant,
    Function,
    Instruction,
    Value,
    constant,
    number_of,
)
from weftcl.protocol.checks import ANYWHERE, NULL
from weftcl.protocol.tuples import NamedTuple

_LARGEST_UNIT = 128
_SOURCES = {
    **dict.fromkeys(("gep", "addrspacecast", "bitcast", "freeze"), slice(0, 1)),
    "select": slice(1, 3),
    "phi": slice(None),
}
"""The operands that a pointer is derived from."""


class Origin(NamedTuple):
    """A pointer lies `steps * unit` bytes into allocation `number`, one of `candidates`.

    `unit` is a power of two. Counting in it makes the test of `p[i]` a comparison of `i` alone.
    """

    candidates: frozenset[int]
    unit: int
    number: Value = constant(I32, NULL)
    steps: Value = constant(I64, 0)

    def steps_of(self, build: Builder, unit: int) -> Value:
        return build.mul(self.steps, self.unit // unit)


class Origins(dict[Value, Origin]):
    def __missing__(self, key: Value) -> Origin:
        """Any other constant is NULL or undefined. Any other parameter is never accessed."""
        return Origin(frozenset([NULL]), _LARGEST_UNIT)


def trace_pointers(function: Function, allocations: Allocations) -> Origins:
    origins = Origins()
    for base, allocation in allocations.by_base.items():
        number = allocation.number
        origins[base] = Origin(frozenset([number]), _LARGEST_UNIT, constant(I32, number))
    pointers = [
        inst
        for inst in function.instructions()
        if isinstance(inst.type, PointerType) and inst not in origins
    ]
    _find_candidates(pointers, origins)
    pending = set(pointers)
    for block in function.blocks:
        instructions, block.instructions = block.instructions, []
        build = Builder(function, block)
        for inst in instructions:
            build.append(inst)
            if inst in pending:
                source, steps = _follow(build, inst, origins)
                origins[inst] = origins[inst]._replace(number=source, steps=steps)
    for inst in pointers:
        if inst.op == "phi":
            _complete(function, inst, origins)
    return origins


def _find_candidates(pointers: list[Instruction], origins: Origins) -> None:
    origins.update(dict.fromkeys(pointers, Origin(frozenset(), _LARGEST_UNIT)))
    changed = True
    while changed:
        changed = False
        for inst in pointers:
            found = Origin(frozenset([ANYWHERE]), 1)
            if inst.op in _SOURCES:
                sources = [origins[each] for each in inst.operands[_SOURCES[inst.op]]]
                unit = min(source.unit for source in sources)
                if inst.op == "gep" and (step := inst.numbers[0] * _constant_factor(inst)):
                    unit = min(unit, step & -step)
                found = Origin(frozenset().union(*(each.candidates for each in sources)), unit)
            changed |= found != origins[inst]
            origins[inst] = found


def _constant_factor(gep: Instruction) -> int:
    number = number_of(gep.operands[1])
    return 1 if number is None else number


def _follow(build: Builder, inst: Instruction, origins: Origins) -> tuple[Value, Value]:
    if inst.op not in _SOURCES:
        return constant(I32, ANYWHERE), build.cast("ptrtoint", inst, I64)
    candidates, unit, *_ = origins[inst]
    if inst.op == "phi":
        number = build.phi(I32) if len(candidates) > 1 else constant(I32, min(candidates))
        return number, build.phi(I64)
    first, *others = (origins[each] for each in inst.operands[_SOURCES[inst.op]])
    index = first.steps_of(build, unit)
    if inst.op == "select":
        condition, (second,) = inst.operands[0], others
        index = build.select(condition, index, second.steps_of(build, unit))
        return build.select(condition, first.number, second.number), index
    if inst.op == "gep":
        step = inst.numbers[0] * _constant_factor(inst) // unit
        if number_of(inst.operands[1]) is not None:
            return first.number, build.add(index, step)
        steps = build.resize(inst.operands[1], I64, signed=True)
        return first.number, build.add(index, build.mul(steps, step))
    return first.number, index


def _complete(function: Function, phi: Instruction, origins: Origins) -> None:
    _, unit, number, index = origins[phi]
    for value, source in zip(phi.operands, phi.blocks, strict=True):
        with before_terminator(function, source) as build:
            incoming = origins[value].number, origins[value].steps_of(build, unit)
        for mirror, operand in zip((number, index), incoming, strict=True):
            if not isinstance(mirror, Constant):
                assert isinstance(mirror, Instruction)
                mirror.operands.append(operand)
                mirror.blocks.append(source)

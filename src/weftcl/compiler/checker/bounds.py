"""Carry out an access only if it is aligned and lies inside its allocation. A bad read gives 0."""

from collections.abc import Callable, Sequence

from weftcl.compiler.checker.accesses import Access
from weftcl.compiler.checker.allocations import Allocation, Allocations
from weftcl.compiler.checker.provenance import Origin
from weftcl.compiler.checker.reporter import Reporter
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.types import I1, I32, I64, VOID
from weftcl.compiler.ir.values import (
    TRUE,
    Instruction,
    Value,
    constant,
    number_of,
    undefined,
    zero,
)
from weftcl.protocol.checks import ANYWHERE

_LONGEST_COPY = 2**62


def guard(
    build: Builder,
    inst: Instruction,
    accesses: Sequence[Access],
    allocations: Allocations,
    reporter: Reporter,
    perform: Callable[[Builder, Instruction, Sequence[Access]], Value],
) -> Value:
    """`perform` builds the access itself. The result stands for `inst`."""
    verdicts = [_judge(build, access, allocations, reporter) for access in accesses]
    allowed: Value = TRUE
    for _, is_good in verdicts:
        allowed = build.binary("and", allowed, is_good)

    def carry_out() -> list[Value]:
        result = perform(build, inst.copy(inst.operands), [access for access, _ in verdicts])
        return [] if inst.type is VOID else [result]

    def refuse() -> list[Value]:
        for access, is_good in verdicts:
            with build.when(build.invert(is_good) if len(verdicts) > 1 else TRUE):
                reporter.report_access(build, "access", access)
        return [] if inst.type is VOID else [zero(inst.type)]

    results = carry_out() if allowed is TRUE else build.either(allowed, carry_out, refuse, True)
    return results[0] if results else undefined(VOID)


def _judge(
    build: Builder, access: Access, allocations: Allocations, reporter: Reporter
) -> tuple[Access, Value]:
    """The access with its allocation looked up, and whether it is allowed."""
    is_aligned = _is_aligned(build, access)
    if ANYWHERE in access.origin.candidates:
        access = access._replace(origin=_look_up(build, access, allocations))
    origin = access.origin
    first, *others = sorted(origin.candidates)
    inside = _is_inside(build, access, allocations[first])
    for number in others:
        is_this = build.icmp("eq", origin.number, number)
        inside = build.select(is_this, _is_inside(build, access, allocations[number]), inside)
    if ANYWHERE in origin.candidates:
        (inside,) = build.either(
            build.icmp("eq", origin.number, ANYWHERE),
            lambda: [reporter.is_in_svm(build, origin.steps, access.size)],
            lambda: [inside],
        )
    return access, build.binary("and", inside, is_aligned)


def _is_aligned(build: Builder, access: Access) -> Value:
    """An allocation's own start is the platform's to align, so only the offset counts."""
    origin = access.origin
    if access.align <= origin.unit:
        return TRUE
    return _compare(build, "eq", build.binary("and", origin.steps, access.align // origin.unit - 1))


def _look_up(build: Builder, access: Access, allocations: Allocations) -> Origin:
    """Find the allocation that holds the address of a pointer from `ANYWHERE`."""
    candidates, unit, number, index = access.origin
    is_unknown = build.icmp("eq", number, ANYWHERE)
    for allocation in allocations.in_reach_of(access.address.type):
        assert allocation.base is not None
        start = build.cast("ptrtoint", allocation.base, I64)
        offset = build.binary("sub", access.origin.steps, start)
        before, after = (build.resize(n, I64) for n in (allocation.before, allocation.readable))
        holds = build.icmp("ult", build.add(offset, before), build.add(before, after))
        holds = build.binary("and", is_unknown, holds)
        number = build.select(holds, constant(I32, allocation.number), number)
        index = build.select(holds, offset, index)
        candidates |= {allocation.number}
    return Origin(candidates, unit, number, index)


def _is_inside(build: Builder, access: Access, allocation: Allocation) -> Value:
    _, unit, _, index = access.origin
    end, size = allocation.writable if access.writes else allocation.readable, access.size
    if number_of(size) is None:
        size = build.pure_call("llvm.umin", I64, size, constant(I64, _LONGEST_COPY))
        end = build.resize(end, I64)
    room = build.add(build.binary("sub", end, build.resize(size, end.type)), unit)
    lowest = build.binary("sub", constant(I64, 0), _in_units(build, allocation.before, unit))
    below_end = _compare(build, "slt", index, _in_units(build, room, unit))
    return build.binary("and", below_end, _compare(build, "sge", index, lowest))


def _in_units(build: Builder, size: Value, unit: int) -> Value:
    if (number := number_of(size)) is not None:
        return constant(I64, number // unit)
    return build.resize(build.binary("ashr", size, unit.bit_length() - 1), I64, signed=True)


def _compare(build: Builder, predicate: str, left: Value, right: Value | None = None) -> Value:
    """Most accesses to private variables are settled here, which spares LLVM their branches."""
    right = right or constant(I64, 0)
    a, b = number_of(left), number_of(right)
    if a is None or b is None:
        return build.icmp(predicate, left, right)
    return constant(I1, {"eq": a == b, "slt": a < b, "sge": a >= b}[predicate])

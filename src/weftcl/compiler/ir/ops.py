"""The kinds of instruction, and what they may do beside computing a value."""

from collections.abc import Iterator

from weftcl.compiler.ir.values import FALSE, TRUE, Instruction, Parameter, Value, number_of

DIVISIONS = frozenset({"sdiv", "udiv", "srem", "urem"})
BINARY = DIVISIONS | {
    *("add", "sub", "mul", "shl", "lshr", "ashr", "and", "or", "xor"),
    *("fadd", "fsub", "fmul", "fdiv", "frem"),
}
CASTS = frozenset(
    {
        *("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"),
        *("ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast"),
    }
)
ELEMENTWISE = BINARY | CASTS | {"icmp", "fcmp", "fneg", "select", "freeze", "gep"}
ATOMICS = frozenset({"atomicrmw", "cmpxchg"})
ATOMIC_EXTREMES = {"max": "smax", "min": "smin", "umax": "umax", "umin": "umin"}
"""The intrinsic that each of these atomic operations applies."""
ACCESSES = ATOMICS | {"load", "store"}
TERMINATORS = frozenset({"br", "ret", "unreachable"})
SWAPPED = {"ult": "ugt", "ule": "uge", "slt": "sgt", "sle": "sge", "eq": "eq", "ne": "ne"}
"""The integer predicate that gives the same result on swapped operands."""
SWAPPED |= {after: before for before, after in SWAPPED.items()}
NEGATED = {"ult": "uge", "ule": "ugt", "slt": "sge", "sle": "sgt", "eq": "ne"}
NEGATED |= {after: before for before, after in NEGATED.items()}
_EFFECTS = ATOMICS | TERMINATORS | {"store", "stream", "fence", "prefetch", "set"}
_NOT_MOVABLE = _EFFECTS | {"load", "phi", "alloca", "get", "any"}


PURE, WIDENABLE = "pure", "widenable"
"""The flags of a call with no effects, and of one to a function that a whole vector can run."""


def address_index(access: Instruction) -> int:
    return 1 if access.op == "store" else 0


def address(access: Instruction) -> Value:
    return access.operands[address_index(access)]


def accessed_value(access: Instruction) -> Value:
    """A value of the type that the access moves."""
    if access.op == "load":
        return access
    return access.operands[0 if access.op == "store" else 1]


def as_logic(condition: Instruction) -> tuple[str, list[Value]]:
    """The operation and its operands, with the selects of `&&` and `||` as `and` and `or`."""
    operands = condition.operands
    if condition.op == "select" and operands[1] is TRUE:
        return "or", [operands[0], operands[2]]
    if condition.op == "select" and operands[2] is FALSE:
        return "and", operands[:2]
    return condition.op, operands


def implied_tests(condition: Value, outcome: bool) -> Iterator[tuple[Instruction, bool]]:
    """The comparisons whose outcomes follow from that of a condition."""
    pending, seen = [(condition, outcome)], set()
    while pending:
        value, holds = pending.pop()
        if not isinstance(value, Instruction) or value in seen:
            continue
        seen.add(value)
        op, operands = as_logic(value)
        if op == ("and" if holds else "or"):
            pending += ((operand, holds) for operand in operands)
        elif op == "xor" and operands[1] is TRUE:
            pending.append((operands[0], not holds))
        elif op == "icmp":
            yield value, holds


def is_plain_access(inst: Instruction) -> bool:
    """A load or store that is neither atomic nor volatile."""
    return inst.op in ("load", "store") and not inst.flags


def has_effect(inst: Instruction) -> bool:
    """Whether the instruction must stay even if nothing uses its result."""
    if inst.op == "call":
        return inst.flags != "pure"
    return inst.op in _EFFECTS or (inst.op == "load" and bool(inst.flags))


def can_trap(inst: Instruction) -> bool:
    return inst.op in DIVISIONS and number_of(inst.operands[1]) in (None, 0, -1)


def is_speculatable(inst: Instruction) -> bool:
    """Whether the instruction is harmless on any operands, and depends on nothing else."""
    if inst.op == "call":
        return inst.flags == "pure"
    if inst.op == "load":
        return not (inst.flags or inst.masked) and _reads_constant(inst)
    return inst.op not in _NOT_MOVABLE and not can_trap(inst)


def _reads_constant(load: Instruction) -> bool:
    """As it does in an image's size, or in a field of a struct that is passed by value."""
    place, offset = address(load), 0
    while isinstance(place, Instruction) and place.op == "gep":
        if (index := number_of(place.operands[1])) is None:
            return False
        offset += index * place.numbers[0]
        place = place.operands[0]
    return isinstance(place, Parameter) and 0 <= offset <= place.constant_bytes - load.type.size


def drop_poison_flags(inst: Instruction) -> None:
    """For an instruction that will also run where `nsw` and its kin do not hold."""
    if inst.op in ELEMENTWISE:
        inst.op = "add" if inst.op == "or" and inst.flags == "disjoint" else inst.op
        inst.flags = ""

"""Spare the shuffles that sort an array of `float4` and its like into one vector for each field.

Where all fields go through the same operations from their loads to their stores, it does not matter
which lane of which vector holds an element. So the vectors are taken as they lie in memory.
Needs: planned accesses.
"""

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import LANE
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.plans import Strided
from weftcl.compiler.ir.types import StructType
from weftcl.compiler.ir.values import Function, Instruction, Value
from weftcl.compiler.lower.simplify import remove_dead_code

_LANE_BY_LANE = ops.ELEMENTWISE - {"gep"} | {"phi"}


def keep_element_order(function: Function, divergence: Divergence, width: int) -> bool:
    """Return whether anything changed."""
    alike = _find_alike(function, divergence)
    if not alike:
        return False
    runs: dict[Value, list[Value]] = {}

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst not in alike:
            return None
        if inst.op in ops.ACCESSES:
            runs[inst] = _move_runs(build, inst, width)
            return runs[inst][0]
        return runs[inst.operands[0]][inst.numbers[0]] if inst.op == "extractvalue" else None

    rewrite(function, expand)
    remove_dead_code(function)
    return True


def _find_alike(function: Function, divergence: Divergence) -> set[Instruction]:
    """Stores and all that leads to them, where nothing sees the order of the elements."""
    stores = [inst for inst in function.instructions() if inst.op == "store" and _is_dense(inst)]
    if not stores:
        return set()
    alike, spoiled = _trace_fields(function, divergence, stores)
    users = function.users()
    spoiled += [inst for inst in alike if not alike.issuperset(users[inst])]
    while spoiled:
        if isinstance(value := spoiled.pop(), Instruction) and value in alike:
            alike.remove(value)
            spoiled += [*users[value], *value.operands]
    return alike


def _trace_fields(
    function: Function, divergence: Divergence, stores: list[Instruction]
) -> tuple[set[Instruction], list[Value]]:
    """Go back from the stores while all fields fare alike. Also return where that stops."""
    block_of = {inst: block for block in function.blocks for inst in block.instructions}
    alike, stops = set(stores), list[Value]()
    pending: list[tuple[Instruction, tuple[Value, ...]]] = []
    for store in stores:
        alike.update(inserts := _inserts(store))
        pending.append((store, tuple(insert.operands[1] for insert in inserts)))
    seen = set()
    while pending:
        user, fields = pending.pop()
        if fields in seen or (len({*fields}) == 1 and not divergence[fields[0]] & LANE):
            continue
        code = [f for f in fields if isinstance(f, Instruction) and divergence[f] & LANE]
        kinds = {(block_of[i], i.op, i.type, i.detail, i.flags, *i.blocks) for i in code}
        if len(code) < len(fields) or len(kinds) > 1:
            stops.append(user)
        elif load := _whole_load(code):
            alike.update([load, *code])
        elif code[0].op in _LANE_BY_LANE or code[0].flags == "pure":
            alike.update(code)
            seen.add(fields)
            pending += ((code[0], each) for each in zip(*(i.operands for i in code), strict=True))
        else:
            stops.append(user)
    return alike, stops


def _is_dense(access: Instruction) -> bool:
    """Whether all lanes move structs that follow one another without a gap."""
    type = ops.accessed_value(access).type
    if access.masked or not isinstance(access.plan, Strided) or not isinstance(type, StructType):
        return False
    return access.plan.stride * 8 == sum(field.bits for field in type.fields)


def _inserts(store: Instruction) -> list[Instruction]:
    """What puts each field into the stored struct."""
    inserts, whole = [], store.operands[0]
    while isinstance(whole, Instruction):
        inserts.append(whole)
        whole = whole.operands[0]
    return inserts[::-1]


def _whole_load(code: list[Instruction]) -> Instruction | None:
    """The load of which these are all the fields, in order."""
    load = code[0].operands[0] if code[0].op == "extractvalue" else None
    if not (isinstance(load, Instruction) and load.op == "load" and _is_dense(load)):
        return None
    assert load.plan
    fields = [("extractvalue", [load], (n,)) for n in range(len(load.plan.offsets))]
    return load if [(inst.op, inst.operands, inst.numbers) for inst in code] == fields else None


def _move_runs(build: Builder, access: Instruction, width: int) -> list[Value]:
    """One contiguous access for each field."""
    type = ops.accessed_value(access).type
    assert isinstance(type, StructType)
    stored = [insert.operands[1] for insert in _inserts(access)] if access.op == "store" else []
    runs: list[Value] = []
    for n, field in enumerate(type.fields):
        address = build.gep(ops.address(access), n * width * field.size)
        run = access.copy([stored[n], address]) if stored else access.copy([address], field)
        run.plan = Strided(field.size)
        runs.append(build.append(run))
    return runs

"""The integer parameters that a kernel only computes with, as it does with a seed or a key.

Knowing their values saves next to nothing, unlike knowing a bound or a divisor.
"""

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.types import IntType
from weftcl.compiler.ir.values import Constant, Function, Instruction, Value


def find_data_arguments(function: Function, count: int) -> tuple[int, ...]:
    """Indices among the first `count` parameters. Blocks must have definitions before uses."""
    parameters = function.parameters[:count]
    integers = {p: n for n, p in enumerate(parameters) if isinstance(p.type, IntType)}
    # These values are computed from parameters alone. Each has a bit for those that go into it.
    sources: dict[Value, int] = {parameter: 1 << n for parameter, n in integers.items()}
    steering = 0
    for inst in function.instructions():
        if sources.keys().isdisjoint(inst.operands):
            continue
        steering |= _union(sources, _steering_operands(inst))
        if all(each in sources or isinstance(each, Constant) for each in inst.operands):
            sources[inst] = _union(sources, inst.operands)
    return tuple(n for n in integers.values() if not steering >> n & 1)


def _steering_operands(inst: Instruction) -> list[Value]:
    if inst.op in ops.DIVISIONS:
        return inst.operands[1:]
    is_bound = inst.op == "icmp" and inst.detail not in ("eq", "ne")
    # What becomes of the value in a callee or a vector is not followed.
    is_lost = inst.op == "insertelement" or (inst.op == "call" and "llvm." not in inst.detail)
    return inst.operands if is_bound or is_lost else []


def _union(sources: dict[Value, int], values: list[Value]) -> int:
    bits = 0
    for value in values:
        bits |= sources.get(value, 0)
    return bits

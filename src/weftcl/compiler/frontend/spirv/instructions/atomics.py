"""Atomics, fences and barriers. As in the library, every atomic is served at the widest scope."""

from weftcl.compiler.frontend.spirv import spelling
from weftcl.compiler.frontend.spirv.binary import Malformed
from weftcl.compiler.frontend.spirv.body import Body, Handler, Operation
from weftcl.compiler.frontend.spirv.grammar import SCOPES
from weftcl.compiler.frontend.spirv.types import I32, VOID, Value, constant, integer

_UPDATES = {
    "AtomicExchange": "xchg",
    "AtomicIAdd": "add",
    "AtomicISub": "sub",
    "AtomicIIncrement": "add",
    "AtomicIDecrement": "sub",
    "AtomicSMin": "min",
    "AtomicUMin": "umin",
    "AtomicSMax": "max",
    "AtomicUMax": "umax",
    "AtomicAnd": "and",
    "AtomicOr": "or",
    "AtomicXor": "xor",
    "AtomicFAddEXT": "fadd",
    "AtomicFMinEXT": "fmin",
    "AtomicFMaxEXT": "fmax",
}
_ACQUIRE, _RELEASE, _ACQUIRE_RELEASE, _SEQUENTIAL = 0x2, 0x4, 0x8, 0x10
_FENCES = {0x100: 1, 0x200: 2, 0x800: 4}
"""The CLK_*_MEM_FENCE for each bit of the memory semantics."""
_C_ORDERS = {"acquire": 2, "release": 3, "acq_rel": 4, "seq_cst": 5}
_C_SCOPES = {"Invocation": 0, "Workgroup": 1, "Device": 2, "CrossDevice": 3, "Subgroup": 4}
_GROUPS = {"Workgroup": "work_group", "Subgroup": "sub_group"}


def group_of(body: Body, scope: int) -> str:
    """How OpenCL C's functions for this scope of execution begin."""
    number = body.value(scope).number
    if number is None or SCOPES.get(number) not in _GROUPS:
        raise Malformed("its scope is not the constant Workgroup or Subgroup")
    return _GROUPS[SCOPES[number]]


def _ordering(body: Body, semantics: int, reads: bool = True, writes: bool = True) -> str:
    """Semantics that are no constant get the strongest order."""
    bits = body.value(semantics).number
    if bits is None or bits & _SEQUENTIAL:
        return "seq_cst"
    acquires = reads and bool(bits & (_ACQUIRE | _ACQUIRE_RELEASE))
    releases = writes and bool(bits & (_RELEASE | _ACQUIRE_RELEASE))
    return (("monotonic", "release"), ("acquire", "acq_rel"))[acquires][releases]


def _update(body: Body, operation: Operation) -> Value:
    pointer, _, semantics, *given = operation.operands
    is_flag = operation.name == "AtomicFlagTestAndSet"
    value = body.value(given[0]) if given else constant(I32 if is_flag else operation.type, 1)
    op = "xchg" if is_flag else _UPDATES[operation.name]
    text = f"atomicrmw {op} {body.value(pointer)}, {value} {_ordering(body, semantics)}"
    old = body.emit(value.type, text)
    return body.truth(old) if is_flag else old


def _load(body: Body, operation: Operation) -> Value:
    pointer, _, semantics = operation.operands
    type, order = operation.type, _ordering(body, semantics, writes=False)
    text = f"load atomic {type}, {body.value(pointer)} {order}, align {type.llvm.align}"
    return body.emit(type, text)


def _store(body: Body, operation: Operation) -> None:
    pointer, _, semantics, *given = operation.operands
    value = body.value(given[0]) if given else constant(I32, 0)
    order = _ordering(body, semantics, reads=False)
    body.do(f"store atomic {value}, {body.value(pointer)} {order}, align {value.type.llvm.align}")


def _compare_exchange(body: Body, operation: Operation) -> Value:
    pointer, _, if_equal, if_unequal, value, expected = operation.operands
    type = operation.type
    bits = integer(type.bits) if type.kind == "float" else type
    old, new = (body.cast("bitcast", each, bits) for each in body.values([expected, value]))
    orders = f"{_ordering(body, if_equal)} {_ordering(body, if_unequal, writes=False)}"
    pair = body.emit(bits, f"cmpxchg {body.value(pointer)}, {old}, {new} {orders}")
    return body.cast(
        "bitcast", body.emit(bits, f"extractvalue {{{bits}, i1}} {pair.text}, 0"), type
    )


def _barrier(body: Body, operation: Operation) -> None:
    *execution, scope, semantics = operation.operands
    bits, reach = body.value(semantics).number, body.value(scope).number
    flags = sum(flag for bit, flag in _FENCES.items() if bits is None or bits & bit)
    arguments = {spelling.layers(I32): flags}
    if execution:
        name = f"{group_of(body, execution[0])}_barrier"
    elif (order := _ordering(body, semantics)) in _C_ORDERS:
        name = "atomic_work_item_fence"
        arguments[spelling.named("memory_order")] = _C_ORDERS[order]
    else:
        return
    arguments[spelling.named("memory_scope")] = _C_SCOPES[SCOPES[reach or 0]]
    numbers = (constant(I32, number) for number in arguments.values())
    body.call(spelling.mangled(name, list(arguments)), VOID, *numbers)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys((*_UPDATES, "AtomicFlagTestAndSet"), _update),
    **dict.fromkeys(("AtomicStore", "AtomicFlagClear"), _store),
    **dict.fromkeys(("AtomicCompareExchange", "AtomicCompareExchangeWeak"), _compare_exchange),
    **dict.fromkeys(("ControlBarrier", "MemoryBarrier"), _barrier),
    "AtomicLoad": _load,
}

"""Loads, stores, copies and addresses."""

from weftcl.compiler.frontend.spirv.body import Body, Handler, Operation
from weftcl.compiler.frontend.spirv.declarations import power_of_two
from weftcl.compiler.frontend.spirv.folding import chain_operands
from weftcl.compiler.frontend.spirv.types import BOOL, I32, I64, Value, constant
from weftcl.protocol.tuples import NamedTuple

_VOLATILE, _ALIGNED = 1, 2
_WITH_AN_OPERAND = _ALIGNED | 0x8 | 0x10 | 0x10000 | 0x20000
_FENCE_TO_SEMANTICS = 8


class _Access(NamedTuple):
    is_volatile: bool
    alignment: int
    rest: list[int]
    """The operands behind these."""


def _access(pointer: Value, words: list[int]) -> _Access:
    mask = words[0] if words else 0
    alignment = power_of_two(words[1]) if mask & _ALIGNED else pointer.type.pointee.llvm.align
    count = 1 + (mask & _WITH_AN_OPERAND).bit_count()
    return _Access(bool(mask & _VOLATILE), alignment, words[count:])


def _load(body: Body, operation: Operation) -> Value:
    pointer = body.value(operation.operands[0])
    is_volatile, alignment, _ = _access(pointer, operation.operands[1:])
    op = "load volatile" if is_volatile else "load"
    return body.emit(operation.type, f"{op} {operation.type}, {pointer}, align {alignment}")


def _store(body: Body, operation: Operation) -> None:
    pointer, value = body.values(operation.operands[:2])
    is_volatile, alignment, _ = _access(pointer, operation.operands[2:])
    body.do(f"store{' volatile' * is_volatile} {value}, {pointer}, align {alignment}")


def _copy(body: Body, operation: Operation) -> None:
    """A second set of memory operands is the source's."""
    count = 3 if operation.name == "CopyMemorySized" else 2
    target, source, *sizes = body.values(operation.operands[:count])
    size = body.resize(sizes[0], I64) if sizes else constant(I64, target.type.pointee.llvm.size)
    words = operation.operands[count:]
    writing = _access(target, words)
    reading = _access(source, writing.rest or words)
    # Before SPIR-V 1.4, producers gave the target's alignment for both.
    alignment = reading.alignment if writing.rest else min(reading.alignment, _natural(source))
    is_volatile = constant(BOOL, writing.is_volatile or reading.is_volatile)
    body.do(
        f"call void @llvm.memcpy({target.type} align {writing.alignment} {target.text},"
        f" {source.type} align {alignment} {source.text}, {size}, {is_volatile})"
    )


def _natural(pointer: Value) -> int:
    return pointer.type.pointee.llvm.align


def _chain(body: Body, operation: Operation) -> Value:
    operands = body.values(operation.operands)
    flag = " inbounds" if "InBounds" in operation.name else ""
    text = f"getelementptr{flag} {chain_operands(operation.name, *operands)}"
    return body.emit(operands[0].type, text)._replace(origin=operands[0].origin)


def _difference(body: Body, operation: Operation) -> Value:
    first, second = body.values(operation.operands)
    distance = body.binary("sub", body.cast_pointer(first, I64), body.cast_pointer(second, I64))
    count = body.binary("sdiv", distance, first.type.pointee.llvm.size or 1)
    return body.resize(count, operation.type)


def _size_of(body: Body, operation: Operation) -> Value:
    size = body.value(operation.operands[0]).type.pointee.llvm.size
    return constant(operation.type.require("int"), size)


def _semantics_of(body: Body, operation: Operation) -> Value:
    flags = body.call("_Z9get_fencePU3AS4v", I32, body.value(operation.operands[0]))
    return body.binary("shl", flags, _FENCE_TO_SEMANTICS)


HANDLERS: dict[str, Handler] = {
    "Load": _load,
    "Store": _store,
    "CopyMemory": _copy,
    "CopyMemorySized": _copy,
    **{f"{bounds}{base}AccessChain": _chain for bounds in ("", "InBounds") for base in ("", "Ptr")},
    "PtrDiff": _difference,
    "SizeOf": _size_of,
    "GenericPtrMemSemantics": _semantics_of,
}

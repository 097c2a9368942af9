"""Vectors, arrays and structs as values."""

from weftcl.compiler.frontend.spirv.binary import Malformed
from weftcl.compiler.frontend.spirv.body import Body, Handler, Operation
from weftcl.compiler.frontend.spirv.types import Type, Value

_UNDEFINED_ELEMENT = 0xFFFFFFFF
_MAX_COPIED_BYTES = 65536


def _construct(body: Body, operation: Operation) -> Value:
    parts = body.values(operation.operands)
    if operation.type.require("vector", "array", "struct").kind == "vector":
        parts = [element for part in parts for element in body.elements(part)]
    if len(parts) != operation.type.count:
        raise Malformed(f"it has {len(parts)} parts, and its type {operation.type.count}")
    return body.compose(operation.type, parts)


def _extract(body: Body, operation: Operation) -> Value:
    value = body.value(operation.operands[0])
    for index in operation.operands[1:]:
        value = body.extract(value, index)
    return value


def _insert(body: Body, operation: Operation) -> Value:
    (part, whole), indices = body.values(operation.operands[:2]), operation.operands[2:]
    path = [whole]
    for index in indices[:-1]:
        path.append(body.extract(path[-1], index))
    for outer, index in zip(reversed(path), reversed(indices), strict=True):
        part = body.insert(outer, part, index)
    return part


def _by_variable_index(body: Body, operation: Operation) -> Value:
    op = "extractelement" if operation.name == "VectorExtractDynamic" else "insertelement"
    return body.emit(operation.type, f"{op} {', '.join(map(str, body.values(operation.operands)))}")


def _shuffle(body: Body, operation: Operation) -> Value:
    (first, second), picks = body.values(operation.operands[:2]), operation.operands[2:]
    if first.type.text == second.type.text:
        mask = ", ".join(f"i32 {0 if n == _UNDEFINED_ELEMENT else n}" for n in picks)
        return body.emit(
            operation.type, f"shufflevector {first}, {second}, <{len(picks)} x i32> <{mask}>"
        )
    elements = [*body.elements(first), *body.elements(second)]
    return body.compose(operation.type, [elements[n % _UNDEFINED_ELEMENT] for n in picks])


def _copy(body: Body, value: Value, type: Type) -> Value:
    """Structs that are alike are still two types."""
    if value.type.text == type.text:
        return value
    if type.require("array", "struct").count != value.type.count:
        raise Malformed("the two types are not alike")
    if not 0 < type.llvm.size <= _MAX_COPIED_BYTES:
        raise Malformed(f"only values of 1 to {_MAX_COPIED_BYTES} bytes can change their type")
    parts = [_copy(body, body.extract(value, n), type.part(n)) for n in range(type.count)]
    return body.compose(type, parts)


def _copy_object(body: Body, operation: Operation) -> Value:
    return _copy(body, body.value(operation.operands[0]), operation.type)


HANDLERS: dict[str, Handler] = {
    "CompositeConstruct": _construct,
    "CompositeExtract": _extract,
    "CompositeInsert": _insert,
    "VectorExtractDynamic": _by_variable_index,
    "VectorInsertDynamic": _by_variable_index,
    "VectorShuffle": _shuffle,
    "CopyObject": _copy_object,
    "CopyLogical": _copy_object,
    "Undef": lambda body, operation: Value(operation.type, "undef"),
}

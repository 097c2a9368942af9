"""Split OpenCL's vector types into their elements, so that each can be widened across work-items.

Swizzles then cost nothing. The pairs that `cmpxchg` and some intrinsics return are split too.
`plan_accesses` joins the loads and stores again.
Needs: blocks with definitions before uses.
"""

import functools
import math

from weftcl.compiler.errors import NotVectorizableError
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.bits import regroup
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I32, ArrayType, StructType, Type, VectorType, integer
from weftcl.compiler.ir.values import (
    Constant,
    Function,
    Instruction,
    Value,
    constant,
    literal,
    number_of,
    undefined,
)
from weftcl.compiler.lower.simplify import remove_dead_code

_COMPOSITE = (VectorType, StructType, ArrayType)
_REDUCE = "llvm.vector.reduce."


def scalarize(function: Function) -> None:
    splitter = _Splitter(function)
    rewrite(function, splitter.expand)
    for phi, elements in splitter.phis:
        for index, element in enumerate(elements):
            element.operands = [splitter.elements(value)[index] for value in phi.operands]
    function.replace(splitter.scalars)
    remove_dead_code(function)


class _Splitter:
    def __init__(self, function: Function) -> None:
        self.split: dict[Value, list[Value]] = {}
        self.scalars: dict[Value, Value] = {}
        self.phis: list[tuple[Instruction, list[Instruction]]] = []
        entry = function.blocks[0]
        rest, entry.instructions = entry.instructions, []
        for parameter in function.parameters:
            if isinstance(parameter.type, VectorType):
                lanes = range(parameter.type.count)
                self.split[parameter] = [
                    Builder(function, entry).extract(parameter, n) for n in lanes
                ]
        self._kept = set(entry.instructions)
        entry.instructions += rest

    def elements(self, value: Value) -> list[Value]:
        if not isinstance(value.type, _COMPOSITE):
            return [value]
        if isinstance(value, Constant):
            if isinstance(value.type, VectorType):
                return [value.element(index) for index in range(value.type.count)]
            return [literal(type, value.text) for type in _element_types(value)]
        return self.split[value]

    def expand(self, build: Builder, inst: Instruction) -> Value | None:
        values = (inst, *inst.operands)
        if inst in self._kept or not any(isinstance(value.type, _COMPOSITE) for value in values):
            return None
        results = self._results(build, inst)
        if isinstance(inst.type, _COMPOSITE):
            self.split[inst] = results
        elif results:
            self.scalars[inst] = results[0]
            return results[0]
        return undefined(inst.type)

    def _results(self, build: Builder, inst: Instruction) -> list[Value]:
        op, scalar = inst.op, inst.type.scalar
        types = _element_types(inst)
        if op == "phi":
            phis = [build.append(inst.copy([], type)) for type in types]
            self.phis.append((inst, phis))
            return list(phis)
        operands = [self.elements(operand) for operand in inst.operands]
        if op == "bitcast":
            return regroup(build, operands[0], scalar)
        if op in ("load", "store") and isinstance(ops.accessed_value(inst).type, VectorType):
            return _access(build, inst, operands[0], len(types if op == "load" else operands[0]))
        if op == "extractvalue":
            return [operands[0][inst.numbers[0]]]
        if op == "insertvalue":
            return _put(build, operands[0], inst.operands[1], constant(I32, inst.numbers[0]))
        if op == "ret":
            build.ret(*operands[0])
            return []
        if inst.flags == ops.WIDENABLE:
            return _call(build, inst, [element for each in operands for element in each], types)
        if op in ("call", "cmpxchg") and isinstance(inst.type, StructType):
            pair = build.append(inst.copy(inst.operands))
            parts = (
                Instruction("extractvalue", type, [pair], numbers=(n,))
                for n, type in enumerate(types)
            )
            return [build.append(part) for part in parts]
        if op == "shufflevector":
            both = operands[0] + operands[1]
            return [undefined(scalar) if lane < 0 else both[lane] for lane in inst.numbers]
        if op == "extractelement":
            return [_pick(build, operands[0], inst.operands[1])]
        if op == "insertelement":
            return _put(build, operands[0], *inst.operands[1:])
        if inst.detail.startswith(_REDUCE):
            operation = inst.detail.removeprefix(_REDUCE)
            flat = [element for operand in operands for element in operand]
            return [functools.reduce(functools.partial(_combine, build, operation), flat)]
        intrinsic = inst.detail.startswith("llvm.") and inst.flags == "pure"
        if op in ops.ELEMENTWISE or intrinsic:
            return [
                build.emit(inst.copy([each[index % len(each)] for each in operands], type))
                for index, type in enumerate(types)
            ]
        raise NotVectorizableError(
            f"`{inst.detail or op}` takes a vector or struct whole", inst.place
        )


def _element_types(value: Value) -> list[Type]:
    type = value.type
    if isinstance(type, VectorType):
        return [type.element] * type.count
    fields = list(type.fields) if isinstance(type, StructType) else [type]
    if any(isinstance(field, _COMPOSITE) for field in fields):
        raise NotVectorizableError(f"a value of type {type} is used whole")
    return fields


def _access(build: Builder, inst: Instruction, stored: list[Value], count: int) -> list[Value]:
    whole = ops.accessed_value(inst).type
    piece: Type = whole.scalar
    if piece.bits % 8:
        raise NotVectorizableError("a vector of bits is kept in memory", inst.place)
    if piece.size < 4:  # Small elements move faster as words, and come apart by shifts.
        piece = integer(8 * math.gcd(4, piece.size * count))
        count = whole.bits // piece.bits
    if inst.op == "store" and piece is not whole.scalar:
        stored = regroup(build, stored, piece)
    loaded: list[Value] = []
    for index in range(count):
        address = build.gep(ops.address(inst), index * piece.size)
        if inst.op == "load":
            access = inst.copy([address], piece)
            loaded.append(access)
        else:
            access = inst.copy([stored[index], address])
        access.align = math.gcd(inst.align, index * piece.size)
        build.append(access)
    return regroup(build, loaded, whole.scalar) if loaded and piece is not whole.scalar else loaded


def _call(
    build: Builder, call: Instruction, arguments: list[Value], types: list[Type]
) -> list[Value]:
    """The wide version of a function takes elements, and returns them as a struct."""
    if len(types) == 1:
        return [build.append(call.copy(arguments, types[0]))]
    whole = build.append(call.copy(arguments, StructType(types)))
    parts = (
        Instruction("extractvalue", type, [whole], numbers=(n,)) for n, type in enumerate(types)
    )
    return [build.append(part) for part in parts]


def _pick(build: Builder, elements: list[Value], index: Value) -> Value:
    if (number := number_of(index)) is not None:
        return elements[number % len(elements)]
    picked = elements[0]
    for number, element in enumerate(elements[1:], 1):
        picked = build.select(build.icmp("eq", index, number), element, picked)
    return picked


def _put(build: Builder, elements: list[Value], new: Value, index: Value) -> list[Value]:
    if (number := number_of(index)) is not None:
        return [new if at == number else old for at, old in enumerate(elements)]
    return [build.select(build.icmp("eq", index, at), new, old) for at, old in enumerate(elements)]


def _combine(build: Builder, operation: str, left: Value, right: Value) -> Value:
    if operation in ops.BINARY:
        return build.binary(operation, left, right)
    name = {"fmin": "minnum", "fmax": "maxnum"}.get(operation, operation).removeprefix("f")
    return build.pure_call(f"llvm.{name}", left.type, left, right)

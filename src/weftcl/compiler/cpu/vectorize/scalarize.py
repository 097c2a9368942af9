"""Split OpenCL's vector types into their elements, so that each can be widened across work-items.

Swizzles then cost nothing. The pairs that `cmpxchg` and some intrinsics return are split too.
`plan_accesses` joins the loads and stores again.
Needs: blocks with definitions before uses.
"""

import functools
import math
from collections.abc import Sequence

from weftcl.compiler.errors import NotVectorizableError
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.bits import regroup
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import (
    I32,
    PRIVATE,
    ArrayType,
    StructType,
    Type,
    VectorType,
    integer,
    space_of,
)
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
        self.in_memory: dict[Value, list[Value]] = {}
        """The elements at private addresses, as loaded since the block's last effect."""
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
        is_split = inst not in self._kept and any(isinstance(v.type, _COMPOSITE) for v in values)
        replacement = self._split(build, inst) if is_split else None
        if self.in_memory and ops.has_effect(inst):
            self.in_memory = {}
        return replacement

    def _split(self, build: Builder, inst: Instruction) -> Value:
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
        if op == "load" and isinstance(inst.type, VectorType):
            loaded = _load(build, inst)
            if ops.is_plain_access(inst) and space_of(ops.address(inst).type) == PRIVATE:
                self.in_memory[ops.address(inst)] = loaded
            return loaded
        if op == "store" and isinstance(inst.operands[0].type, VectorType):
            _store(build, inst, operands[0], self.in_memory.get(ops.address(inst), ()))
            return []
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


def _load(build: Builder, load: Instruction) -> list[Value]:
    piece, scalar = access_piece(load), load.type.scalar
    offsets = range(0, load.type.bits // 8, piece.size)
    loaded: list[Value] = [_access(build, load, offset, [], piece) for offset in offsets]
    return loaded if piece is scalar else regroup(build, loaded, scalar)


def _store(
    build: Builder, store: Instruction, elements: list[Value], present: Sequence[Value]
) -> None:
    """Clang makes `v.x = x` write the other elements back, which are `present` in memory."""
    piece = access_piece(store)
    pieces = elements if piece is elements[0].type else regroup(build, elements, piece)
    for index, value in enumerate(pieces):
        if store.flags or index >= len(present) or value is not present[index]:
            _access(build, store, index * piece.size, [value], store.type)


def access_piece(access: Instruction) -> Type:
    """Small elements move faster as words, and come apart by shifts."""
    whole = ops.accessed_value(access).type
    if whole.scalar.bits % 8:
        raise NotVectorizableError("a vector of bits is kept in memory", access.place)
    return whole.scalar if whole.scalar.size >= 4 else integer(math.gcd(32, whole.bits))


def _access(
    build: Builder, whole: Instruction, offset: int, stored: list[Value], type: Type
) -> Instruction:
    access = whole.copy([*stored, build.gep(ops.address(whole), offset)], type)
    access.align = math.gcd(whole.align, offset)
    return build.append(access)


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

"""Give bulky accesses of one kind a single copy of their code, in a function that they all call.

A `float4` from sixteen places takes a hundred instructions, and a kernel may have dozens of such
loads. A waiting program gains more from the shorter compile than it loses by the calls.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from weftcl.compiler.cpu.vectorize.widen.memory import access
from weftcl.compiler.cpu.vectorize.widen.mover import shared_pointer
from weftcl.compiler.cpu.vectorize.widen.vectors import Vectors
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.plans import Lookup
from weftcl.compiler.ir.types import VOID
from weftcl.compiler.ir.values import Function, Instruction, Parameter, Value

_FEWEST_CALLS = 4
_LEAST_SIZE = 32
"""A call saves and restores registers, which would outweigh a shorter access."""
_LEAST_SAVING = 600
"""In instructions. First code may run for long, so calls must spare it much."""


class SharedAccesses:
    def __init__(self, code: Iterable[Instruction]) -> None:
        """`code` is all that will be widened. A `Lookup` must see where its table ends."""
        planned = (inst for inst in code if inst.plan and not isinstance(inst.plan, Lookup))
        self._counts = Counter(map(_kind, planned))
        self._functions: dict[Hashable, Function | None] = {}

    @property
    def functions(self) -> list[Function]:
        return list(filter(None, self._functions.values()))

    def call(
        self, vectors: Vectors, inst: Instruction, operands: list[Value], wide: Sequence[bool]
    ) -> Value | None:
        """In place of `access`. None if that is to be used after all."""
        if (count := self._counts[_kind(inst)]) < _FEWEST_CALLS:
            return None
        arguments, unit, at = list(operands), 0, ops.address_index(inst)
        if wide[at] and (indexed := shared_pointer(operands[at])):
            *arguments[at : at + 1], unit = indexed
        key = _kind(inst), unit, *wide, *(argument.type.text for argument in arguments)
        if key not in self._functions:
            name = f"weft.{inst.op}.{len(self._functions)}"
            made = _define(name, vectors, inst, arguments, unit, wide)
            size = sum(len(block.instructions) for block in made.blocks)
            repays = size >= _LEAST_SIZE and (count - 1) * size >= _LEAST_SAVING
            self._functions[key] = made if repays else None
        callee = self._functions[key]
        return vectors.build.call(callee.name, callee.result, *arguments) if callee else None


def _kind(inst: Instruction) -> tuple[object, ...]:
    moved = ops.accessed_value(inst).type.text
    return inst.op, type(inst.plan), inst.plan, moved, inst.align, inst.masked


def _define(
    name: str,
    caller: Vectors,
    inst: Instruction,
    arguments: list[Value],
    unit: int,
    wide: Sequence[bool],
) -> Function:
    """With a `unit`, the address comes as a pointer and a vector of indices."""
    parameters = [Parameter(argument.type) for argument in arguments]
    build = Builder(Function(name, caller.widened(inst.type), parameters, attributes="noinline"))
    operands: list[Value] = list(parameters)
    if unit:
        at = ops.address_index(inst)
        operands[at : at + 2] = [build.gep(operands[at], operands[at + 1], unit)]
    loaded = access(Vectors(build, caller.width, caller.machine), inst, operands, wide)
    build.ret(*([] if inst.type is VOID else [loaded]))
    return build.function

"""Whether a kernel follows pointers that were not passed as pointer arguments.

With system SVM such a pointer may lead anywhere in the process: into memory that an argument
reaches too, or into an allocation of any size. A pointer that only passes through the kernel's own
variables, or through an integer, is not foreign.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeGuard

from weftcl.compiler.analysis.calls import callees_first
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.types import GENERIC, GLOBAL, I64, LOCAL, PRIVATE, PointerType, space_of
from weftcl.compiler.ir.values import Function, Instruction, Module, Value

_COPIES = ("llvm.memcpy", "llvm.memmove")


def has_foreign_pointers(kernel: Function, module: Module, images: Collection[int] = ()) -> bool:
    """`images` has the indices of such arguments. The driver knows where their pixels lie."""
    functions = callees_first(kernel, module)
    instructions = [inst for function in functions for inst in function.instructions()]
    made = [inst for inst in instructions if _makes_pointer(inst)]
    if not made:
        return False
    arguments = {each for index, each in enumerate(kernel.parameters) if index not in images}
    flow = _Flow(arguments, module, instructions)
    return any(map(flow.comes_from_outside, made))


def _makes_pointer(inst: Instruction) -> bool:
    type = inst.type.scalar
    return (
        inst.op in ("load", "inttoptr")
        and isinstance(type, PointerType)
        and space_of(type) in (GLOBAL, GENERIC)
    )


class _Flow:
    """Where values come from, whatever the order of the instructions."""

    def __init__(
        self, arguments: Collection[Value], module: Module, instructions: list[Instruction]
    ) -> None:
        self._arguments = arguments
        self._inputs: defaultdict[Value, list[Value]] = defaultdict(list)
        """What a parameter is passed, and what a call returns."""
        for inst in instructions:
            if inst.op == "call" and (callee := module.functions.get(inst.detail)):
                for parameter, argument in zip(callee.parameters, inst.operands, strict=False):
                    self._inputs[parameter].append(argument)
                exits = (block.terminator for block in callee.blocks)
                self._inputs[inst] += [v for end in exits if end.op == "ret" for v in end.operands]
        self._copied_from: defaultdict[Value, set[Value]] = defaultdict(set)
        for target, source in _copies(instructions):
            for variable in self._roots(target):
                self._copied_from[variable] |= self._roots(source)

    def comes_from_outside(self, pointer: Instruction) -> bool:
        if pointer.op == "load":
            return self._holds_outside_data(pointer.operands[0])
        parts = _closure(pointer.operands, self._terms)
        if any(isinstance(part, Instruction) and part.op == "ptrtoint" for part in parts):
            return False
        return any(
            part in self._arguments or (_is_load(part) and self.comes_from_outside(part))
            for part in parts
            if part.type.scalar is I64
        )

    def _holds_outside_data(self, address: Value) -> bool:
        memories = _closure(self._roots(address), lambda each: self._copied_from.get(each, ()))
        return any(map(self._is_outside, memories))

    def _is_outside(self, root: Value) -> bool:
        """A struct that is passed by value is a private pointer, and yet the host's data."""
        if root in self._arguments:
            return space_of(root.type) != LOCAL
        return space_of(root.type.scalar) not in (PRIVATE, LOCAL, GENERIC)

    def _roots(self, address: Value) -> set[Value]:
        return {each for each in _closure([address], self._bases) if not self._bases(each)}

    def _bases(self, pointer: Value) -> list[Value]:
        if isinstance(pointer, Instruction) and pointer.op not in ("load", "call"):
            return [each for each in pointer.operands if isinstance(each.type, PointerType)]
        return self._inputs.get(pointer, [])

    def _terms(self, number: Value) -> list[Value]:
        if isinstance(number, Instruction) and number.op not in ("load", "call", "ptrtoint"):
            return number.operands
        return self._inputs.get(number, [])


def _copies(instructions: list[Instruction]) -> Iterator[tuple[Value, Value]]:
    """The target and source of what could copy a pointer. LLVM makes short copies as integers."""
    for inst in instructions:
        if inst.op == "call" and inst.detail.startswith(_COPIES):
            yield inst.operands[0], inst.operands[1]
        elif inst.op == "store" and _is_load(value := inst.operands[0]) and value.type is I64:
            yield ops.address(inst), ops.address(value)


def _is_load(value: Value) -> TypeGuard[Instruction]:
    return isinstance(value, Instruction) and value.op == "load"


def _closure(start: Collection[Value], after: Callable[[Value], Iterable[Value]]) -> set[Value]:
    found, pending = set(start), list(start)
    while pending:
        fresh = set(after(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found

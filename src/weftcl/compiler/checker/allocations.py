"""All the memory that a kernel can point into: its arguments and its variables."""

import re
from collections.abc import Iterator, Mapping

from weftcl.compiler.checker.flatten import Flattened
from weftcl.compiler.ir.types import (
    GENERIC,
    GLOBAL,
    I32,
    I64,
    LOCAL,
    ArrayType,
    Type,
    pointer,
    space_of,
)
from weftcl.compiler.ir.values import Global, Parameter, Value, constant
from weftcl.compiler.llvm.strings import unescape
from weftcl.compiler.llvm.symbols import BLOCK
from weftcl.protocol import checks
from weftcl.protocol.kernel import Kernel

_SPACES = ("private", "global", "constant", "local")
_BUILTIN_TYPE = re.compile(r"u?(char|short|half|int|float|long|double)(\d*)\*")
_SCALAR_BYTES = {"char": 1, "short": 2, "half": 2, "int": 4, "float": 4, "long": 8, "double": 8}


class Allocation:
    """Sizes are in bytes from `base`, which has `before` more in front of it."""

    def __init__(self, number: int, facts: checks.Allocation, base: Value | None = None) -> None:
        self.number = number
        self.facts = facts
        self.base = base
        self.before: Value = constant(I64, 0)
        self.readable: Value = constant(I64, facts.size)
        self.writable: Value = self.before if facts.space == "constant" else self.readable
        self.shadow: Value | None = None
        self.watch: Value | None = None
        """For a buffer, the hidden argument of that name."""
        self.record: Value | None = None
        """Where `base` lies in the record of which bytes have been written."""


class Allocations:
    def __init__(
        self,
        flat: Flattened,
        kernel: Kernel,
        extents: Mapping[int, checks.Extent],
        large: bool,
    ) -> None:
        """Gives the function the hidden parameters of `kernel`."""
        function = flat.kernel
        self._all = [Allocation(n, checks.Allocation("")) for n in (checks.NULL, checks.ANYWHERE)]
        self.by_base: dict[Value, Allocation] = {}
        self.images: dict[Value, Allocation] = {}
        parameters = function.parameters
        # Sizes of 32 bits let LLVM compare an `int` index as it is.
        types = {"value": I64 if large else I32, "global": pointer(GLOBAL), "local": pointer(LOCAL)}
        parameters += [Parameter(types[each.kind]) for each in kernel.arguments[len(parameters) :]]
        for index, (argument, base) in enumerate(zip(kernel.arguments, parameters, strict=True)):
            if index in extents:
                element = _element_by_name(argument.type_name)
                added = self._add(base, argument.name, 0, element, index)
                before, added.readable, added.writable, added.shadow, watch, record = (
                    parameters[hidden] for hidden in extents[index]
                )
                if argument.kind != "local":
                    added.before, added.watch, added.record = before, watch, record
            elif argument.kind == "image":
                facts = checks.Allocation("image", argument.name, index)
                self.images[base] = Allocation(len(self._all), facts)
                self._all.append(self.images[base])
            elif base.byval:
                self._add(base, argument.name, base.byval.size)
        for variable in flat.module.globals.values():
            type = variable.value_type
            self._add(variable, _name_of(variable), type.size, _element_by_type(type))
        for inst in function.instructions():
            if inst.op == "alloca":
                name, element = flat.private_variables.get(inst, ("", 0))
                self._add(inst, name, inst.numbers[0], element)
            elif inst.detail.startswith("llvm.memcpy"):
                self._name_copy(*inst.operands[:2])

    def __iter__(self) -> Iterator[Allocation]:
        return iter(self._all)

    def __getitem__(self, number: int) -> Allocation:
        return self._all[number]

    def in_reach_of(self, type: Type) -> list[Allocation]:
        """Those that any pointer of this type could point into."""
        space = space_of(type)
        names = _SPACES if space == GENERIC else [_SPACES[space]]
        if "global" in names or "constant" in names:  # Both are the same memory.
            names = [*names, "global", "constant"]
        return [each for each in self.by_base.values() if each.facts.space in names]

    def add_name(self, name: str, size: int) -> int:
        """The number by which findings refer to a private variable that has no address."""
        facts = checks.Allocation("private", name, size=size, element=size)
        self._all.append(Allocation(len(self._all), facts))
        return len(self._all) - 1

    def _name_copy(self, target: Value, source: Value) -> None:
        """A struct that is passed by value is used through a copy, which has no name."""
        copy, original = self.by_base.get(target), self.by_base.get(source)
        if copy and original and not copy.facts.name and copy.facts.space == original.facts.space:
            copy.facts = copy.facts._replace(name=original.facts.name)

    def _add(
        self, base: Value, name: str, size: int, element: int = 0, argument: int | None = None
    ) -> Allocation:
        facts = checks.Allocation(_SPACES[space_of(base.type)], name, argument, size, element)
        self._all.append(Allocation(len(self._all), facts, base))
        self.by_base[base] = self._all[-1]
        return self._all[-1]


def _name_of(variable: Global) -> str:
    """Clang puts the function's name in front, and may put a number behind."""
    if variable.text == BLOCK or variable.text.startswith("@.str"):
        return ""
    return re.sub(r"\.\d+$", "", unescape(variable.text[1:])).rpartition(".")[2]


def _element_by_name(type_name: str) -> int:
    found = _BUILTIN_TYPE.fullmatch(type_name)
    if not found:
        return 0
    return _SCALAR_BYTES[found[1]] * (4 if found[2] == "3" else int(found[2] or 1))


def _element_by_type(type: Type) -> int:
    while isinstance(type, ArrayType):
        type = type.element
    return type.size

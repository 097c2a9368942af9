"""Values, instructions, blocks, functions and modules.

This is LLVM's IR with less in it:

- `gep base, index` has one index, and its scale in bytes is `numbers[0]`.
- `alloca` has a size in bytes, `numbers[0]`.
- Constant expressions are instructions, and intrinsics have no type suffix.
- Use lists are computed on demand. A pass collects its replacements and applies them in one sweep.
- A memory access or call can be `masked`: it then acts only where its last operand is true.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from weftcl.compiler.ir.plans import Plan
from weftcl.compiler.ir.types import I1, VOID, IntType, Type, VectorType, vector


class Value:
    __slots__ = ("type",)

    def __init__(self, type: Type) -> None:
        self.type = type


class Constant(Value):
    """`number` is the signed value of a scalar integer (0 or 1 for i1), otherwise None."""

    __slots__ = ("elements", "number", "text")

    def __init__(
        self, type: Type, text: str, number: int | None = None, elements: Sequence["Constant"] = ()
    ) -> None:
        self.type = type
        self.text = text
        self.number = number
        self.elements = tuple(elements)

    def element(self, index: int) -> "Constant":
        return self.elements[index] if self.elements else literal(self.type.scalar, self.text)


class Global(Constant):
    """The address of a variable. `definition` is its line of LLVM text."""

    __slots__ = ("align", "definition", "is_constant", "value_type")

    def __init__(
        self,
        type: Type,
        text: str,
        value_type: Type,
        align: int,
        is_constant: bool,
        definition: str,
    ) -> None:
        super().__init__(type, text)
        self.value_type = value_type
        self.align = align
        self.is_constant = is_constant
        self.definition = definition


@functools.lru_cache(maxsize=1 << 16)
def _interned(type: Type, text: str, number: int | None) -> Constant:
    return Constant(type, text, number)


TRUE = Constant(I1, "true", 1)
FALSE = Constant(I1, "false", 0)


@functools.lru_cache(maxsize=1 << 12)
def constant(type: Type, number: int) -> Constant:
    """An integer, wrapped to fit, or a vector of them."""
    if isinstance(type, VectorType):
        return splat(constant(type.element, number), type.count)
    if type is I1:
        return TRUE if number & 1 else FALSE
    number = signed(number, type.bits)
    return _interned(type, str(number), number)


def signed(number: int, bits: int) -> int:
    half = 1 << bits - 1
    return (number + half) % (2 * half) - half


def literal(type: Type, text: str) -> Constant:
    """Any constant, as LLVM spells it."""
    if isinstance(type, IntType) and text not in ("poison", "undef"):
        named = {"true": 1, "false": 0, "zeroinitializer": 0}
        return constant(type, named[text] if text in named else int(text))
    return _interned(type, text, None)


def zero(type: Type) -> Constant:
    return literal(type, "zeroinitializer")


def undefined(type: Type) -> Constant:
    return literal(type, "undef")


def is_undefined(value: Value) -> bool:
    return isinstance(value, Constant) and value.text in ("poison", "undef")


def number_of(value: Value) -> int | None:
    return value.number if isinstance(value, Constant) else None


def constant_vector(elements: Sequence[Constant]) -> Constant:
    text = ", ".join(f"{element.type.text} {element.text}" for element in elements)
    return Constant(vector(elements[0].type, len(elements)), f"<{text}>", None, elements)


@functools.lru_cache(maxsize=1 << 12)
def splat(element: Constant, count: int) -> Constant:
    type = vector(element.type, count)
    if is_undefined(element):
        return literal(type, element.text)
    return Constant(type, f"splat ({element.type.text} {element.text})", None, [element] * count)


class Parameter(Value):
    """`attributes` is LLVM text. A struct passed by value has its type in `byval`."""

    __slots__ = ("align", "attributes", "byval", "constant_bytes", "is_unaliased", "variable_bytes")

    def __init__(
        self, type: Type, attributes: str = "", byval: Type | None = None, align: int = 0
    ) -> None:
        self.type = type
        self.attributes = attributes
        self.byval = byval
        self.align = align
        self.is_unaliased = "noalias" in attributes
        """Whether no other parameter reaches the memory that this one does."""
        self.constant_bytes = 0
        """How many at its address can always be read and never change, as in a struct's slot."""
        self.variable_bytes = 0
        """The size of the variable that it stands for, if it does."""


class Instruction(Value):
    """One operation. The fields beside `operands` hold what is not a value:

    detail:  a predicate, a callee, an atomic operation, metadata for a branch
    flags:   `nsw`, `inbounds`, `volatile`, `atomic`, `pure` (a call without effects) and the like
    numbers: a scale, a size, a shuffle's lanes, an aggregate's indices, a branch's rare side
    blocks:  a branch's targets (true first), or the predecessor for each operand of a phi
    place:   the number of the DILocation, or 0
    plan:    how an access reaches the memory of a vector's lanes
    """

    __slots__ = (
        "align",
        "blocks",
        "detail",
        "flags",
        "masked",
        "numbers",
        "op",
        "operands",
        "ordering",
        "place",
        "plan",
    )

    def __init__(
        self,
        op: str,
        type: Type = VOID,
        operands: Sequence[Value] = (),
        detail: str = "",
        flags: str = "",
        numbers: tuple[int, ...] = (),
        align: int = 0,
        blocks: Sequence["Block"] = (),
        place: int = 0,
    ) -> None:
        self.op = op
        self.type = type
        self.operands = [*operands]
        self.detail = detail
        self.flags = flags
        self.numbers = numbers
        self.align = align
        self.blocks = [*blocks]
        self.place = place
        self.ordering = ""
        self.masked = False
        self.plan: Plan | None = None

    def copy(self, operands: Sequence[Value], type: Type | None = None) -> "Instruction":
        twin = Instruction(
            self.op,
            type or self.type,
            operands,
            self.detail,
            self.flags,
            self.numbers,
            self.align,
            self.blocks,
            self.place,
        )
        twin.ordering = self.ordering
        twin.masked = self.masked
        twin.plan = self.plan
        return twin

    @property
    def mask(self) -> Value | None:
        return self.operands[-1] if self.masked else None

    @property
    def arguments(self) -> list[Value]:
        """The operands but for the mask."""
        return self.operands[:-1] if self.masked else self.operands

    def calls(self, name: str) -> bool:
        return self.op == "call" and self.detail == name


class Block:
    """Phis come first, and the last instruction is `br`, `ret` or `unreachable`."""

    __slots__ = ("instructions",)

    def __init__(self, instructions: Sequence[Instruction] = ()) -> None:
        self.instructions = list(instructions)

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    @property
    def successors(self) -> list["Block"]:
        return self.instructions[-1].blocks

    def phis(self) -> list[Instruction]:
        count = 0
        while count < len(self.instructions) and self.instructions[count].op == "phi":
            count += 1
        return self.instructions[:count]


class Function:
    """A definition, or with no blocks a declaration. The first block is the entry."""

    def __init__(
        self,
        name: str,
        result: Type = VOID,
        parameters: Sequence[Parameter] = (),
        blocks: Sequence[Block] = (),
        linkage: str = "internal",
        attributes: str = "",
    ) -> None:
        """`linkage` is all that LLVM writes between `define` and the result type."""
        self.name = name
        self.result = result
        self.parameters = list(parameters)
        self.blocks = list(blocks)
        self.linkage = linkage
        self.attributes = attributes
        self.metadata: dict[str, int] = {}
        self.source = ""
        """The body as it was read."""
        self.analyses: dict[Hashable, Any] = {}
        """What `analysis/cached.py` has found, until the pass runner drops it."""

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable(block.instructions for block in self.blocks)

    def users(self) -> defaultdict[Value, list[Instruction]]:
        """A snapshot of the use lists, with an entry for each use."""
        users: defaultdict[Value, list[Instruction]] = defaultdict(list)
        for inst in self.instructions():
            for operand in inst.operands:
                users[operand].append(inst)
        return users

    def new_block(self) -> Block:
        self.blocks.append(Block())
        return self.blocks[-1]

    def replace(self, replacements: Mapping[Value, Value]) -> None:
        """Use each value in place of its key, following chains, and drop the replaced."""
        if not replacements:
            return
        is_untouched = replacements.keys().isdisjoint
        for block in self.blocks:
            block.instructions = [inst for inst in block.instructions if inst not in replacements]
            for inst in block.instructions:
                if not is_untouched(inst.operands):
                    inst.operands[:] = [resolve(each, replacements) for each in inst.operands]


def resolve(value: Value, replacements: Mapping[Value, Value]) -> Value:
    while value in replacements:
        value = replacements[value]
    return value


class Module:
    def __init__(self, metadata: Mapping[int, str] | None = None) -> None:
        self.type_definitions: list[str] = []
        self.globals: dict[str, Global] = {}
        self.functions: dict[str, Function] = {}
        self.metadata = dict(metadata or {})
        """Numbered nodes, as text. They are for look-up and are not printed."""

    def with_functions(self, *added: Function) -> "Module":
        """A module that has these too, and shares all else with this one."""
        twin, functions = Module(), self.functions | {each.name: each for each in added}
        vars(twin).update(vars(self), functions=functions)
        return twin

    def locate(self, place: int) -> tuple[str, int, int]:
        """The file, line and column of an instruction's `place`. The line is 0 if unknown."""
        location = self.metadata.get(place, "")
        name = re.search(r'filename: "([^"]*)"', self.file_of(place))
        return name[1] if name else "", _field(location, "line"), _field(location, "column")

    def file_of(self, place: int) -> str:
        """The text of its DIFile node."""
        scope = self.metadata.get(_field(self.metadata.get(place, ""), "scope"), "")
        return self.metadata.get(_field(scope, "file"), "")


def _field(node: str, name: str) -> int:
    found = re.search(rf"\b{name}: !?(\d+)", node)
    return int(found[1]) if found else 0

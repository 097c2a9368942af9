"""The code that a generated kernel runs for one element."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from weftcl.tensor._dtypes import C_TYPES, DType
from weftcl.tensor._engine.expression import Step

_NAMES_IN_LABEL = 8


@dataclass
class Body:
    """Statements in which operand n is `p<n>[i<n>]`, and scalar n is `s<n>`."""

    label: str
    pointers: list[str] = field(default_factory=list)  # the type that each points to
    scalars: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)

    @property
    def pointer_parameters(self) -> list[str]:
        return [f"global {to} *p{n}, long offset{n}" for n, to in enumerate(self.pointers)]

    @property
    def scalar_parameters(self) -> list[str]:
        return [f"{name} s{n}" for n, name in enumerate(self.scalars)]

    @property
    def preamble(self) -> str:
        # Contracting a * b + c would make a fused result differ from the step-by-step one.
        return "\n".join(["#pragma OPENCL FP_CONTRACT OFF", *dict.fromkeys(self.definitions)])

    @property
    def code(self) -> str:
        return "\n    ".join(self.statements)


def dtype_of(step: Step) -> DType:
    dtype: DType = step[1] if isinstance(step[0], str) else step[0].dtype
    return dtype


def label_of(steps: Sequence[Step]) -> str:
    names = [head.name for head, *_ in steps if not isinstance(head, str)]
    if len(names) > _NAMES_IN_LABEL:
        names[_NAMES_IN_LABEL - 1 : -1] = ["..."]
    return " ".join(names)


def computing(steps: Sequence[Step], wanted: Sequence[int]) -> Body:
    """A body that leaves the value of each wanted step n in `v<n>`."""
    body = Body(label_of(steps))
    leaves, zeros = {}, {}
    for place, (head, dtype, *_) in enumerate(steps):
        operand = len(body.pointers)
        if head == "scalar":
            leaves[place] = f"s{len(body.scalars)}"
            body.scalars.append(C_TYPES[dtype])
        elif isinstance(head, str):
            element = f"p{operand}[i{operand}]" + (" != 0" if dtype.kind == "b" else "")
            leaves[place] = element if head == "view" else f"i{operand}"
            body.pointers.append(f"const {C_TYPES[dtype]}")
            if head == "position":
                zeros[place] = f"p{operand}[0]"
        else:
            body.definitions += head.definitions

    def define(place: int, known: set[int]) -> None:
        """An operand of a choice is computed inside its branch, where its loads are in bounds."""
        if place in known:
            return
        known.add(place)
        name, (loop, *operands) = C_TYPES[dtype_of(steps[place])], steps[place]
        if place in leaves:
            body.statements.append(f"const {name} v{place} = {leaves[place]};")
            return
        for operand in operands[:-2] if loop.is_choice else operands:
            define(operand, known)
        value = loop.template.format(*(f"v{each}" for each in operands))
        if not loop.is_choice:
            body.statements.append(f"const {name} v{place} = {value};")
            return
        otherwise = "else {"
        if operands[0] in zeros:
            # A compiler merges the loads of an if and its else into one gather. It cannot relate
            # two tests that differ by a zero from memory, and so keeps two vector loads.
            otherwise = f"if (v{operands[0]} + {zeros[operands[0]]} >= v{operands[1]}) {{"
        body.statements.append(f"{name} v{place} = 0;")
        for opening, operand in zip((f"if ({value}) {{", otherwise), operands[-2:], strict=True):
            body.statements.append(opening)
            define(operand, set(known))
            body.statements.append(f"v{place} = v{operand}; }}")

    known: set[int] = set()
    for place in wanted:
        define(place, known)
    return body

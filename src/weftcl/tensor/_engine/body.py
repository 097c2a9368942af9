"""The code that a generated kernel runs for one element."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from weftcl.tensor._dtypes import C_TYPES
from weftcl.tensor._engine.expression import Step
from weftcl.tensor._engine.view import View
from weftcl.tensor._runtime.program import Argument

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
    def parameters(self) -> list[str]:
        pointers = [f"global {to} *p{n}, long offset{n}" for n, to in enumerate(self.pointers)]
        return pointers + [f"{name} s{n}" for n, name in enumerate(self.scalars)]

    @property
    def preamble(self) -> str:
        # Contracting a * b + c would make a fused result differ from the step-by-step one.
        return "\n".join(["#pragma OPENCL FP_CONTRACT OFF", *dict.fromkeys(self.definitions)])

    @property
    def code(self) -> str:
        return "\n    ".join(self.statements)


def computing(steps: Sequence[Step]) -> Body:
    """A body that leaves the value of step n in `v<n>`."""
    body = Body("")
    names = []
    for position, (head, *rest) in enumerate(steps):
        if head == "view":
            dtype, operand = rest[0], len(body.pointers)
            value = f"p{operand}[i{operand}]" + (" != 0" if dtype.kind == "b" else "")
            body.pointers.append(f"const {C_TYPES[dtype]}")
        elif head == "scalar":
            dtype, value = rest[0], f"s{len(body.scalars)}"
            body.scalars.append(C_TYPES[dtype])
        else:
            dtype, value = head.dtype, head.template.format(*(f"v{each}" for each in rest))
            body.definitions += head.definitions
            names.append(head.name)
        body.statements.append(f"const {C_TYPES[dtype]} v{position} = {value};")
    if len(names) > _NAMES_IN_LABEL:
        names[_NAMES_IN_LABEL - 1 : -1] = ["..."]
    body.label = " ".join(names)
    return body


def operand_arguments(views: Iterable[View], scalars: Iterable[bytes]) -> list[Argument]:
    """The arguments for `Body.parameters`."""
    arguments: list[Argument] = []
    for view in views:
        arguments += (view.memory, view.offset)
    arguments += scalars
    return arguments

"""Use the library's faster functions where the build options allow less accuracy.

Clang marks each such operation with a flag. LLVM's own use of those flags would differ from one
variant to the next, so they are spent here, on the program as it was written, and then dropped.
"""

import re

from weftcl.compiler.llvm import syntax
from weftcl.compiler.llvm.arithmetic import LibraryCalls
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.redirect import redirect_calls
from weftcl.compiler.llvm.syntax import ATTACHMENTS, NAME, OPERAND

_PREFIX = "__relaxed_"
_APPROXIMATE = r"(?:\w+ )*?(?:afn|fast) (?:[a-z]+ )*?"
_DIVISION = Pattern(
    rf"\n  ({NAME}) = fdiv {_APPROXIMATE}(float|<\d+ x float>) ({OPERAND}), ({OPERAND})"
    rf"({ATTACHMENTS})"
)
_CALL = Pattern(rf"(call {_APPROXIMATE}[^@\n]*)@_Z(\d+)(\w+)\(")


def relax_math(code: str) -> str:
    if " afn " not in code and " fast " not in code:
        return code
    return _relax_divisions(redirect_calls(code, _CALL, _PREFIX))


def _relax_divisions(code: str) -> str:
    library = LibraryCalls(code)

    def relax(division: re.Match[str]) -> str:
        result, type, dividend, divisor, attached = division.groups()
        if divisor[0] != "%":
            reciprocal = syntax.temporary(division, "reciprocal")
            return (
                f"\n  {reciprocal} = fdiv {type} {syntax.number(type, 1.0)}, {divisor}"
                f"\n  {result} = fmul {type} {dividend}, {reciprocal}{attached}"
            )
        if callee := library.callee(f"{_PREFIX}divide", type, [type, type]):
            return f"\n  {result} = call {callee}({type} {dividend}, {type} {divisor}){attached}"
        return division[0]

    return _DIVISION.sub(relax, code) + library.declarations()

"""Multiply out `pow(x, 3)` and its like, in place of about a hundred operations.

Only a literal counts. An exponent that LLVM finds to be constant might not be so in every variant.
"""

from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.redirect import redirect_calls

_REALS = r"(?:[1-6]\.0|[12]\.5|-[12]\.0|-1\.5)0*e\+00|-?5\.0*e-01"
_EXPONENT = rf"(?:float|double) (?:noundef )?(?:{_REALS})|i32 (?:noundef )?(?:[1-6]|-[12])"
_LAST_ARGUMENT = rf"(?:, |splat \()(?:{_EXPONENT})\)\)?(?: #\d+)?(?:, !|$)"
_CALL = Pattern(
    rf"(call [^@\n]*)@_Z([34])(pown?(?:Dv\d+_)?[fd]\w+)\((?=.*{_LAST_ARGUMENT})",
    "@_Z3pow",
    "@_Z4pown",
)


def multiply_small_powers(code: str) -> str:
    return redirect_calls(code, _CALL, "__small_")

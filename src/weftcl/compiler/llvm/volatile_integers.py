"""Let LLVM see through a private `volatile` integer that is computed once.

Kernels for GPUs declare an index so to save registers. Here it would only hide the index from the
analysis of addresses. Counters of delays, flags set to a constant, and floats stay as they are.
Needs: a module that LLVM has not optimized.
"""

from collections import Counter

from weftcl.compiler.llvm import syntax
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.syntax import NAME

_VARIABLE = Pattern(rf"\n  ({NAME}) = alloca i\d+,")
_STORE = Pattern(rf"\n  store volatile i\d+ ([^,\n]+), ptr ({NAME}),")
_ACCESS = Pattern(rf"(\n  (?:{NAME} = load|store)) volatile( i\d+(?: [^,\n]+)?, ptr ({NAME}),)")


def reveal_volatile_integers(text: str) -> str:
    if "store volatile i" not in text:
        return text
    return syntax.edit_code(text, lambda code: syntax.edit_functions(code, _reveal))


def _reveal(function: str) -> str:
    stores = _STORE.findall(function)
    counts = Counter(variable for _, variable in stores)
    computed = {to for value, to in stores if value.startswith("%") and counts[to] == 1}
    computed &= set(_VARIABLE.findall(function))
    return _ACCESS.sub(lambda at: at[1] + at[2] if at[3] in computed else at[0], function)

"""Send some calls of a built-in function to its twin in the library, whose name has a prefix."""

import re

from weftcl.compiler import builtins
from weftcl.compiler.llvm.pattern import Pattern

_DECLARATION = Pattern(r"(\ndeclare [^@\n]*@(\w+)\(.*)")


def redirect_calls(code: str, calls: Pattern, prefix: str) -> str:
    """`calls` ends at the `(`. Its groups are all up to the `@`, and the two parts of the mangled
    name: its length and the rest."""
    if not calls.search(code):
        return code
    declared = {name: line for line, name in _DECLARATION.findall(code)}
    added: dict[str, str] = {}

    def redirect(call: re.Match[str]) -> str:
        head, length, rest = call.groups()
        usual, twin = f"_Z{length}{rest}", f"_Z{int(length) + len(prefix)}{prefix}{rest}"
        if usual not in declared or not builtins.defines(twin):
            return call[0]
        added[twin] = declared[usual].replace(usual, twin)
        return f"{head}@{twin}("

    return calls.sub(redirect, code) + "".join(added.values())

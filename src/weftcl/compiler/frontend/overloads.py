"""Keep the built-in functions of a name that a program also uses for a function of its own.

Clang declares a built-in only when it finds no other function of that name. Beside a program's
`uint log2(uint)`, `log2(3.0f)` would call that one. Such a program is translated again, behind
declarations of the built-ins, as on platforms that declare them all in a header.
"""

import re
from collections import Counter
from collections.abc import Iterable

from weftcl.compiler import builtins
from weftcl.compiler.frontend.invocation import Invocation
from weftcl.compiler.llvm.symbols import function_symbols, source_name
from weftcl.compiler.llvm.toolchain import Outcome

_FILE = "<built-in functions>"
_CALLED_BACKWARDS = re.compile(rb"\( *(\w+)")
_CLASH = rf"{_FILE}:(\d+):\d+: (?:error|note: previous)".encode()
_NOT_A_FUNCTION = rb"redefinition of '(\w+)' as different kind of symbol"
_ERROR = b" error: "
_MOST_ATTEMPTS = 8
_FREQUENT = 100


def with_frequent_builtins(invocation: Invocation) -> Invocation:
    """Unless it finds a built-in declared, clang declares all its overloads anew at each call.

    In generated code with thousands of calls, that takes a quarter of the translation.
    """
    names = (name for name, count in _count_calls(invocation.source).items() if count >= _FREQUENT)
    declarations = [
        (name, "\n".join([f"#ifndef {name}", *prototypes, "#endif"]))
        for name in names
        if (prototypes := builtins.prototypes(name))
    ]
    if not declarations:
        return invocation
    return invocation._replace(prelude=invocation.prelude + _declarations(declarations))


def restore_hidden_builtins(first: Invocation, outcome: Outcome) -> tuple[Invocation, Outcome]:
    """The best translation. The first stands if the built-ins only make calls ambiguous."""
    best, latest = (first, outcome), outcome
    names: set[str] = set()
    prototypes: list[tuple[str, str]] = []
    for _ in range(_MOST_ATTEMPTS):
        fresh = _suspects(latest) - names
        kept = _without_clashes(prototypes, latest.stderr) if prototypes else []
        if not fresh and kept == prototypes:
            break
        names |= fresh
        prototypes = kept + [
            (name, line) for name in sorted(fresh) for line in builtins.prototypes(name)
        ]
        again = first._replace(prelude=first.prelude + _declarations(prototypes))
        latest = again.run()
        if latest.returncode == 0 or _errors(latest) < _errors(best[1]):
            best = again, latest
    return best


def _count_calls(text: bytes) -> dict[str, int]:
    """Backwards, the search stops only at parentheses, and not at each number of a table."""
    counts = Counter(_CALLED_BACKWARDS.findall(text[::-1]))
    return {name[::-1].decode(): count for name, count in counts.items()}


def _suspects(outcome: Outcome) -> set[str]:
    """The names of built-ins that the program may have hidden."""
    if outcome.returncode:
        names = set(_count_calls(outcome.stderr))
    else:
        functions = function_symbols(outcome.stdout.decode())
        unknown = [name for name in functions.declared if not builtins.is_provided(name)]
        names = set(map(source_name, [*functions.defined, *functions.inline_only, *unknown]))
    return set(filter(builtins.prototypes, names))


def _errors(outcome: Outcome) -> int:
    return outcome.stderr.count(_ERROR) if outcome.returncode else 0


def _without_clashes(prototypes: list[tuple[str, str]], log: bytes) -> list[tuple[str, str]]:
    """A declaration of the program's own wins over ours."""
    lines = set(map(int, re.findall(_CLASH, log)))
    taken = {name.decode() for name in re.findall(_NOT_A_FUNCTION, log)}
    numbered = enumerate(prototypes, 1)
    return [each for line, each in numbered if line not in lines and each[0] not in taken]


def _declarations(prototypes: Iterable[tuple[str, str]]) -> bytes:
    lines = [
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        f'#line 1 "{_FILE}"',
        *(prototype for _, prototype in prototypes),
        "#pragma OPENCL EXTENSION cl_khr_fp16 : disable\n",
    ]
    return "\n".join(lines).encode()

"""Turn the front end's spir64 IR into IR that belongs to no target, by edits to its text."""

from weftcl.compiler.llvm import syntax
from weftcl.compiler.llvm.pattern import Pattern

NEUTRAL_TRIPLE = "x86_64-unknown-linux-gnu"
"""For work that suits every device, where LLVM must be told of a target that it can compile for."""

_TARGET = Pattern(r"\ntarget (?:triple|datalayout) = .*")
# Strings are matched first, so that nothing inside a user's literal is taken for syntax.
_HANDLE = Pattern(r'(c"[^"]*")|target\("spirv\.[^)]*\)', 'target("spirv.')


def strip_spir(text: str) -> str:
    """Drop the triple, layout and calling conventions. Images, samplers and events become `ptr`."""
    text = _HANDLE.sub(lambda match: match[1] or "ptr", text)
    return syntax.edit_code(_TARGET.sub("", f"\n{text}"), _drop_conventions)


def _drop_conventions(code: str) -> str:
    return code.replace(" spir_func ", " ").replace(" spir_kernel ", " ")

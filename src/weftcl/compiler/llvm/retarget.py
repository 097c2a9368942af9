"""Turn the front end's spir64 IR into IR that belongs to no target, by edits to its text."""

import re

NEUTRAL_TRIPLE = "x86_64-unknown-linux-gnu"
"""For work that suits every device, where LLVM must be told of a target that it can compile for."""

# Strings are matched first, so that nothing inside a user's literal is taken for syntax.
_SPIR_ONLY = re.compile(
    r'(c"[^"]*")'
    r'|(target\("spirv\.[^)]*\))'
    r"|(?<= )spir_(?:func|kernel) (?=[^=\n]*@)"
    r"|^target (?:triple|datalayout) = .*",
    re.MULTILINE,
)


def strip_spir(text: str) -> str:
    """Drop the triple, layout and calling conventions. Images, samplers and events become `ptr`."""
    return _SPIR_ONLY.sub(lambda match: match[1] or ("ptr" if match[2] else ""), text)

"""Read the declarations of the built-in functions off the library's preprocessed source."""

import re

_DEFINITION = re.compile(
    r"(static inline )?__attribute__\(\(always_inline\)\) __attribute__\(\(overloadable\)\)"
    r"\s+([^;{}()]*?)\b([a-z]\w*)\s*\(([^(){};]*)\)\s*\{"
)
_PARAMETER_NAME = re.compile(r"(?<=[ *])\w+\s*(?=,|$)")
_ONLY_WITH = {
    "generic": "__WEFT_WITH_GENERIC",
    "read_write": "__WEFT_WITH_READ_WRITE",
    "atomic_": "__WEFT_SINCE_2_0",
    "memory_order": "__WEFT_SINCE_2_0",
}
"""A word in a parameter's type, and the macro of opencl.h that drops what a language lacks."""


def read_prototypes(source: str) -> list[tuple[str, str]]:
    """The name and the declaration of each."""
    found = []
    for is_helper, result, name, named_parameters in _DEFINITION.findall(source):
        if is_helper:
            continue
        parameters = " ".join(_PARAMETER_NAME.sub("", named_parameters).split())
        declaration = f"__attribute__((overloadable)) {result.strip()} {name}({parameters});"
        for macro in sorted({macro for word, macro in _ONLY_WITH.items() if word in parameters}):
            declaration = f"{macro}({declaration})"
        found.append((name, declaration))
    return found

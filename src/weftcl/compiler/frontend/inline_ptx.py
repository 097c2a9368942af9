"""Get PTX's constraints past clang, which knows only "r" for an output on our portable target.

An output such as "=f" becomes "=fr", a choice of two. The CUDA target takes the "r" off again.
"""

import re

REFUSAL = b"invalid output constraint"

_IN_SOURCE = rb'("[=+]&?[hlfd])("\s*\()'
_IN_IR = r'(=&?[hlfd])r(?=[^"]*"$)'


def disguise(preprocessed: bytes) -> bytes:
    return re.sub(_IN_SOURCE, rb"\1r\2", preprocessed)


def reveal(callee: str) -> str:
    """`callee` is that of an `asm` call, and ends with its constraints."""
    return re.sub(_IN_IR, r"\1", callee)

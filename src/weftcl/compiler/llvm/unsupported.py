"""Find in a function what clang accepts but no device can run."""

import re
from collections.abc import Iterator

from weftcl.compiler.llvm.arithmetic import LIBRARY_INTRINSICS
from weftcl.compiler.llvm.outline import Outline
from weftcl.compiler.llvm.pattern import Pattern

_CONSTRUCTS = {
    "fp128": "a floating-point type of more than 64 bits",
    "x86_fp80": "a floating-point type of more than 64 bits",
    "bfloat": "the type __bf16",
    "indirectbr": "a computed goto",
    "blockaddress": "the address of a label",
    "callbr": "asm goto",
    "va_arg": "a variable list of arguments",
}
_CONSTRUCT = Pattern(rf" ({'|'.join(_CONSTRUCTS)})\b(?!\")", *_CONSTRUCTS)
_INDIRECT_CALL = Pattern(r'call [^@"\n]* %[-\w.]+\(')
_VARIABLE_SIZE = Pattern(r" = alloca .*, i\d+ %")
_INTRINSIC = Pattern(r"@llvm\.([a-z_]+\d*(?:\.(?![fiv]\d|p\d)\w+)*)")
_INTRINSICS = {
    *LIBRARY_INTRINSICS,
    *("lround", "llround", "lrint", "llrint"),
    *("abs", "smin", "smax", "umin", "umax", "scmp", "ucmp", "fshl", "fshr"),
    *("ctpop", "ctlz", "cttz", "bswap", "bitreverse", "ptrmask"),
    *("fabs", "copysign", "sqrt", "fmuladd", "minimum", "maximum", "is.fpclass", "canonicalize"),
    *("memcpy", "memmove", "memset", "memcpy.inline", "memset.inline", "prefetch"),
    *("assume", "expect", "expect.with.probability", "is.constant", "objectsize"),
    *("lifetime.start", "lifetime.end", "invariant.start", "invariant.end", "trap", "debugtrap"),
    *("experimental.noalias.scope.decl", "arithmetic.fence", "readcyclecounter"),
}
_INTRINSIC_FAMILY = Pattern(r"\.sat$|\.with\.overflow$|^vector\.reduce\.")
_WIDE_ATOMIC = Pattern(r" (?:atomicrmw|cmpxchg|load atomic|store atomic)\b.*? i128\b", " i128")


def find_unsupported(outline: Outline, symbol: str) -> Iterator[tuple[int, str]]:
    """Each such construct: where it is in the body of the function `symbol`, and its name."""
    body = outline.functions[symbol].source
    if found := _CONSTRUCT.search(body):
        yield found.start(), _CONSTRUCTS[found[1]]
    if found := _INDIRECT_CALL.search(body):
        yield found.start(), "a call through a pointer"
    if found := _VARIABLE_SIZE.search(body):
        yield found.start(), "private memory whose size is not a constant"
    for used in outline.references[symbol]:
        if intrinsic := _INTRINSIC.match(used):
            if intrinsic[1] not in _INTRINSICS and not _INTRINSIC_FAMILY.search(intrinsic[1]):
                yield body.index(used), f"the builtin behind 'llvm.{intrinsic[1]}'"
        elif used in outline.functions:
            if body.count(f"{used}(") < body.count(used) and (found := _find_address(used, body)):
                yield found.start(), "the address of a function"
        elif used not in outline.module.globals and used in outline.references:
            yield body.index(used), "an alias"


def find_wide_atomic(body: str) -> int | None:
    """Where a function has an atomic operation on 128 bits, which only a CPU can run."""
    found = _WIDE_ATOMIC.search(body)
    return found.start() if found else None


def _find_address(function: str, body: str) -> re.Match[str] | None:
    """Compiling this takes longer than counting, which rules out most functions."""
    return re.search(rf"{re.escape(function)}(?![-\w$.(])", body)

"""Settle how floating-point operations round, so that every variant gives the same bits.

LLVM folds what it can see, and it sees more in a specialized variant. So whatever it may compute
in more than one way is decided here, on the program as it was written.
"""

import re
from collections.abc import Container

from weftcl.compiler import builtins
from weftcl.compiler.llvm import syntax
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.syntax import ATTACHMENTS, NAME, NUMERIC_TYPE, OPERAND

_SAME_NAME = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
    *("exp", "exp2", "exp10", "log", "log2", "log10", "pow", "ldexp"),
    *("floor", "ceil", "trunc", "rint", "round", "fma"),
)
LIBRARY_INTRINSICS = {name: name for name in _SAME_NAME} | {
    **dict.fromkeys(("nearbyint", "roundeven"), "rint"),
    **dict.fromkeys(("minnum", "minimumnum"), "fmin"),
    **dict.fromkeys(("maxnum", "maximumnum"), "fmax"),
    "powi": "pown",
}
"""LLVM would fold these with its own C library, and leave the others to the user's."""

FLOAT_TYPES = frozenset({"half", "float", "double"})

_MANGLED_TYPES = {"half": "Dh", "float": "f", "double": "d", "i32": "i"}
_FLAGS = r"(?:(?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc) )*"
_INTRINSIC = Pattern(
    rf"call {_FLAGS}({NUMERIC_TYPE}) @llvm\.({'|'.join(LIBRARY_INTRINSICS)})\.[\w.]+\((.*)\)",
)
_INTRINSIC_NAME = Pattern(r"@llvm\.(\w+)")
_TO_INTEGER = Pattern(
    rf"\n  ({NAME}) = call {_FLAGS}(i\d+) @llvm\.ll?(round|rint)[\w.]*\((\w+) ({OPERAND})\)",
    "lround.",
    "lrint.",
)
_ARGUMENT = Pattern(rf"({NUMERIC_TYPE}) {OPERAND}(?:, |$)")
_REMAINDER = Pattern(rf"= frem {_FLAGS}({NUMERIC_TYPE}) ({OPERAND}), ({OPERAND})", "= frem ")
_MULTIPLY_ADD = Pattern(
    rf"\n  ({NAME}) = (?:tail )?call ({NUMERIC_TYPE}) @llvm\.fmuladd[\w.]*"
    rf"\(\2 ({OPERAND}), \2 ({OPERAND}), \2 ({OPERAND})\)(?: #\d+)?({ATTACHMENTS})",
    "@llvm.fmuladd",
)
_FROM_INTEGER = Pattern(
    rf"\n  ({NAME}) = ((?:[su]itofp|bitcast) .* to (float|double|<\d+ x (?:float|double)>))"
    rf"({ATTACHMENTS})"
)
_DEFINITION = Pattern(r"\ndefine .*\)(?: \w*unnamed_addr)?")
_FOLDED_NAN = Pattern(r" (?:0x[7F]FF80{12}|0xH[7F]E00|2143289344|9221120237041090560)\b")
"""What LLVM makes of `0.0 / 0.0`, also as an integer. The `NAN` of OpenCL C has other bits."""
FLUSHING = '"denormal-fp-math"="preserve-sign,preserve-sign"'
"""The attribute of a function that runs with denormals taken for zero."""


class LibraryCalls:
    """Calls of the built-in library for one module, and the declarations that they need."""

    def __init__(self, code: str) -> None:
        self._code = code
        self._declarations: dict[str, str] = {}

    def callee(self, name: str, result: str, parameters: list[str]) -> str | None:
        """The result type and symbol for a call, if the library has this overload."""
        symbol = _mangle(name, parameters)
        if symbol not in self._declarations:
            if not builtins.defines(symbol):
                return None
            self._declarations[symbol] = f"\ndeclare {result} @{symbol}({', '.join(parameters)})"
        return f"{result} @{symbol}"

    def declarations(self) -> str:
        needed = self._declarations.items()
        return "".join(line for symbol, line in needed if f"@{symbol}(" not in self._code)


def _mangle(name: str, parameters: list[str]) -> str:
    """A vector type that comes again refers back to its first use."""
    words: list[str] = []
    for type in parameters:
        word = _MANGLED_TYPES.get(syntax.element_of(type), "?")
        if lanes := syntax.lanes_of(type):
            word = "S_" if words and type == parameters[0] else f"Dv{lanes}_{word}"
        words.append(word)
    return f"_Z{len(name)}{name}{''.join(words)}"


def use_library(code: str) -> str:
    """Have the built-in library compute `__builtin_sinf` and its like."""
    library = LibraryCalls(code)

    def for_intrinsic(call: re.Match[str]) -> str:
        result, name, arguments = call.groups()
        callee = library.callee(LIBRARY_INTRINSICS[name], result, _ARGUMENT.findall(arguments))
        return f"call {callee}({arguments})" if callee else call[0]

    def for_remainder(remainder: re.Match[str]) -> str:
        type, left, right = remainder.groups()
        callee = library.callee("fmod", type, [type, type])
        return f"= call {callee}({type} {left}, {type} {right})" if callee else remainder[0]

    def in_two_steps(call: re.Match[str]) -> str:
        result, integer, name, real, value = call.groups()
        whole = syntax.temporary(call, "whole")
        return (
            f"\n  {whole} = call {real} @llvm.{name}.any({real} {value})"
            f"\n  {result} = fptosi {real} {whole} to {integer}"
        )

    code = _TO_INTEGER.sub(in_two_steps, code)
    if not LIBRARY_INTRINSICS.keys().isdisjoint(_INTRINSIC_NAME.findall(code)):
        code = _INTRINSIC.sub(for_intrinsic, code)
    return _REMAINDER.sub(for_remainder, code) + library.declarations()


def settle_multiply_adds(text: str, fused: Container[str]) -> str:
    """Fuse `a * b + c` for the given element types, and round its product for the others."""

    def settle(call: re.Match[str]) -> str:
        result, type, a, b, c, attached = call.groups()
        if syntax.element_of(type) in fused:
            fma = f"@llvm.fma({type} {a}, {type} {b}, {type} {c})"
            return f"\n  {result} = call {type} {fma}{attached}"
        product = syntax.temporary(call, "product")
        return (
            f"\n  {product} = fmul {type} {a}, {b}{attached}"
            f"\n  {result} = fadd {type} {product}, {c}{attached}"
        )

    return _MULTIPLY_ADD.sub(settle, text)


def flush_denormals(text: str) -> str:
    """Keep LLVM from computing with denormals where the processor will not.

    Its folding of operators obeys the attribute, but that of `fma` and of `x * 1` does not. So the
    integers that a variant may know stay hidden from it once they become floats.
    """

    def hide(conversion: re.Match[str]) -> str:
        result, operation, type, attached = conversion.groups()
        known = syntax.temporary(conversion, "known")
        return (
            f"\n  {known} = {operation}{attached}"
            f"\n  {result} = call {type} @llvm.arithmetic.fence({type} {known}){attached}"
        )

    return _DEFINITION.sub(rf"\g<0> {FLUSHING}", _FROM_INTEGER.sub(hide, text))


def has_folded_nan(before: str, after: str) -> bool:
    """Whether LLVM has computed a NaN. The processor's would have another sign or payload."""
    found = set(_FOLDED_NAN.findall(after))
    return bool(found) and not found <= set(_FOLDED_NAN.findall(before))

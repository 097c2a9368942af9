"""Give a value to whatever is poison or undefined behaviour in LLVM but has a value in OpenCL.

LLVM exploits such a case only where it sees it, so the result would change with the variant.
Needs: a module that LLVM has not optimized, since it would have drawn its conclusions already.
Leaves: poison only from address arithmetic, and from variables that were never set.
Division, which can also trap, is in division.py.
"""

import re
from collections import Counter, defaultdict

from weftcl.compiler.llvm import syntax
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.syntax import ATTACHMENTS, NAME, NUMERIC_TYPE, OPERAND

# `noundef` lets LLVM assume that a variable which only one work-item sets is set in all. `nuw` on
# an address forbids `p[id - 1]`, `!range` a bool that the host wrote, and `!tbaa` type punning.
_ASSUMPTIONS = Pattern(
    r" (?:noundef|nuw|exact|fast|nnan|ninf|nsz|arcp|contract|afn|reassoc|nofpclass\([\w ]*\))"
    r"(?=[ ,)])"
)
_ASSUMING_METADATA = Pattern(
    r", !(?:noundef|range|nonnull|tbaa|tbaa\.struct|fpmath) !\d+",
    "!noundef",
    "!range",
    "!nonnull",
    "!tbaa",
    "!fpmath",
)
_POISONOUS_INTRINSIC = Pattern(r"(@llvm\.(?:ctlz|cttz|abs)\.\w+\(.*, i1 )true\)", "i1 true)")
_CONVERSION = Pattern(rf"= (fpto[su]i) (.*) to ({NUMERIC_TYPE})", "= fpto")
_NARROW_CONVERSION = Pattern(
    rf"\n  ({NAME}) = fpto[su]i (.*) to (i8|i16|<\d+ x i(?:8|16)>)({ATTACHMENTS})", "= fpto"
)
_SHIFT = Pattern(
    rf"\n  ({NAME} = (?:shl|lshr|ashr) (?:nsw )?)({NUMERIC_TYPE})"
    rf" ({OPERAND}), ({OPERAND})({ATTACHMENTS})",
    "= shl ",
    "shr ",
)
_LINE_WITH_POISON = Pattern(
    r"\n  (?!\S+ = shufflevector )(.* (?:poison|undef)\b.*)", " poison", " undef"
)
_POISON = Pattern(r"( = insert(?:element <[^>]*>|value \S+) \w+)| (?:poison|undef)\b")

_FLOW = Pattern(
    rf"\n  ({NAME}) = (?:(?:add|sub|mul) nsw i\d+ ([^,\n]+), ([^,\n]+)"
    rf"|sext i\d+ ({NAME}) to|load i\d+, ptr ({NAME}),)"
)
_STORE = Pattern(rf"\n  store i\d+ ([^,\n]+), ptr ({NAME}),")
_VARIABLE = Pattern(rf"\n  ({NAME}) = alloca i")
_LIFETIME = Pattern(rf"@llvm\.lifetime\.[\w.]+\(ptr ({NAME})\)")
_ADDRESS = Pattern(r" = getelementptr .*")
_INDEX = Pattern(rf", i\d+ ({NAME})")
_NAME = Pattern(NAME)
_NO_WRAP = Pattern(rf"\n  ({NAME})( = \w+) nsw ")


def define_behaviour(text: str, is_library: bool = False) -> str:
    """The library spells out which of its conversions go through an `int`."""
    return syntax.edit_code(
        text if is_library else syntax.edit_code(text, _convert_through_int),
        _drop_assumptions,
        _wrap_signed_values,
        _mask_shift_counts,
        _saturate_conversions,
        _replace_poison,
    )


def _drop_assumptions(code: str) -> str:
    code = _ASSUMING_METADATA.sub("", _ASSUMPTIONS.sub("", code))
    return _POISONOUS_INTRINSIC.sub(r"\1false)", code)


def _convert_through_int(code: str) -> str:
    """A `char` or `short` gets the low bits, as on other platforms and in the hosts' own C."""

    def widen(conversion: re.Match[str]) -> str:
        result, source, type, attached = conversion.groups()
        whole, wide = syntax.temporary(conversion, "int"), re.sub(r"i\d+", "i32", type)
        return (
            f"\n  {whole} = fptosi {source} to {wide}{attached}"
            f"\n  {result} = trunc {wide} {whole} to {type}{attached}"
        )

    return _NARROW_CONVERSION.sub(widen, code)


def _saturate_conversions(code: str) -> str:
    """Out of range, a float becomes the nearest integer of the type, and a NaN becomes 0."""
    return _CONVERSION.sub(r"= call \3 @llvm.\1.sat(\2)", code)


def _mask_shift_counts(code: str) -> str:
    """Clang has done so for OpenCL C, but SPIR leaves it to the device."""

    def mask(shift: re.Match[str]) -> str:
        head, type, value, count, attached = shift.groups()
        bits = int(syntax.element_of(type)[1:])
        if bits.bit_count() != 1 or (count.isdigit() and int(count) < bits):
            return shift[0]
        masked = syntax.temporary(shift, "count")
        return (
            f"\n  {masked} = and {type} {count}, {syntax.number(type, bits - 1)}"
            f"\n  {head}{type} {value}, {masked}{attached}"
        )

    return _SHIFT.sub(mask, code)


def _replace_poison(code: str) -> str:
    """Clang folds `1 / 0` and `(int)INFINITY` to poison. A vector that is being filled may stay."""

    def replace(line: re.Match[str]) -> str:
        return _POISON.sub(lambda found: found[1] or " zeroinitializer", line[0])

    return _LINE_WITH_POISON.sub(replace, code)


def _wrap_signed_values(code: str) -> str:
    """Signed overflow wraps, as hashes and random-number generators expect."""
    return syntax.edit_functions(code, lambda each: _wrap_in(each) if " nsw " in each else each)


def _wrap_in(function: str) -> str:
    kept = _address_arithmetic(function)
    return _NO_WRAP.sub(lambda op: op[0] if op[1] in kept else f"\n  {op[1]}{op[2]} ", function)


def _address_arithmetic(function: str) -> set[str]:
    """The values that serve only as indices, and the steps of counters that serve as indices too.

    LLVM needs `nsw` on these to turn a loop's indices into pointers, and to vectorize the loop.
    A variable counts as a value here: it is made of all that is stored in it.
    """
    made_of: dict[str, list[str]] = defaultdict(list)
    for result, *operands in _FLOW.findall(function):
        made_of[result] = list(filter(None, operands))
    variables = set(_VARIABLE.findall(function))
    stores = [store for store in _STORE.findall(function) if store[1] in variables]
    for value, variable in stores:
        made_of[variable].append(value)
    indices = _INDEX.findall("".join(_ADDRESS.findall(function)))

    other_uses = Counter(_NAME.findall(function))
    other_uses.subtract(operand for operands in made_of.values() for operand in operands)
    other_uses.subtract([*indices, *_LIFETIME.findall(function), *(to for _, to in stores)])
    definition = 1
    observed = [name for name in made_of if other_uses[name] > definition]
    indexing = _ingredients(indices, made_of)
    steps = {
        value
        for value, variable in stores
        if variable in indexing
        and (parts := made_of.get(value, []))[1:] in (["1"], ["-1"])
        and made_of.get(parts[0]) == [variable]
    }
    return steps | (indexing - _ingredients(observed, made_of))


def _ingredients(values: list[str], made_of: dict[str, list[str]]) -> set[str]:
    found, pending = set(values), list(values)
    while pending:
        fresh = set(made_of.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found

"""Keep integer division from trapping: OpenCL lets `x / 0` and `INT_MIN / -1` give any value.

Needs: a module that LLVM has not optimized, because LLVM assumes that neither case occurs.
"""

import re

from weftcl.compiler.llvm import syntax
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.syntax import ATTACHMENTS, NAME, OPERAND

_DIVISION = Pattern(
    rf"\n  ({NAME}) = ([su](?:div|rem)) (i\d+|<\d+ x i\d+>) ({OPERAND}), (.*?)({ATTACHMENTS})",
    "div i",
    "rem i",
    "div <",
    "rem <",
)
_TESTED_QUOTIENT = Pattern(
    rf"(\n  ({NAME}) = udiv (i\d+ {OPERAND}, {OPERAND}){ATTACHMENTS}"
    rf"\n  {NAME} = icmp) (eq|ne|ugt) i\d+ \2, 0",
    "udiv i",
)
_POSITIVE = Pattern(r"[1-9]|splat \(i\d+ [1-9]")
_LONG_LONG = "i128"


def guard_divisions(text: str) -> str:
    text, helpers = divisions_to_calls(text, "weft.")
    return text + "".join(_safe_division(name, *key) for key, name in helpers.items())


def divisions_to_calls(text: str, prefix: str) -> tuple[str, dict[tuple[str, str], str]]:
    """For the divisions that may trap, or are too wide. Gives the callees by operation and type."""
    helpers: dict[tuple[str, str], str] = {}

    def call_helper(match: re.Match[str]) -> str:
        result, op, type, dividend, divisor, attached = match.groups()
        if _POSITIVE.match(divisor) and type != _LONG_LONG:
            return match[0]
        name = helpers.setdefault((op, type), f"@{prefix}{op}.{len(helpers)}")
        return f"\n  {result} = call {type} {name}({type} {dividend}, {type} {divisor}){attached}"

    return _DIVISION.sub(call_helper, _TESTED_QUOTIENT.sub(_compare_operands, text)), helpers


def _compare_operands(test: re.Match[str]) -> str:
    """Other compilers turn `x / y == 0` into `x < y`, and programs rely on that where `y` is 0."""
    start, _, operands, predicate = test.groups()
    return f"{start} {'ult' if predicate == 'eq' else 'uge'} {operands}"


def _safe_division(name: str, op: str, type: str) -> str:
    """Divide by 1 in place of 0 and -1, which can trap, and negate for the latter."""
    truth = type.replace(syntax.element_of(type), "i1")
    signed = syntax.number(type, int(op[0] == "s"))
    zero, one, minus_one = (syntax.number(type, value) for value in (0, 1, -1))
    return f"""
define internal {type} {name}({type} %x, {type} %divisor) alwaysinline {{
  %y = freeze {type} %divisor
  %shifted = add {type} %y, {signed}
  %traps = icmp ule {type} %shifted, {signed}
  %safe = select {truth} %traps, {type} {one}, {type} %y
  %negate = icmp eq {type} %y, {minus_one}
  %negated = sub {type} {zero}, %x
  %dividend = select {truth} %negate, {type} {"%negated" if op == "sdiv" else "%x"}, {type} %x
{_short_cut(op) if type == _LONG_LONG else ""}
  %result = {op} {type} %dividend, %safe
  ret {type} %result
}}
"""


def _short_cut(op: str) -> str:
    """`long long` has 128 bits in OpenCL C, and is divided bit by bit. Programs mostly mean 64."""
    return f"""
  %both = or i128 %dividend, %safe
  %fits = icmp ult i128 %both, {2**64}
  br i1 %fits, label %short, label %long, !prof !{{!"branch_weights", i32 999, i32 1}}
short:
  %short_dividend = trunc i128 %dividend to i64
  %short_divisor = trunc i128 %safe to i64
  %short_result = u{op[1:]} i64 %short_dividend, %short_divisor
  %widened = zext i64 %short_result to i128
  ret i128 %widened
long:"""

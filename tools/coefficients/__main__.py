"""Write the math library's coefficient headers: `python -m tools.coefficients`."""

import re
from pathlib import Path

from mpmath import mp, mpf

from tools.coefficients import catalog
from tools.coefficients.minimax import WORKING_DIGITS, fit

_FOLDER = Path(__file__).parents[2] / "src/weftcl/compiler/builtins/math"
_LONGEST_CHAIN = 8
_PREAMBLE = """\
/* Written by `python -m tools.coefficients`; do not edit. An error is the largest relative error
 * of the formula in exact arithmetic, in units of 2^-{bits}. */
#pragma once
"""


def _literal(value: mpf, real: str) -> str:
    return re.sub(r"\.?0*p", "p", float(value).hex()) + ("f" if real == "float" else "")


def _horner(name: str, variable: str, literals: list[str], real: str) -> list[str]:
    *lower, highest = literals
    steps = [f"{name} = {name} * {variable} + {c};".replace("+ -", "- ") for c in lower[::-1]]
    return [f"{real} {name} = {highest};", *steps]


def _function(name: str, coefficients: list[mpf], real: str, *, split: bool) -> str:
    literals = [_literal(c, real) for c in coefficients]
    if split:
        # Two chains halve the latency. The constant is added last, which rounds best.
        body = [
            f"{real} square = x * x;",
            *_horner("odd", "square", literals[1::2], real),
            *_horner("even", "square", literals[2::2], real),
            f"return (even * x + odd) * x + {literals[0]};".replace("+ -", "- "),
        ]
    else:
        body = [*_horner("sum", "x", literals, real), "return sum;"]
    lines = "".join(f"    {line}\n" for line in body)
    return f"HELPER {real} {name}({real} x) {{\n#pragma clang fp contract(on)\n{lines}}}\n"


def _approximation(entry: catalog.Approximation, real: str) -> str:
    bits = catalog.PRECISION[real]
    result = fit(entry.form, entry.terms, entry.denominator_terms, bits)
    low, high = entry.form.interval
    error = f"{float(result.error * 2**bits):.2g}"
    print(f"{real:6} {entry.name:20} error {error}")
    comment = f"/* {entry.meaning}.\n * On [{low:g}, {high:g}], with error {error}. */\n"
    if entry.denominator_terms == 1:
        split = entry.terms > _LONGEST_CHAIN
        return comment + _function(entry.name, result.numerator, real, split=split)
    numerator = _function(f"{entry.name}_numerator", result.numerator, real, split=False)
    denominator = _function(f"{entry.name}_denominator", result.denominator, real, split=False)
    return f"{comment}{numerator}\n{denominator}"


@mp.workdps(WORKING_DIGITS)
def _header(real: str) -> str:
    constants = catalog.constants(real).items()
    parts = [
        _PREAMBLE.format(bits=catalog.PRECISION[real]),
        "".join(f"#define {name} ({_literal(value, real)})\n" for name, value in constants),
        *(_approximation(entry, real) for entry in catalog.approximations(real)),
    ]
    if real == "double":
        words = "".join(f"    {word:#018x},\n" for word in catalog.two_over_pi_words(20))
        parts.append(f"static constant ulong TWO_OVER_PI_WORDS[] = {{\n{words}}};\n")
    return "\n".join(parts)


if __name__ == "__main__":
    for real in catalog.PRECISION:
        (_FOLDER / f"coefficients_{real}.h").write_text(_header(real))

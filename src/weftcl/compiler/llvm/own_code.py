"""Ready a program's own functions to be linked with the built-in library, for any device."""

import re

from weftcl.compiler.llvm import syntax
from weftcl.compiler.llvm.arithmetic import use_library
from weftcl.compiler.llvm.definedness import define_behaviour
from weftcl.compiler.llvm.outline import replace_symbols
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.relaxed_math import relax_math
from weftcl.compiler.llvm.small_powers import multiply_small_powers
from weftcl.compiler.llvm.symbols import KERNEL_BODY, function_symbols
from weftcl.compiler.llvm.syntax import ATTACHMENTS, NAME

OWN = ".own"
"""Ends the symbol of each function that the program defines, other than its kernels."""

_COMDAT = Pattern(r",? comdat(?:\(\$\S+\))?(?=[ ,\n])")
_DOES_NOTHING = r'"(?:[ ;]|\\0[9A]|nop|pause)*"'
_OTHER_ASSEMBLY = Pattern(rf' asm (?:[a-z]+ )*(?!{_DOES_NOTHING})"', " asm ")
_EMPTY_ASSEMBLY = Pattern(
    rf"\n  (?:({NAME}) = )?(?:tail )?call (.*) asm (?:sideeffect )?{_DOES_NOTHING}, "
    rf'"([^"]*)"\((.*)\)(?: #\d+)?{ATTACHMENTS}',
    " asm ",
)
_BETWEEN_OPERANDS = Pattern(r", (?![^<(]*[>)])")


def settle(text: str) -> str:
    edits = use_library, multiply_small_powers, relax_math, _drop_empty_assembly
    text = define_behaviour(syntax.edit_code(text, *edits))
    return _set_functions_apart(text)


def find_assembly(body: str) -> int | None:
    """Where a function has inline assembly that `settle` will leave."""
    found = _OTHER_ASSEMBLY.search(body)
    return found.start() if found else None


def _set_functions_apart(text: str) -> str:
    """Or a program's `sqrt` would replace the library's, and LLVM take its `sinf` for that of C."""
    renamed = {
        f"@{name}": f'@{name[:-1]}{OWN}"' if name.endswith('"') else f"@{name}{OWN}"
        for name in function_symbols(text).defined
        if KERNEL_BODY not in name
    }
    if "= comdat " in text:  # A function of C++ is in a group that has its name.
        text = syntax.edit_code(text, lambda code: _COMDAT.sub("", code))
    return replace_symbols(text, renamed) if renamed else text


def _drop_empty_assembly(code: str) -> str:
    """People write `asm("" : "+r"(x) :: "memory")` to keep the optimizer from moving things."""

    def replace(call: re.Match[str]) -> str:
        result, type, constraints, listed = call.groups()
        lines = ['fence syncscope("singlethread") seq_cst'] if "{memory}" in constraints else []
        if result:
            taken = [each for each in constraints.split(",") if each[0] not in "=~" or "*" in each]
            tied = dict(zip(taken, _BETWEEN_OPERANDS.split(listed), strict=False))
            lines += _tied_outputs(result, type, tied, syntax.temporary(call, "outputs"))
        return "".join(f"\n  {line}" for line in lines)

    return _EMPTY_ASSEMBLY.sub(replace, code)


def _tied_outputs(result: str, type: str, tied: dict[str, str], partial: str) -> list[str]:
    """Output n is the input whose constraint is the number n, or else zero."""
    whole = f"{type} zeroinitializer"
    if not type.startswith("{"):
        return [f"{result} = freeze {tied.get('0', whole)}"]
    lines = []
    for index in filter(str.isdigit, tied):
        lines.append(f"{partial}.{index} = insertvalue {whole}, {tied[index]}, {index}")
        whole = f"{type} {partial}.{index}"
    return [*lines, f"{result} = freeze {whole}"]
